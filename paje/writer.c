#include "paje/writer.h"

#include "base/output.h"
#include "paje/scribe.h"

static void write_chunk(void *context, const char *text, size_t length)
{
    fwrite(text, 1, length, context);
}

bool paje_write(struct trace *trace, const struct view *view, const char *path,
                struct failure *failure)
{
    struct output output;
    if (!output_open(&output, path, failure))
        return false;
    if (scribe_play(trace, view, write_chunk, output.file, failure))
        return output_commit(&output, failure);
    output_discard(&output);
    return false;
}

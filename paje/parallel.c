#include "paje/parallel.h"

#include "base/output.h"
#include "paje/scribe.h"

static bool write_shared(struct crew *crew, struct trace *trace, const struct view *view,
                         const char *path, struct failure *failure)
{
    if (!crew_open_file(crew, path, failure))
        return false;
    bool played = scribe_play(trace, view, (struct chunk_output){crew_append, crew}, failure);
    return crew_close_file(crew, failure) && played;
}

static bool open_seekable(struct output *output, const char *path, struct failure *failure)
{
    if (!text_ends_with(path, ".gz")) {
        if (!output_open(output, path, failure))
            return false;
        if (output->temporary)
            return true;
        output_discard(output);
    }
    return fail(failure, "--mpi writes a plain file, so it cannot write '%s'; leave --mpi out",
                path);
}

bool paje_write_parallel(struct crew *crew, struct trace *trace, const struct view *view,
                         const char *path, struct failure *failure)
{
    struct output output;
    if (!open_seekable(&output, path, failure))
        return false;
    bool provisional = trace->provisional;
    if (write_shared(crew, trace, view, output.temporary, failure))
        return output_commit(&output, failure);
    output_discard(&output);
    return provisional && !trace->provisional &&
           paje_write_parallel(crew, trace, view, path, failure);
}

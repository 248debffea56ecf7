/* Reads a Paje file and plays it once, for the benchmark. Prints its states and messages. */
#include "paje/reader.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct failure failure = {"usage: read_paje FILE"};
    struct trace *trace = argc == 2 ? trace_open_paje(argv[1], &failure) : NULL;
    if (!trace || !trace_play(trace, &(struct sink){0}, &failure)) {
        fprintf(stderr, "%s\n", failure.text);
        return 2;
    }
    printf("%" PRIu64 " %" PRIu64 "\n", trace->state_count, trace->message_count);
    trace_close(trace);
    return 0;
}

/* Reads a Paje file for the benchmark, and plays it once if there is a second argument. */
#include "paje/reader.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct failure failure = {"usage: read_paje FILE [play]"};
    struct trace *trace = argc > 1 ? trace_open_paje(argv[1], &failure) : NULL;
    if (!trace || (argc > 2 && !trace_play(trace, &(struct sink){0}, &failure))) {
        fprintf(stderr, "%s\n", failure.text);
        return 2;
    }
    trace_close(trace);
    return 0;
}

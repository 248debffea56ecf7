#include "hang/fate.h"

#include "base/memory.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum fate fate_of_rank(const struct trace *trace, int32_t rank)
{
    if (rank < 0 || rank >= trace->rank_count || trace->recording->ranks[rank].damaged)
        return FATE_UNKNOWN;
    switch (trace->ranks[rank].ending) {
    case ENDING_OPEN:
        return trace->recording->ranks[rank].running ? FATE_RUNNING : FATE_DEAD;
    case ENDING_EXITED:
        return FATE_EXITED;
    case ENDING_FINALIZED:
        return FATE_FINALIZED;
    default:
        return FATE_UNKNOWN;
    }
}

/* In another namespace the rank's process id may stand for a stranger. */
static bool is_in_sight(const struct trace *trace, int32_t rank)
{
    const struct recorded_rank *recorded = &trace->recording->ranks[rank];
    char host[HOST_NAME_MAX + 1] = "";
    char program[PATH_MAX] = "";
    char *link = string_format("/proc/%d/exe", recorded->pid);
    bool same = !gethostname(host, sizeof host - 1) && !strcmp(host, trace->ranks[rank].host) &&
                readlink(link, program, sizeof program - 1) > 0 &&
                !strcmp(program, recorded->program);
    free(link);
    return same;
}

static bool waits_for_files(const char *wchan_path)
{
    char kernel_function[64] = "";
    FILE *file = fopen(wchan_path, "re");
    if (!file)
        return false;
    bool polls =
        fgets(kernel_function, sizeof kernel_function, file) && strstr(kernel_function, "poll");
    fclose(file);
    return polls;
}

uint32_t fate_count_threads(const struct trace *trace, int32_t rank)
{
    if (fate_of_rank(trace, rank) != FATE_RUNNING || !is_in_sight(trace, rank))
        return UINT32_MAX;
    char *pattern = string_format("/proc/%d/task/*/wchan", trace->recording->ranks[rank].pid);
    glob_t found = {0};
    uint32_t count = glob(pattern, GLOB_NOSORT, NULL, &found) ? UINT32_MAX : 0;
    for (size_t i = 0; count != UINT32_MAX && i < found.gl_pathc; i++)
        count += !waits_for_files(found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    return count;
}

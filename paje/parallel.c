#include "paje/parallel.h"

#include "base/output.h"
#include "base/text.h"
#include "paje/scribe.h"
#include "team/team.h"

#include <string.h>

/* The owner of a chunk learns where it goes from the owner of the one before, so the processes
 * work one behind the other and never all wait at once. */
struct relay {
    const struct team *team;
    struct team_file *file;
    bool leads;      /* it has the first chunk, and has not written it yet */
    uint64_t offset; /* the end of its last chunk */
    bool written;
    struct failure failure;
};

static void write_chunk(void *context, struct chunk chunk)
{
    struct relay *relay = context;
    const struct team *team = relay->team;
    if (team->size > 1 && !relay->leads)
        team->receive((team->rank + team->size - 1) % team->size, &relay->offset,
                      sizeof relay->offset);
    relay->leads = false;
    uint64_t start = relay->offset;
    relay->offset += chunk.length;
    if (team->size > 1 && !chunk.is_last)
        team->send((team->rank + 1) % team->size, &relay->offset, sizeof relay->offset);
    relay->written = relay->written && team->file_write(relay->file, start, chunk.text,
                                                        chunk.length, &relay->failure);
}

static bool write_shares(const struct team *team, struct trace *trace, const struct view *view,
                         const char *path, struct failure *failure)
{
    struct relay relay = {team, team->file_open(path, failure), team->rank == 0, .written = true};
    if (!relay.file)
        return false;
    struct share share = {(unsigned)team->rank, (unsigned)team->size, write_chunk, &relay};
    bool played = scribe_play(trace, view, &share, failure);
    if (played && !relay.written)
        *failure = relay.failure;
    bool fine = team->agree(played && relay.written, failure);
    return team->file_close(relay.file, fine ? failure : &relay.failure) && fine;
}

/* Processes that read different traces would wait for each other's chunks for ever. */
static bool have_one_trace(const struct team *team, const struct trace *trace,
                           struct failure *failure)
{
    const struct recording *recording = trace->recording;
    uint64_t mine[] = {trace->thread_count,
                       recording ? recording->stored_bytes : trace->state_count,
                       recording ? recording->call_count : trace->message_count};
    uint64_t first[] = {mine[0], mine[1], mine[2]};
    team->broadcast(0, first, sizeof first);
    bool same = memcmp(mine, first, sizeof mine) == 0 ||
                fail(failure,
                     "%s is not the same for process %d as for process 0; --mpi needs it "
                     "on a file system that all share",
                     trace->path, team->rank);
    return team->agree(same, failure);
}

/* A provisional play may have to be done again. */
static bool write_together(const struct team *team, struct trace *trace, const struct view *view,
                           const char *path, struct failure *failure)
{
    bool provisional = trace->provisional;
    return write_shares(team, trace, view, path, failure) ||
           (provisional && write_shares(team, trace, view, path, failure));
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

bool paje_write_parallel(struct trace *trace, const struct view *view, const char *path,
                         struct failure *failure)
{
    const struct team *team = team_join(failure);
    if (!team)
        return false;
    bool at_rest = !trace->recording || !trace->recording->running ||
                   fail(failure, "%s is still being recorded; leave --mpi out", trace->path);
    if (!team->agree(at_rest, failure) || !have_one_trace(team, trace, failure))
        return false;

    struct output output = {0};
    if (!team->agree(team->rank > 0 || open_seekable(&output, path, failure), failure))
        return false;
    char temporary[PATH_MAX] = "";
    if (team->rank == 0)
        snprintf(temporary, sizeof temporary, "%s", output.temporary);
    team->broadcast(0, temporary, sizeof temporary);
    if (!write_together(team, trace, view, temporary, failure)) {
        output_discard(&output);
        return false;
    }
    return team->agree(team->rank > 0 || output_commit(&output, failure), failure);
}

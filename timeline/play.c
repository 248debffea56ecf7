#include "timeline/play.h"

#include "base/terminal.h"
#include "timeline/matching.h"
#include "timeline/prefetch.h"
#include "timeline/process.h"

#include <math.h>

enum {
    STEPS_PER_PROGRESS = 1 << 18,
    UNWATCHED_TURN = 128,
};

/* Time 0 is the earliest record. */
static void set_origin(struct play *play)
{
    int64_t origin = INT64_MAX;
    for (int32_t rank = 0; rank < play->trace->rank_count; rank++) {
        const struct strand *first = play->processes[rank].first;
        origin = first && first->due < origin ? first->due : origin;
    }
    play->origin = origin == INT64_MAX ? 0 : origin;
    for (uint32_t i = 0; i < play->trace->thread_count; i++)
        play->strands[i].due -= play->origin;
}

static void play_open(struct play *play)
{
    const struct trace *trace = play->trace;
    for (size_t id = 0; id < FUNCTION_LIMIT; id++)
        play->shown[id] =
            functions[id].name && settings_show_function(&trace->settings, functions[id].name);
    play->threshold = llround(fmin(fmax(trace->settings.cpu_threshold * 1e9, 1), 1e18));
    play->communicators.recording = trace->recording;
    play->processes = memory_zeroed((size_t)trace->rank_count, sizeof *play->processes);
    play->strands = memory_zeroed(trace->thread_count, sizeof *play->strands);
    for (int32_t rank = 0; rank < trace->rank_count; rank++)
        process_open(play, rank);
    set_origin(play);
    for (int32_t rank = 0; rank < trace->rank_count; rank++) {
        struct process *process = &play->processes[rank];
        if (process->first)
            agenda_add(&play->agenda, process_turn(process));
        else
            process_end(process);
    }
}

static void play_close(struct play *play)
{
    for (int32_t rank = 0; rank < play->trace->rank_count; rank++) {
        if (play->processes[rank].lingers)
            process_end(&play->processes[rank]);
    }
    matching_close(play);
    for (int32_t rank = 0; rank < play->trace->rank_count; rank++)
        process_free(&play->processes[rank]);
    communicators_free(&play->communicators);
    pool_free(&play->task_pool);
    pool_free(&play->request_pool);
    pool_free(&play->envelope_pool);
    pool_free(&play->channel_pool);
    ARRAY_FREE(play->agenda.turns);
    ARRAY_FREE(play->woken);
    free(play->strands);
    free(play->processes);
}

static void show_progress(const struct play *play)
{
    uint64_t passed = 0;
    for (uint32_t i = 0; i < play->trace->thread_count; i++)
        passed += cursor_progress(play->strands[i].cursor);
    progress_show(play->pass == PASS_SURVEY ? "surveying" : "reading",
                  (double)passed / (double)(play->trace->recording->stored_bytes + 1));
}

/* Ranks that wait for each other's sends were paired wrongly, or are forged. One of them goes on
 * without its message. False if no rank waits. */
static bool break_deadlock(struct play *play)
{
    struct process *process = NULL;
    for (int32_t rank = 0; rank < play->trace->rank_count && !process; rank++)
        process = play->processes[rank].awaited ? &play->processes[rank] : NULL;
    if (!process)
        return false;
    for (int32_t hops = 0; hops < play->trace->rank_count; hops++) {
        struct process *sender = &play->processes[matching_awaited_rank(process)];
        process = sender->awaited ? sender : process;
    }
    matching_stop_waiting(process);
    agenda_add(&play->agenda, process_turn(process));
    return true;
}

/* Takes up to `steps` events of the first process on the agenda. */
static void take_turn(struct play *play, unsigned steps)
{
    struct process *process = &play->processes[play->agenda.turns.items[0].who];
    struct turn turn = play->agenda.turns.items[0];
    bool goes_on = true;
    for (; goes_on && steps; steps--) {
        play->now = turn.time;
        goes_on = process_step(process);
        turn = goes_on ? process_turn(process) : turn;
    }
    play->end = play_not_before_now(play, play->end);
    if (goes_on)
        agenda_replace_first(&play->agenda, turn);
    else
        agenda_drop_first(&play->agenda);
    while (play->woken.count)
        agenda_add(&play->agenda,
                   process_turn(&play->processes[play->woken.items[--play->woken.count]]));
}

/* A pass that no sink watches needs no order between ranks, and is much quicker if each keeps
 * the cache for a while. The price is more messages in flight. */
static unsigned turn_length(const struct play *play)
{
    return play->watched ? 1 : UNWATCHED_TURN;
}

/* A provisional play has guessed wrong: the sink is spared the rest. */
static bool is_refuted(const struct play *play)
{
    return play->trace->provisional && play->findings->grew;
}

void play_run(struct play *play)
{
    play_open(play);
    unsigned length = turn_length(play);
    for (unsigned steps = 0; play->agenda.turns.count || break_deadlock(play);) {
        if (play->agenda.turns.count >= PREFETCH_MIN_RANKS && length == 1)
            prefetch_turns(play);
        take_turn(play, length);
        if ((steps += length) < STEPS_PER_PROGRESS)
            continue;
        steps = 0;
        show_progress(play);
        if (is_refuted(play))
            play->sink = (struct sink){0};
    }
    play->now = play->end;
    play_close(play);
    progress_clear();
}

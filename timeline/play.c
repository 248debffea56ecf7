#include "timeline/play.h"

#include "base/terminal.h"
#include "timeline/calls.h"
#include "timeline/matching.h"
#include "timeline/returns.h"
#include "timeline/states.h"

#include <math.h>

enum {
    STEPS_PER_PROGRESS = 1 << 18,
    SURVEY_TURN = 128,
    CACHED_RANKS = 256,
    CACHE_LINE = 64,
};

static inline void strand_set_due(struct strand *strand, int64_t raw)
{
    const struct play *play = strand->process->play;
    raw = raw_time_bounded(raw);
    raw = strand->raw_due = raw > strand->raw_time ? raw : strand->raw_time;
    if (play->trace->host_count > 1)
        raw = clocks_correct(play->clocks, strand->process->host, raw);
    strand->due = raw - play->origin;
}

/* What was lost may have begun right after the last record, so a gap is due at once. */
static inline void strand_schedule(struct strand *strand)
{
    const struct record *next = strand->next;
    bool timed = next && next->kind != RECORD_GAP;
    strand_set_due(strand, timed ? next->time : strand->raw_time);
}

static inline void strand_fetch(struct strand *strand)
{
    struct record *next = &strand->records[strand->next == &strand->records[0]];
    strand->next = cursor_next(strand->cursor, next) ? next : NULL;
    strand_schedule(strand);
}

static void strand_begin(struct strand *strand)
{
    const struct play *play = strand->process->play;
    if (!strand->begun && play->sink.thread_begin)
        play->sink.thread_begin(play->sink.context, &strand->thread, play->now);
    strand->begun = true;
}

static void strand_break_off(struct strand *strand)
{
    struct state *state = &strand->top->state;
    state->unfinished = true;
    if (state->kind == STATE_CALL)
        returns_break_off(strand);
    else
        states_leave(strand);
}

static void strand_unwind(struct strand *strand)
{
    while (strand->top != &strand->floor)
        strand_break_off(strand);
}

static void strand_end(struct strand *strand)
{
    const struct play *play = strand->process->play;
    if (!strand->ended && play->sink.thread_end)
        play->sink.thread_end(play->sink.context, &strand->thread, play->now);
    strand->ended = true;
}

/* Whether the rank was last seen in a call or asleep, which then lasts as long as the trace. */
static bool strand_lingers(const struct strand *strand)
{
    enum ending ending = strand->process->play->trace->ranks[strand->thread.rank].ending;
    return strand->busy && (ending == ENDING_OPEN || ending == ENDING_EXITED);
}

/* Closes the marks that are open inside the innermost call; false if no call is open. */
static bool strand_reach_call(struct strand *strand)
{
    const struct frame *frame = strand->top;
    while (frame != &strand->floor && frame->state.kind != STATE_CALL)
        frame = frame->outer;
    if (frame == &strand->floor)
        return false;
    while (strand->top != frame)
        strand_break_off(strand);
    return true;
}

/* Handles may have changed their meaning in what was lost, and messages their order. */
static void strand_lose_track(struct strand *strand)
{
    strand_unwind(strand);
    strand->process->closed = true;
    handles_forget(&strand->process->handles);
}

/* False if the rank must wait for a send first. */
static bool strand_take_record(struct strand *strand)
{
    const struct record *record = strand->next;
    bool returns = record->kind == RECORD_LEAVE && strand_reach_call(strand);
    if (returns && !returns_prepare(strand, &record->outcome))
        return false;
    strand_fetch(strand);
    if (returns) {
        returns_leave(strand, &record->outcome);
    } else if (record->kind == RECORD_ENTER) {
        calls_enter(strand, record);
    } else if (record->kind == RECORD_MARK) {
        states_mark(strand, &record->mark);
    } else if (record->kind == RECORD_FOLD) {
        strand_set_due(strand, record->fold.end);
        states_begin_fold(strand, &record->fold);
    } else if (record->kind == RECORD_GAP) {
        strand_lose_track(strand);
    }
    if (record->kind != RECORD_GAP && !strand->busy && strand->next)
        states_begin_gap(strand);
    return true;
}

/* Takes the strand's next event, at play.now. False if it has no more, or its rank must wait. */
static bool strand_step(struct strand *strand)
{
    if (!strand->begun) {
        strand_begin(&strand->process->strands[0]);
        strand_begin(strand);
    }
    if (strand->in_gap)
        states_end_gap(strand);
    strand->time = strand->process->play->now;
    strand->raw_time = strand->raw_due;
    if (strand->top->state.kind == STATE_FOLD) {
        states_leave(strand);
        strand_schedule(strand);
        if (!strand->busy && strand->next)
            states_begin_gap(strand);
    } else if (strand->next && !strand_take_record(strand)) {
        return false;
    }
    strand->process->steps++;
    return strand->next || strand->top->state.kind == STATE_FOLD;
}

static void process_end(struct process *process)
{
    for (uint32_t i = 0; i < process->strand_count; i++) {
        strand_begin(&process->strands[i]);
        strand_unwind(&process->strands[i]);
    }
    for (uint32_t i = process->strand_count; i > 1; i--)
        strand_end(&process->strands[i - 1]);
    returns_abandon_all(process);
    if (process->strand_count)
        strand_end(&process->strands[0]);
    handles_close(&process->handles);
}

/* Its first strand has taken its last event. */
static void process_retire_strand(struct process *process, struct strand *strand)
{
    agenda_drop_first(&process->agenda);
    if (strand_lingers(strand)) {
        process->lingers = true;
    } else {
        strand_unwind(strand);
        if (strand->thread.number > 0)
            strand_end(strand);
    }
    if (process->agenda.turns.count)
        return;
    process->closed = true;
    if (!process->lingers)
        process_end(process);
}

/* False if no strand has events left. */
static bool process_choose(struct process *process)
{
    const struct agenda *agenda = &process->agenda;
    process->first = agenda->turns.count ? &process->strands[agenda->turns.items[0].who] : NULL;
    return process->first;
}

/* A rank's threads keep the order of their own clock. False if the rank has ended or must wait. */
static bool process_step(struct process *process)
{
    struct strand *strand = process->first;
    if (strand_step(strand)) {
        if (process->strand_count == 1)
            return true;
        agenda_replace_first(&process->agenda,
                             (struct turn){strand->raw_due, strand->thread.number});
    } else if (process->awaited) {
        return false;
    } else {
        process_retire_strand(process, strand);
    }
    return process_choose(process);
}

static inline struct turn process_turn(const struct process *process)
{
    return (struct turn){play_not_before_now(process->play, process->first->due),
                         (uint32_t)process->rank};
}

static void strand_open(struct process *process, uint32_t number)
{
    struct play *play = process->play;
    struct strand *strand = &process->strands[number];
    uint32_t index = (uint32_t)(strand - play->strands);
    struct placement place = play->findings->placements[index];
    strand->thread =
        (struct thread){index, process->rank, number, place.cpu, place.numa_node, .category = NULL};
    strand->process = process;
    strand->top = &strand->floor;
    strand->floor.state.kind = STATE_REGION;
    strand->cursor = cursor_open(play->trace->recording, process->rank, number);
    strand->raw_time = raw_time_bounded(INT64_MIN);
    do {
        strand_fetch(strand);
        process->closed |= strand->next && strand->next->kind == RECORD_GAP;
    } while (strand->next && strand->next->kind == RECORD_GAP);
    if (!strand->next)
        return;
    if (strand->next->kind == RECORD_MARK && strand->next->mark.kind == MARK_CPU) {
        place = states_placement(&strand->next->mark);
        strand->thread.cpu = place.cpu;
        strand->thread.numa_node = place.numa_node;
    }
    agenda_add(&process->agenda, (struct turn){strand->raw_due, number});
}

static void process_open(struct play *play, int32_t rank)
{
    const struct trace_rank *described = &play->trace->ranks[rank];
    struct process *process = &play->processes[rank];
    process->play = play;
    process->rank = rank;
    process->host = described->host_index;
    process->strands = &play->strands[described->first_thread];
    process->strand_count = described->thread_count;
    process->paused = !play->trace->settings.start;
    process->findings = &play->findings->ranks[rank];
    handles_open(&process->handles, &play->communicators, rank);
    for (uint32_t number = 0; number < process->strand_count; number++)
        strand_open(process, number);
    process->closed |= !process_choose(process);
}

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

static void free_frames(struct frame *frame)
{
    while (frame) {
        struct frame *inner = frame->inner;
        ARRAY_FREE(frame->started.activities);
        ARRAY_FREE(frame->awaited.activities);
        ARRAY_FREE(frame->completed.activities);
        ARRAY_FREE(frame->requests);
        free(frame);
        frame = inner;
    }
}

static void play_close(struct play *play)
{
    for (int32_t rank = 0; rank < play->trace->rank_count; rank++) {
        if (play->processes[rank].lingers)
            process_end(&play->processes[rank]);
        ARRAY_FREE(play->processes[rank].agenda.turns);
    }
    matching_close(play);
    for (uint32_t i = 0; i < play->trace->thread_count; i++) {
        cursor_close(play->strands[i].cursor);
        free_frames(play->strands[i].floor.inner);
    }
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

static inline void prefetch(const void *object, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)object + at);
}

/* Thousands of ranks do not fit in the cache, and each event is of another. This fetches the state
 * of those whose turn is near, and of the nearest what that state points to. */
static void prefetch_next_turns(const struct play *play)
{
    const struct turn *turns = play->agenda.turns.items;
    size_t next = 1 + turn_precedes(turns[2], turns[1]);
    for (size_t i = 2 * next + 1; i <= 2 * next + 2; i++) {
        prefetch(&play->processes[turns[i].who], offsetof(struct process, latest));
        prefetch(&play->strands[play->trace->ranks[turns[i].who].first_thread],
                 offsetof(struct strand, floor));
    }
    const struct process *process = &play->processes[turns[next].who];
    const struct strand *strand = process->first;
    prefetch(strand->cursor, 6 * (size_t)CACHE_LINE);
    prefetch(strand->floor.inner, sizeof(struct frame));
    prefetch(process->handles.members.slots, 3 * (size_t)CACHE_LINE);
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

/* A survey that no sink watches needs no order between ranks, and is much quicker if each keeps
 * the cache for a while. The price is more messages in flight. */
static unsigned turn_length(const struct play *play)
{
    return play->pass == PASS_SURVEY && !play->watched ? SURVEY_TURN : 1;
}

void play_run(struct play *play)
{
    play_open(play);
    for (unsigned steps = 0; play->agenda.turns.count || break_deadlock(play);) {
        unsigned length = turn_length(play);
        if (play->agenda.turns.count > CACHED_RANKS && length == 1)
            prefetch_next_turns(play);
        take_turn(play, length);
        if ((steps += length) < STEPS_PER_PROGRESS)
            continue;
        steps = 0;
        show_progress(play);
        if (play->trace->provisional && play->findings->grew) {
            play->sink = (struct sink){0};
            play->watched = false;
        }
    }
    play->now = play->end;
    play_close(play);
    progress_clear();
}

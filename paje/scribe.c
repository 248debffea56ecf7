#include "paje/scribe.h"

#include "base/memory.h"
#include "base/text.h"
#include "paje/containers.h"
#include "paje/values.h"
#include "paje/vocabulary.h"

#include <inttypes.h>

enum {
    CHUNK_EVENTS = 1 << 14,
};

/* All that a push line holds, so that it can be written again in a new container. */
struct push {
    const struct token *value;
    uint64_t size;
    enum {
        SIZE_NONE,
        SIZE_COUNT,
        SIZE_NANOSECONDS
    } unit;
    uint32_t site;
};

struct track {
    struct container container;
    const char *category;
    ARRAY(struct push) open;
};

struct scribe {
    struct trace *trace;
    struct share share;
    uint64_t chunk;
    unsigned events; /* in this chunk */
    bool muted; /* the chunk is another's: only declarations matter, and their text is dropped */
    struct lines lines;
    struct containers containers;
    struct values values;
    struct track *tracks;
    struct map locations; /* by site, to the text of its two fields */
    uint64_t moves;
    unsigned fields;
};

static void end_chunk(struct scribe *scribe, bool is_last)
{
    const struct share *share = &scribe->share;
    if (!scribe->muted)
        share->output(share->context,
                      (struct chunk){scribe->lines.text, scribe->lines.length, is_last});
    scribe->lines.length = scribe->events = 0;
    scribe->muted = ++scribe->chunk % share->stride != share->first;
}

/* Returns whether the event is to be written. */
static inline bool begin_event(struct scribe *scribe)
{
    if (++scribe->events > CHUNK_EVENTS)
        end_chunk(scribe, false);
    return !scribe->muted;
}

static const char *location_fields(struct scribe *scribe, uint32_t site)
{
    char *text = map_get(&scribe->locations, site, 0);
    if (text)
        return text;
    const struct location *location = trace_locate(scribe->trace, site);
    const char *name = !location ? "NA" : location->file ? location->file : location->label;
    const char *slash = strrchr(name, '/');
    struct lines fields = {0};
    lines_quote(&fields, location && location->file && slash ? slash + 1 : name);
    lines_print(&fields, " %u", location ? location->line : 0);
    map_put(&scribe->locations, site, 0, fields.text);
    return fields.text;
}

static char *put_size(char *at, struct push push)
{
    if (push.unit == SIZE_NONE)
        return PUT_LITERAL(at, " NA");
    if (push.unit == SIZE_NANOSECONDS)
        return at + sprintf(at, " %" PRIu64 ".%09" PRIu64, push.size / 1000000000,
                            push.size % 1000000000);
    *at = ' ';
    return text_put_decimal(at + 1, push.size);
}

static inline char *begin_state_line(struct scribe *scribe, unsigned event, int64_t time,
                                     unsigned type, const struct track *track)
{
    char *at = lines_begin(&scribe->lines, event, time);
    *at++ = ' ';
    at = type == SMPI_TYPE_STATE ? PUT_LITERAL(at, "2") : text_put_decimal(at, type);
    return put_token(at, &track->container.alias);
}

static inline void write_push(struct scribe *scribe, int64_t time, unsigned type,
                              const struct track *track, struct push push)
{
    char *at = put_token(begin_state_line(scribe, SMPI_PUSH_STATE, time, type, track), push.value);
    if (scribe->fields & PAJE_FIELD_SIZE)
        at = put_size(at, push);
    if (scribe->fields & PAJE_FIELD_LOCATION) {
        lines_advance(&scribe->lines, at);
        lines_print(&scribe->lines, " %s\n", location_fields(scribe, push.site));
    } else {
        lines_end(&scribe->lines, at);
    }
}

static inline void write_pop(struct scribe *scribe, int64_t time, unsigned type,
                             const struct track *track)
{
    lines_end(&scribe->lines, begin_state_line(scribe, SMPI_POP_STATE, time, type, track));
}

static void set_category(struct scribe *scribe, struct track *track, const char *name, int64_t time)
{
    if (name && track->category && strcmp(name, track->category) == 0)
        return;
    if (track->category)
        write_pop(scribe, time, scribe->values.category_type, track);
    track->category = name;
    if (name) {
        struct push push = {.value = values_of_category(&scribe->values, name)};
        write_push(scribe, time, scribe->values.category_type, track, push);
    }
}

static bool moves_data(const struct state *state)
{
    const struct function *function = &functions[state->function];
    switch (function->role) {
    case ROLE_SEND:
    case ROLE_RECEIVE:
    case ROLE_SENDRECV:
    case ROLE_MATCHED_RECEIVE:
    case ROLE_START:
    case ROLE_RMA:
    case ROLE_FILE_READ:
    case ROLE_FILE_WRITE:
        return true;
    case ROLE_COLLECTIVE:
        return function->operation != OP_BARRIER;
    default:
        return state->bytes > 0;
    }
}

static struct push describe(const struct scribe *scribe, const struct state *state,
                            const struct token *value)
{
    struct push push = {value, 0, SIZE_NONE, state->site};
    if (state->kind == STATE_CALL) {
        push.size = state->bytes;
        push.unit = moves_data(state) ? SIZE_COUNT : SIZE_NONE;
    } else if (state->kind == STATE_COMPUTING && state->end >= 0) {
        double flops =
            (double)(state->end - state->start) * scribe->trace->settings.host_speed / 1e9;
        push.size = (uint64_t)(int64_t)(flops < 9e18 ? flops + 0.5 : 9e18);
        push.unit = SIZE_COUNT;
    } else if (state->kind == STATE_SLEEPING && state->end >= 0) {
        push.size = (uint64_t)(state->end - state->start);
        push.unit = SIZE_NANOSECONDS;
    }
    return push;
}

static void write_fold_counts(struct lines *lines, const struct fold *fold)
{
    lines_print(lines, "# fold");
    for (const struct folded_polls *polls = fold->polls; polls < fold->polls + fold->count; polls++)
        lines_print(lines, " P%s %" PRIu64 " %" PRId64, functions[polls->function].name,
                    polls->count, polls->duration);
    lines_print(lines, "\n");
}

static void on_enter(void *context, const struct state *state)
{
    struct scribe *scribe = context;
    struct track *track = &scribe->tracks[state->thread->index];
    bool writes = begin_event(scribe);
    if (track->category != state->thread->category)
        set_category(scribe, track, state->thread->category, state->start);
    const struct token *value = values_of_state(&scribe->values, state);
    ARRAY_PUSH(track->open, (struct push){value, .site = state->site});
    if (!writes)
        return;
    if (state->kind == STATE_FOLD && state->fold.count)
        write_fold_counts(&scribe->lines, &state->fold);
    write_push(scribe, state->start, SMPI_TYPE_STATE, track, describe(scribe, state, value));
}

static void on_leave(void *context, const struct state *state)
{
    struct scribe *scribe = context;
    struct track *track = &scribe->tracks[state->thread->index];
    track->open.count--;
    if (begin_event(scribe))
        write_pop(scribe, state->end, SMPI_TYPE_STATE, track);
}

static char *begin_link_line(struct scribe *scribe, unsigned event, int64_t time,
                             const struct thread *thread, const struct message *message)
{
    char *at = PUT_LITERAL(lines_begin(&scribe->lines, event, time), " 3 0 PTP");
    at = put_token(at, &scribe->tracks[thread->index].container.alias);
    *at++ = ' ';
    at = text_put_decimal(at, (uint32_t)message->from);
    *at++ = '_';
    at = text_put_decimal(at, (uint32_t)message->to);
    *at++ = '_';
    if (message->tag < 0)
        *at++ = '-';
    at = text_put_decimal(at, (uint64_t)llabs(message->tag));
    *at++ = '_';
    return text_put_decimal(at, message->id);
}

static void on_send(void *context, const struct message *message)
{
    struct scribe *scribe = context;
    struct track *track = &scribe->tracks[message->sender->index];
    if (track->category != message->sender->category)
        set_category(scribe, track, message->sender->category, message->send_time);
    if (!begin_event(scribe))
        return;
    char *at =
        begin_link_line(scribe, SMPI_START_LINK, message->send_time, message->sender, message);
    if (scribe->fields & PAJE_FIELD_SIZE)
        at = put_size(at, (struct push){.size = message->bytes, .unit = SIZE_COUNT});
    lines_end(&scribe->lines, at);
}

static void on_receive(void *context, const struct message *message)
{
    struct scribe *scribe = context;
    if (begin_event(scribe))
        lines_end(&scribe->lines, begin_link_line(scribe, SMPI_END_LINK, message->receive_time,
                                                  message->receiver, message));
}

static void on_thread_begin(void *context, const struct thread *thread, int64_t time)
{
    struct scribe *scribe = context;
    containers_create(&scribe->containers, &scribe->tracks[thread->index].container, thread, time);
}

static void on_thread_end(void *context, const struct thread *thread, int64_t time)
{
    struct scribe *scribe = context;
    struct track *track = &scribe->tracks[thread->index];
    set_category(scribe, track, NULL, time);
    containers_destroy(&scribe->containers, &track->container, time);
}

static void write_move_link(struct scribe *scribe, unsigned event, const struct track *track,
                            int64_t time)
{
    lines_advance(&scribe->lines, lines_begin(&scribe->lines, event, time));
    bool sized = event == SMPI_START_LINK && scribe->fields & PAJE_FIELD_SIZE;
    lines_print(&scribe->lines, " %d 0 M%s %" PRIu64 "%s\n", SMPI_TYPE_MIGRATE_LINK,
                track->container.alias.text, scribe->moves, sized ? " 0" : "");
}

/* A container cannot change its parent, so it is made anew, with the states that are open. */
static void regroup(struct scribe *scribe, const struct thread *thread, int64_t time)
{
    struct track *track = &scribe->tracks[thread->index];
    const char *category = track->category;
    for (size_t i = 0; i < track->open.count; i++)
        write_pop(scribe, time, SMPI_TYPE_STATE, track);
    write_move_link(scribe, SMPI_START_LINK, track, time);
    on_thread_end(scribe, thread, time);
    on_thread_begin(scribe, thread, time);
    write_move_link(scribe, SMPI_END_LINK, track, time);
    scribe->moves++;
    set_category(scribe, track, category, time);
    ARRAY_EACH (push, track->open)
        write_push(scribe, time, SMPI_TYPE_STATE, track, *push);
}

static void on_migrate(void *context, const struct migration *migration)
{
    struct scribe *scribe = context;
    struct track *track = &scribe->tracks[migration->thread->index];
    begin_event(scribe);
    if (containers_misplaced(&scribe->containers, &track->container, migration->thread))
        regroup(scribe, migration->thread, migration->time);
    struct push push = {.value = values_of_migration(&scribe->values, migration->requested)};
    write_push(scribe, migration->time, SMPI_TYPE_MIGRATE_STATE, track, push);
    write_pop(scribe, migration->time, SMPI_TYPE_MIGRATE_STATE, track);
}

static struct scribe *scribe_open(struct trace *trace)
{
    struct scribe *scribe = NEW(struct scribe);
    scribe->containers.trace = scribe->trace = trace;
    scribe->containers.lines = scribe->values.lines = &scribe->lines;
    scribe->fields = trace->settings.paje_fields;
    scribe->tracks = memory_zeroed(trace->thread_count, sizeof *scribe->tracks);
    lines_open(&scribe->lines, trace->settings.precision);
    lines_comment(&scribe->lines, "This file was generated by Rankline");
    for (size_t i = 0; !trace->complete && i < trace->note_count; i++)
        lines_comment(&scribe->lines, trace->notes[i]);
    scribe->values.next_alias = vocabulary_declare(&scribe->lines, &trace->settings);
    return scribe;
}

static void scribe_close(struct scribe *scribe)
{
    for (uint32_t i = 0; i < scribe->trace->thread_count; i++)
        ARRAY_FREE(scribe->tracks[i].open);
    free(scribe->tracks);
    map_free(&scribe->locations, free);
    values_free(&scribe->values);
    containers_free(&scribe->containers);
    lines_close(&scribe->lines);
    free(scribe);
}

bool scribe_play(struct trace *trace, const struct view *view, const struct share *share,
                 struct failure *failure)
{
    struct scribe *scribe = scribe_open(trace);
    scribe->share = *share;
    scribe->muted = share->first != 0;
    struct sink sink = {scribe,   on_thread_begin, on_thread_end, on_enter,
                        on_leave, on_send,         on_receive,    .migrate = on_migrate};
    bool played = view_play(trace, view, &sink, failure);
    end_chunk(scribe, true);
    scribe_close(scribe);
    return played;
}

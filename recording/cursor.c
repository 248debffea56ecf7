#include "recording/decoder.h"
#include "recording/window.h"

#include <inttypes.h>

enum {
    MAX_TICK_BYTES = 10,
    LENGTH_CACHE = 16,
};

struct cursor {
    struct window window;
    struct time_scale scale;
    uint64_t ticks;
    int64_t time;
    uint32_t depth;
    bool gap_due;
    struct {
        uint32_t head, words;
    } lengths[LENGTH_CACHE];
    struct decoder decoder;
    uint16_t open_calls[MAX_NESTING];

    struct recorded_rank *rank;
    const struct stored_block *next_block, *blocks_end;
    uint32_t next_sequence;
    uint64_t progress;
};

struct cursor *cursor_open(struct recording *recording, int32_t rank, uint32_t thread)
{
    struct reader *reader = reader_of(recording);
    const struct rank_files *files = reader->ranks[rank].files;
    struct cursor *cursor = NEW(struct cursor);
    cursor->rank = &recording->ranks[rank];
    if (thread < cursor->rank->thread_count && files->threads.items[thread].count) {
        cursor->window = (struct window){.reader = reader, .files = files};
        cursor->decoder = (struct decoder){.reader = reader, .constants = files->process.constants};
        cursor->scale = reader->ranks[rank].scale;
        cursor->next_block = files->blocks.items + files->threads.items[thread].first;
        cursor->blocks_end = cursor->next_block + files->threads.items[thread].count;
    }
    return cursor;
}

void cursor_close(struct cursor *cursor)
{
    if (!cursor)
        return;
    window_free(&cursor->window);
    decoder_free(&cursor->decoder);
    free(cursor);
}

uint64_t cursor_progress(const struct cursor *cursor)
{
    return cursor->progress;
}

static void cursor_pass_damage(struct cursor *cursor, const char *cause)
{
    struct window *window = &cursor->window;
    const struct stored_block *block = window->block;
    window_leave(window);
    /* A running rank rewrites the tail of its open block as it folds polls. */
    if (block->snapshot && cursor->rank->running)
        return;
    cursor->gap_due = cursor->rank->damaged = true;
    if (block->snapshot)
        recording_note(&window->reader->recording, "the open block beside %s is damaged: %s",
                       window->files->path, cause);
    else
        recording_note(&window->reader->recording, "%s is damaged at byte %" PRIu64 ": %s",
                       window->files->path, block->offset, cause);
}

static void cursor_enter_block(struct cursor *cursor)
{
    const struct stored_block *block = cursor->next_block++;
    if (block->header.sequence != cursor->next_sequence) {
        if (!cursor->window.files->damaged)
            recording_note(&cursor->window.reader->recording, "%s is damaged: blocks are missing",
                           cursor->window.files->path);
        cursor->gap_due = cursor->rank->damaged = true;
    }
    cursor->next_sequence = block->header.sequence + 1;
    cursor->progress += block->header.stored_bytes;
    const char *fault = window_enter(&cursor->window, block);
    if (fault)
        cursor_pass_damage(cursor, fault);
}

/* Whether `words` words are in view, and with them a whole tick if the block has one. */
static inline bool cursor_view(struct cursor *cursor, uint32_t words)
{
    struct window *window = &cursor->window;
    if ((window->words_end - window->word < words && window->words_beyond) ||
        (window->ticks_end - window->tick < MAX_TICK_BYTES && window->ticks_beyond)) {
        const char *fault = window_slide(window, words);
        if (fault)
            cursor_pass_damage(cursor, fault);
    }
    return window->words_end - window->word >= words;
}

/* The next record of the block, whose head is in view; NULL if it is not one. */
static inline const uint32_t *cursor_take(struct cursor *cursor)
{
    uint32_t head = *cursor->window.word;
    size_t slot = (head * 0x9e3779b1U) >> 28;
    if (cursor->lengths[slot].head != head) {
        cursor->lengths[slot].head = head;
        cursor->lengths[slot].words = record_words(head);
    }
    uint32_t length = cursor->lengths[slot].words;
    if (!length || !cursor_view(cursor, length))
        return NULL;
    cursor->window.word += length;
    return cursor->window.word - length;
}

static inline int64_t cursor_move_to(struct cursor *cursor, uint64_t ticks)
{
    int64_t time = time_of_ticks(&cursor->scale, ticks);
    cursor->ticks = ticks;
    return cursor->time = time > cursor->time ? time : cursor->time;
}

static inline bool cursor_take_time(struct cursor *cursor, struct record *record)
{
    struct window *window = &cursor->window;
    uint64_t delta = 0;
    for (unsigned shift = 0; shift < 64 && window->tick < window->ticks_end; shift += 7) {
        uint8_t byte = *window->tick++;
        delta |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            record->time = cursor_move_to(cursor, cursor->ticks + delta);
            return true;
        }
    }
    return false;
}

enum step {
    STEP_RECORD,
    STEP_ONWARD, /* the stored record gives the caller nothing */
    STEP_CORRUPT,
};

static bool is_function(uint32_t id)
{
    return id < FUNCTION_LIMIT && functions[id].name;
}

static enum step cursor_read_fold(struct cursor *cursor, const uint32_t *words, struct fold *fold)
{
    int64_t start = cursor->time;
    *fold = (struct fold){.end = cursor_move_to(cursor, ((const struct stored_fold *)words)->end)};
    struct folded_polls polls[MAX_FOLD_ENTRIES];
    while (cursor_view(cursor, 1) && head_kind(*cursor->window.word) == STORED_POLLS) {
        const struct stored_polls *stored = (const void *)cursor_take(cursor);
        if (!stored || !is_function(head_code(stored->head)) || fold->count == MAX_FOLD_ENTRIES)
            return STEP_CORRUPT;
        int64_t duration = time_of_ticks(&cursor->scale, cursor->ticks) -
                           time_of_ticks(&cursor->scale, cursor->ticks - stored->ticks);
        duration = duration < fold->end - start ? duration : fold->end - start;
        if (stored->count)
            polls[fold->count++] = (struct folded_polls){
                head_code(stored->head), decoder_site(&cursor->decoder, stored->site),
                stored->count, duration > 0 ? duration : 0};
    }
    if (!fold->count)
        return STEP_ONWARD;
    size_t size = fold->count * sizeof *polls;
    fold->polls = memcpy(decoder_arena(&cursor->decoder, size), polls, size);
    return STEP_RECORD;
}

static inline enum step cursor_read_timed(struct cursor *cursor, const uint32_t *words,
                                          struct record *record)
{
    if (!cursor_take_time(cursor, record))
        return STEP_CORRUPT;
    record->kind = (enum record_kind)head_kind(*words);
    record->function = FN_NONE;
    switch (record->kind) {
    case RECORD_ENTER:
        if (!is_function(head_code(*words)) || cursor->depth == MAX_NESTING)
            return STEP_CORRUPT;
        record->function = (enum function_id)head_code(*words);
        cursor->open_calls[cursor->depth++] = (uint16_t)record->function;
        decode_entry(&cursor->decoder, words, &record->entry);
        return STEP_RECORD;
    case RECORD_LEAVE:
        if (!decode_outcome(&cursor->decoder, words, &record->outcome))
            return STEP_CORRUPT;
        /* Its entry may have been lost in a gap. */
        if (!cursor->depth)
            return STEP_ONWARD;
        record->function = (enum function_id)cursor->open_calls[--cursor->depth];
        return STEP_RECORD;
    case RECORD_FOLD:
        return cursor_read_fold(cursor, words, &record->fold);
    default:
        return decode_mark(&cursor->decoder, words, &record->mark) ? STEP_RECORD : STEP_CORRUPT;
    }
}

static inline enum step cursor_read(struct cursor *cursor, struct record *record)
{
    const uint32_t *words = cursor_take(cursor);
    if (!words)
        return STEP_CORRUPT;
    switch (head_kind(*words)) {
    case STORED_LIST:
        return decode_list(&cursor->decoder, words) ? STEP_ONWARD : STEP_CORRUPT;
    case STORED_TIME:
        cursor_move_to(cursor, words[1] | (uint64_t)words[2] << 32);
        return STEP_ONWARD;
    case STORED_SITE:
    case STORED_MODULE:
        return decode_definition(&cursor->decoder, words) ? STEP_ONWARD : STEP_CORRUPT;
    case STORED_POLLS:
        return STEP_CORRUPT;
    default:
        return cursor_read_timed(cursor, words, record);
    }
}

/* A gap at the start of a thread takes its time from the block after it. */
static bool cursor_give_gap(struct cursor *cursor, struct record *record)
{
    while (!cursor->time && !cursor_view(cursor, 1) && cursor->next_block != cursor->blocks_end)
        cursor_enter_block(cursor);
    if (!cursor->time && cursor_view(cursor, 1) && head_kind(*cursor->window.word) == STORED_TIME)
        cursor_read(cursor, record);
    *record = (struct record){.kind = RECORD_GAP, .time = cursor->time};
    cursor->gap_due = false;
    cursor->depth = 0;
    decoder_drop_lists(&cursor->decoder);
    return cursor->time || cursor_view(cursor, 1);
}

bool cursor_next(struct cursor *cursor, struct record *record)
{
    for (;;) {
        if (cursor->gap_due)
            return cursor_give_gap(cursor, record);
        if (cursor_view(cursor, 1)) {
            enum step step = cursor_read(cursor, record);
            if (step == STEP_RECORD)
                return true;
            if (step == STEP_CORRUPT)
                cursor_pass_damage(cursor, "a record is outside the format");
        } else if (cursor->next_block != cursor->blocks_end) {
            cursor_enter_block(cursor);
        } else if (!cursor->gap_due) {
            return false;
        }
    }
}

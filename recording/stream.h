/* Appends one thread's records to its open block. It is inline so that, in a wrapper whose fields
 * are constants, a record comes down to a few stores. */
#ifndef RECORDING_STREAM_H
#define RECORDING_STREAM_H

#include "recording/format.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* Room past `limit`: enough for any record but a list, and for a short list before it. */
enum {
    STREAM_SLACK_WORDS = 128,
};

struct stream {
    uint32_t *words, *limit;
    uint8_t *ticks;
    uint64_t last; /* time of the last record, in ticks */
    struct open_block *block;
    /* The fold that can still grow, as long as nothing but its next poll lies past `fold_end`. */
    uint32_t *fold_end;
    uint8_t *fold_ticks;
    struct stored_fold *fold;
    /* The entry of the poll in progress; NULL once it can no longer be taken back. */
    uint32_t *poll;

    uint32_t slot;
    uint8_t *first_tick, *tick_limit;
    struct writer *writer;
};

/* Stores the open block and starts the next. If that fails, the stream writes on into memory that
 * is thrown away, so callers need no checks. */
void stream_flush(struct stream *stream);
void stream_put_list(struct stream *stream, enum list_kind kind, const void *data, size_t words);
/* At most MAX_TEXT_BYTES - 1 bytes of it. */
void stream_put_text(struct stream *stream, const char *text);
void stream_put_runs(struct stream *stream, enum list_kind kind, const int32_t *numbers,
                     size_t count);
void stream_put_module(struct stream *stream, uint32_t id, const char *path, const void *build_id,
                       uint32_t build_id_size);
void stream_put_site(struct stream *stream, uint32_t id, const struct stored_frame *frames,
                     uint32_t depth);
void stream_put_mark(struct stream *stream, const struct mark *mark, uint64_t now);
void stream_stamp_far(struct stream *stream, uint64_t now);

ALWAYS_INLINE void stream_reserve(struct stream *stream, size_t words)
{
    if (UNLIKELY((uintptr_t)stream->words + words * 4 > (uintptr_t)stream->limit))
        stream_flush(stream);
}

ALWAYS_INLINE void block_commit(struct open_block *block, const uint32_t *end)
{
    uint32_t bytes = (uint32_t)((const char *)end - (const char *)(block + 1));
    __atomic_store_n(&block->committed_bytes, bytes, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void stream_commit(struct stream *stream)
{
    block_commit(stream->block, stream->words);
}

/* Gives the record just put its time, and makes it survive the process. */
ALWAYS_INLINE void stream_stamp(struct stream *stream, uint64_t now)
{
    uint64_t delta = now - stream->last;
    if (UNLIKELY(delta >= 0x80)) {
        stream_stamp_far(stream, now);
        return;
    }
    /* Read first: for all the compiler knows, storing a byte changes any of them. */
    const uint32_t *end = stream->words;
    uint8_t *tick = stream->ticks;
    stream->ticks = tick + 1;
    stream->last = now;
    *tick = (uint8_t)delta;
    block_commit(stream->block, end);
}

ALWAYS_INLINE uint32_t *words_put64(uint32_t *words, uint64_t value)
{
    memcpy(words, &value, sizeof value);
    return words + 2;
}

ALWAYS_INLINE uint32_t *words_put_pair(uint32_t *words, int32_t first, int32_t second)
{
    words[0] = (uint32_t)first;
    words[1] = (uint32_t)second;
    return words + 2;
}

ALWAYS_INLINE struct stored_status status_store(const struct completion *completion)
{
    uint64_t bytes = completion->bytes & (((uint64_t)1 << STATUS_FLAG_SHIFT) - 1);
    return (struct stored_status){completion->source, completion->tag,
                                  bytes | (uint64_t)completion->flags << STATUS_FLAG_SHIFT};
}

/* `next_index` starts at 0 for each call. */
ALWAYS_INLINE struct stored_completion completion_store(const struct completion *completion,
                                                        uint32_t *next_index)
{
    uint32_t skipped = completion->index - *next_index;
    *next_index = completion->index + 1;
    return (struct stored_completion){skipped, status_store(completion)};
}

/* The caller fills the `words` returned, which it has reserved. */
ALWAYS_INLINE void *stream_open_list(struct stream *stream, enum list_kind kind, uint32_t words)
{
    uint32_t *head = stream->words;
    *head = head_make(STORED_LIST, kind, words);
    stream->words = head + 1 + words;
    return head + 1;
}

/* The entry's requests are a list of their own. Reserve before, and stamp after. */
ALWAYS_INLINE void stream_put_entry(struct stream *stream, enum function_id function,
                                    const struct entry *entry)
{
    uint32_t *words = stream->words;
    *words++ = head_make(STORED_ENTER, function, entry->fields);
    *words++ = entry->site;
    if (entry->fields & FIELD_OBJECT)
        words = words_put64(words, entry->object);
    if (entry->fields & FIELD_TO)
        words = words_put_pair(words, entry->dest, entry->send_tag);
    if (entry->fields & FIELD_FROM)
        words = words_put_pair(words, entry->source, entry->receive_tag);
    if (entry->fields & FIELD_ROOT)
        *words++ = (uint32_t)entry->root;
    if (entry->fields & FIELD_VALUE)
        *words++ = (uint32_t)entry->value;
    if (entry->fields & FIELD_PLACE)
        *words++ = entry->place;
    stream->words = words;
}

/* Likewise without the outcome's lists and text. */
ALWAYS_INLINE void stream_put_outcome(struct stream *stream, const struct outcome *outcome)
{
    uint32_t *words = stream->words;
    *words++ = head_make(STORED_LEAVE, 0, outcome->fields);
    if (outcome->fields & FIELD_PLACE)
        *words++ = outcome->place;
    if (outcome->fields & FIELD_ERROR)
        *words++ = (uint32_t)outcome->error;
    if (outcome->fields & FIELD_SENT)
        words = words_put64(words, outcome->sent);
    if (outcome->fields & FIELD_RECEIVED)
        words = words_put64(words, outcome->received);
    if (outcome->fields & FIELD_STATUS) {
        struct stored_status status = status_store(&outcome->status);
        words = words_put_pair(words, status.source, status.tag);
        words = words_put64(words, status.bytes_and_flags);
    }
    if (outcome->fields & FIELD_CREATED)
        words = words_put64(words, outcome->created);
    if (outcome->fields & FIELD_REQUEST)
        words = words_put64(words, outcome->request);
    if (outcome->fields & FIELD_KEY)
        words = words_put64(words, outcome->key);
    stream->words = words;
}

#endif

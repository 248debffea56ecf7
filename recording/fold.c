#include "recording/fold.h"

void fold_start(struct stream *stream)
{
    /* The fold begins when the poll did, so it keeps the poll's tick. */
    stream->words = stream->poll;
    stream_commit(stream);
    stream->fold = (struct stored_fold *)stream->words;
    *stream->fold = (struct stored_fold){head_make(STORED_FOLD, 0, 0), stream->last};
    stream->words += WORDS_OF(struct stored_fold);
    stream->fold_end = stream->words;
    stream->fold_ticks = stream->ticks;
}

bool fold_is_full(const struct stream *stream)
{
    const struct stored_polls *first = (const struct stored_polls *)(stream->fold + 1);
    return (const struct stored_polls *)stream->fold_end - first >= MAX_FOLD_ENTRIES;
}

struct stored_polls *fold_add_counter(struct stream *stream, uint32_t head, uint32_t site)
{
    struct stored_polls *polls = (struct stored_polls *)stream->words;
    *polls = (struct stored_polls){.head = head, .site = site};
    stream->words += WORDS_OF(*polls);
    stream->fold_end = stream->words;
    stream_commit(stream);
    return polls;
}

#include "preload/call.h"

enum {
    /* Room for a fold to grow and for its polls' entries, so that a flush does not split it. */
    FOLD_ROOM_WORDS = 512,
};

void *call_targets[FUNCTION_LIMIT][ENTRY_NAMES];

void call_put_requests(struct stream *stream, const void *requests, size_t words)
{
    /* A poll can be folded only if all of its entry is in the open block. */
    stream_reserve(stream, words + 2);
    bool fits = (ptrdiff_t)words + 2 <= stream->limit - stream->words;
    stream->poll = fits ? stream->words : NULL;
    stream_put_list(stream, LIST_REQUESTS, requests, words);
    if (!fits)
        stream_reserve(stream, 0);
}

void call_begin_folding(struct thread *thread, enum function_id function, uint32_t site)
{
    struct stream *stream = &thread->stream;
    uint64_t unfolded = tracer.settings.fold_polls;
    if (thread->fruitless_polls == unfolded || !stream->poll) {
        if (thread->fruitless_polls == unfolded)
            stream_reserve(stream, FOLD_ROOM_WORDS);
        call_put_end(stream, &(struct outcome){.fields = FIELD_FRUITLESS});
        return;
    }
    if (fold_adjoins(stream) && !fold_is_full(stream))
        fold_rewind(stream);
    else
        fold_start(stream);
    struct stored_polls *polls =
        fold_add_counter(stream, head_make(STORED_POLLS, function, 0), site);
    fold_count(stream, polls, clock_ticks());
}

struct call comm_in_cold(const struct call_start *start)
{
    return comm_in(start);
}

void comm_out_cold(struct thread *thread, const struct outcome *outcome)
{
    comm_out(thread, outcome);
}

void comm_out_failed(struct thread *thread, int error)
{
    comm_out(thread, &(struct outcome){.fields = FIELD_ERROR, .error = error});
}

#include "recording/stream.h"

#include "recording/writer.h"

void stream_flush(struct stream *stream)
{
    writer_turn_block(stream->writer, stream);
}

void stream_stamp_far(struct stream *stream, uint64_t now)
{
    /* The clock of another CPU may lag by a few steps; time must not fall. */
    if (now < stream->last)
        now = stream->last;
    uint64_t delta = now - stream->last;
    uint8_t *tick = stream->ticks;
    for (; delta >= 0x80; delta >>= 7)
        *tick++ = (uint8_t)(delta | 0x80);
    *tick++ = (uint8_t)delta;
    stream->ticks = tick;
    stream->last = now;
    stream_commit(stream);

    /* A tick of one byte comes with a word or more, so only long ones can outrun the words: they
     * bring the limit of the words closer. */
    ptrdiff_t ticks_left = stream->tick_limit - tick;
    if (ticks_left < stream->limit - stream->words)
        stream->limit = stream->words + ticks_left;
}

void stream_put_list(struct stream *stream, enum list_kind kind, const void *data, size_t words)
{
    const char *bytes = data;
    while (words) {
        stream_reserve(stream, 2);
        size_t room = (size_t)(stream->limit - stream->words) - 1;
        size_t piece = words < room ? words : room;
        memcpy(stream_open_list(stream, kind, (uint32_t)piece), bytes, piece * 4);
        bytes += piece * 4;
        words -= piece;
    }
}

static void stream_put_padded(struct stream *stream, enum list_kind kind, const char *bytes,
                              size_t size)
{
    uint32_t tail = 0;
    memcpy(&tail, bytes + size / 4 * 4, size % 4);
    stream_put_list(stream, kind, bytes, size / 4);
    stream_put_list(stream, kind, &tail, 1);
}

void stream_put_text(struct stream *stream, const char *text)
{
    stream_put_padded(stream, LIST_TEXT, text, strnlen(text, MAX_TEXT_BYTES - 1));
}

void stream_put_runs(struct stream *stream, enum list_kind kind, const int32_t *numbers,
                     size_t count)
{
    for (size_t at = 0; at < count;) {
        struct stored_run run = {.first = numbers[at++], .count = 1};
        if (at < count)
            run.step = numbers[at] - run.first;
        for (; at < count && numbers[at] - numbers[at - 1] == run.step; at++)
            run.count++;
        stream_put_list(stream, kind, &run, WORDS_OF(run));
    }
}

static void stream_put_definition(struct stream *stream, enum stored_kind kind, uint32_t id)
{
    stream_reserve(stream, 0);
    *stream->words++ = head_make(kind, 0, 0);
    *stream->words++ = id;
}

void stream_put_module(struct stream *stream, uint32_t id, const char *path, const void *build_id,
                       uint32_t build_id_size)
{
    stream_put_text(stream, path);
    if (build_id_size) {
        stream_put_list(stream, LIST_BUILD_ID, &build_id_size, 1);
        stream_put_padded(stream, LIST_BUILD_ID, build_id, build_id_size);
    }
    stream_put_definition(stream, STORED_MODULE, id);
}

void stream_put_site(struct stream *stream, uint32_t id, const struct stored_frame *frames,
                     uint32_t depth)
{
    stream_put_list(stream, LIST_FRAMES, frames, (size_t)depth * WORDS_OF(*frames));
    stream_put_definition(stream, STORED_SITE, id);
}

void stream_put_mark(struct stream *stream, const struct mark *mark, uint64_t now)
{
    if (mark->text)
        stream_put_text(stream, mark->text);
    stream_reserve(stream, 0);
    *stream->words++ = head_make(STORED_MARK, mark->kind, 0);
    *stream->words++ = mark->site;
    stream->words = words_put64(stream->words, mark->value);
    stream_stamp(stream, now);
}

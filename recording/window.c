#include "recording/window.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *read_payload(const struct window *window)
{
    struct reader *reader = window->reader;
    const struct stored_block *block = window->block;
    size_t size = block->header.stored_bytes;
    ARRAY_RESERVE(reader->payload, size + 1);
    int descriptor = open(window->files->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return strerror(errno);
    bool whole = read_at(descriptor, reader->payload.items, size, block->offset);
    close(descriptor);
    if (!whole)
        return "it is truncated";
    if (format_checksum(reader->payload.items, size) != block->header.payload_checksum)
        return "a block fails its checksum";
    return NULL;
}

static const char *unpack(const struct window *window, uint32_t *words, uint8_t *ticks)
{
    struct reader *reader = window->reader;
    const struct block_header *header = &window->block->header;
    const char *fault = window->block->snapshot ? NULL : read_payload(window);
    if (fault)
        return fault;
    if (!reader->unpacker && !(reader->unpacker = ZSTD_createDCtx()))
        return strerror(ENOMEM);

    const char *payload = window->block->snapshot ? window->block->snapshot : reader->payload.items;
    size_t word_bytes = (size_t)header->word_count * 4;
    if (ZSTD_decompressDCtx(reader->unpacker, words, word_bytes, payload,
                            header->stored_word_bytes) != word_bytes ||
        ZSTD_decompressDCtx(reader->unpacker, ticks, header->tick_bytes,
                            payload + header->stored_word_bytes,
                            header->stored_bytes - header->stored_word_bytes) != header->tick_bytes)
        return "a block cannot be unpacked";
    return NULL;
}

static const char *unpack_slice(struct window *window, uint32_t word_count, uint32_t tick_count)
{
    struct reader *reader = window->reader;
    const struct block_header *header = &window->block->header;
    if (word_count == header->word_count && tick_count == header->tick_bytes)
        return unpack(window, window->words.items, window->ticks.items);

    if (!reader->words) {
        reader->words = memory_resize(NULL, MAX_BLOCK_WORDS, sizeof *reader->words);
        reader->ticks = memory_resize(NULL, MAX_BLOCK_TICK_BYTES, 1);
    }
    const char *fault = unpack(window, reader->words, reader->ticks);
    if (!fault) {
        memcpy(window->words.items, reader->words + (header->word_count - window->words_beyond),
               (size_t)word_count * 4);
        memcpy(window->ticks.items, reader->ticks + (header->tick_bytes - window->ticks_beyond),
               tick_count);
    }
    return fault;
}

static uint32_t at_most(size_t wanted, uint32_t available)
{
    return wanted < available ? (uint32_t)wanted : available;
}

const char *window_slide(struct window *window, uint32_t words)
{
    window->words_beyond += (uint32_t)(window->words_end - window->word);
    window->ticks_beyond += (uint32_t)(window->ticks_end - window->tick);
    size_t share = window->reader->window_bytes / 5;
    uint32_t word_count = at_most(words > share ? words : share, window->words_beyond);
    uint32_t tick_count = at_most(share, window->ticks_beyond);
    ARRAY_RESERVE(window->words, (size_t)word_count + 1);
    ARRAY_RESERVE(window->ticks, (size_t)tick_count + 1);

    const char *fault = unpack_slice(window, word_count, tick_count);
    window->word = window->words.items;
    window->words_end = window->word + word_count;
    window->tick = window->ticks.items;
    window->ticks_end = window->tick + tick_count;
    window->words_beyond -= word_count;
    window->ticks_beyond -= tick_count;
    return fault;
}

const char *window_enter(struct window *window, const struct stored_block *block)
{
    window_leave(window);
    window->block = block;
    window->words_beyond = block->header.word_count;
    window->ticks_beyond = block->header.tick_bytes;
    return window_slide(window, 0);
}

void window_leave(struct window *window)
{
    window->word = window->words_end;
    window->tick = window->ticks_end;
    window->words_beyond = window->ticks_beyond = 0;
}

void window_free(struct window *window)
{
    ARRAY_FREE(window->words);
    ARRAY_FREE(window->ticks);
}

#include "compare/spool.h"

#include "base/memory.h"
#include "base/temporary.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

enum {
    BUDGET = 8 << 20,
    MIN_CHUNK = 4 << 10,
    MAX_CHUNK = 256 << 10,
    FAST_LEVEL = -1,
};

/* A stream's chunks are chained in the file, so that memory holds no index of them. */
struct chunk {
    uint64_t next, stored_size;
    char stored[];
};

struct stream {
    uint64_t chunk_count, first_chunk, last_chunk;
    char *tail;
    size_t tail_size;
};

struct spool {
    ARRAY(struct stream) streams;
    size_t chunk_size;
    struct chunk *chunk;
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    int file, error;
    uint64_t file_size;
};

static const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

struct spool *spool_open(size_t expected)
{
    struct spool *spool = NEW(struct spool);
    spool->chunk_size = MIN(MAX_CHUNK, MAX(MIN_CHUNK, BUDGET / MAX(expected, 1)));
    spool->file = -1;
    return spool;
}

static bool make_file(struct spool *spool)
{
    spool->chunk = memory_zeroed(1, sizeof(struct chunk) + ZSTD_compressBound(spool->chunk_size));
    spool->packer = ZSTD_createCCtx();
    spool->unpacker = ZSTD_createDCtx();
    char *beside = string_format("%s/", scratch_folder());
    char *name = temporary_file(beside, &spool->file);
    spool->error = !name ? errno : spool->packer && spool->unpacker ? 0 : ENOMEM;
    temporary_release(name);
    free(beside);
    return !spool->error;
}

static void store(struct spool *spool, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size && !spool->error;) {
        ssize_t written =
            pwrite(spool->file, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (errno != EINTR)
            spool->error = errno;
    }
}

static void spill_tail(struct spool *spool, struct stream *stream)
{
    if (spool->file < 0 && !make_file(spool))
        return;
    struct chunk *chunk = spool->chunk;
    chunk->stored_size =
        ZSTD_compressCCtx(spool->packer, chunk->stored, ZSTD_compressBound(spool->chunk_size),
                          stream->tail, spool->chunk_size, FAST_LEVEL);
    if (ZSTD_isError(chunk->stored_size)) {
        spool->error = ENOMEM;
        return;
    }
    uint64_t offset = spool->file_size;
    spool->file_size += sizeof *chunk + chunk->stored_size;
    store(spool, chunk, sizeof *chunk + chunk->stored_size, offset);
    if (stream->chunk_count++)
        store(spool, &offset, sizeof offset, stream->last_chunk + offsetof(struct chunk, next));
    else
        stream->first_chunk = offset;
    stream->last_chunk = offset;
    stream->tail_size = 0;
}

static struct stream *stream_of(struct spool *spool, size_t number)
{
    while (spool->streams.count <= number)
        ARRAY_PUSH(spool->streams, (struct stream){0});
    return &spool->streams.items[number];
}

void spool_write(struct spool *spool, size_t stream, const void *data, size_t size)
{
    struct stream *target = stream_of(spool, stream);
    if (!target->tail)
        target->tail = memory_resize(NULL, spool->chunk_size, 1);
    for (size_t done = 0; done < size && !spool->error;) {
        size_t part = MIN(size - done, spool->chunk_size - target->tail_size);
        memcpy(target->tail + target->tail_size, (const char *)data + done, part);
        target->tail_size += part;
        done += part;
        if (target->tail_size == spool->chunk_size)
            spill_tail(spool, target);
    }
}

bool spool_check(const struct spool *spool, struct failure *failure)
{
    return !spool->error || fail(failure, "cannot keep a scratch file in %s: %s; set TMPDIR",
                                 scratch_folder(), strerror(spool->error));
}

void spool_close(struct spool *spool)
{
    ARRAY_EACH (stream, spool->streams)
        free(stream->tail);
    ARRAY_FREE(spool->streams);
    if (spool->file >= 0)
        close(spool->file);
    ZSTD_freeCCtx(spool->packer);
    ZSTD_freeDCtx(spool->unpacker);
    free(spool->chunk);
    free(spool);
}

struct spool_reader spool_reader_open(struct spool *spool, size_t stream)
{
    return (struct spool_reader){
        .spool = spool, .stream = stream, .next_chunk = stream_of(spool, stream)->first_chunk};
}

static bool fetch(const struct spool *spool, void *data, size_t size, uint64_t offset)
{
    return pread(spool->file, data, size, (off_t)offset) == (ssize_t)size;
}

static bool load_chunk(struct spool_reader *reader)
{
    struct spool *spool = reader->spool;
    struct chunk *chunk = spool->chunk;
    if (!reader->buffer)
        reader->buffer = memory_resize(NULL, spool->chunk_size, 1);
    if (!fetch(spool, chunk, sizeof *chunk, reader->next_chunk) ||
        !fetch(spool, chunk->stored, chunk->stored_size, reader->next_chunk + sizeof *chunk) ||
        ZSTD_decompressDCtx(spool->unpacker, reader->buffer, spool->chunk_size, chunk->stored,
                            chunk->stored_size) != spool->chunk_size) {
        spool->error = EIO;
        return false;
    }
    reader->next_chunk = chunk->next;
    reader->at = reader->buffer;
    reader->left = spool->chunk_size;
    return true;
}

static bool refill(struct spool_reader *reader)
{
    const struct stream *stream = stream_of(reader->spool, reader->stream);
    if (reader->spool->error || reader->chunks_read > stream->chunk_count)
        return false;
    if (reader->chunks_read++ < stream->chunk_count)
        return load_chunk(reader);
    reader->at = stream->tail;
    reader->left = stream->tail_size;
    return reader->left > 0;
}

bool spool_read(struct spool_reader *reader, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (!reader->left && !refill(reader))
            return false;
        size_t part = MIN(size - done, reader->left);
        memcpy((char *)data + done, reader->at, part);
        reader->at += part;
        reader->left -= part;
        done += part;
    }
    return true;
}

void spool_reader_close(struct spool_reader *reader)
{
    free(reader->buffer);
    *reader = (struct spool_reader){0};
}

/* Streams of bytes that are written in any mix and read back one by one. What does not fit a fixed
 * budget of memory goes, compressed, to one nameless file in TMPDIR. */
#ifndef COMPARE_SPOOL_H
#define COMPARE_SPOOL_H

#include "base/failure.h"

#include <stddef.h>
#include <stdint.h>

struct spool;

/* Streams are numbered from 0, and exist once used. `expected` of them share the budget. */
struct spool *spool_open(size_t expected);
void spool_write(struct spool *spool, size_t stream, const void *data, size_t size);
/* Whether all went well so far. After a failure, writes do nothing and reads find nothing. */
bool spool_check(const struct spool *spool, struct failure *failure);
void spool_close(struct spool *spool);

struct spool_reader {
    struct spool *spool;
    size_t stream;
    uint64_t chunks_read, next_chunk;
    char *buffer;
    const char *at;
    size_t left;
};

/* From the start of a stream, which must not be written to any more. */
struct spool_reader spool_reader_open(struct spool *spool, size_t stream);
/* False at the end. */
bool spool_read(struct spool_reader *reader, void *data, size_t size);
void spool_reader_close(struct spool_reader *reader);

#endif

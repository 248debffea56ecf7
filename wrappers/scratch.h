/* Memory for a wrapper's own use. */
#ifndef WRAPPERS_SCRATCH_H
#define WRAPPERS_SCRATCH_H

#include "preload/tracer.h"

#include <errno.h>
#include <stdlib.h>

/* Zeroed, to be freed. Without memory it is NULL and recording stops, rather than go on wrong. */
static inline void *scratch_allocate(size_t count, size_t size)
{
    int saved_errno = errno;
    void *block = calloc(count ? count : 1, size);
    if (!block)
        writer_cut_short(tracer.writer, strerror(ENOMEM));
    errno = saved_errno;
    return block;
}

#endif

/* Gives each place that a thread calls MPI from a small id, and defines it in the thread's stream
 * the first time. */
#ifndef PRELOAD_SITES_H
#define PRELOAD_SITES_H

#include "preload/frames.h"
#include "preload/origin.h"
#include "recording/stream.h"

enum {
    SITE_CACHE_SLOTS = 1024,
};

struct cached_site {
    uintptr_t return_address;
    uint32_t site;
};

struct sites {
    struct table origins;     /* by return address */
    struct table frame_sizes; /* likewise */
    struct table stacks;      /* site ids, by the hash of their frames */
    struct table modules;     /* ids, by the address of their program headers */
    uint32_t site_count, module_count;
    /* Return addresses that are a whole site by themselves: all that the fast path looks at. */
    struct cached_site cache[SITE_CACHE_SLOTS];
};

ALWAYS_INLINE struct cached_site *sites_cached(struct sites *sites, uintptr_t return_address)
{
    return &sites->cache[return_address % SITE_CACHE_SLOTS];
}

enum origin sites_origin(struct sites *sites, uintptr_t return_address);
/* The site of the call in progress. */
uint32_t sites_find(struct sites *sites, struct stream *stream, struct caller caller);
/* Forgets all addresses, as when a library has gone and another may take its place. */
void sites_forget(struct sites *sites);

#endif

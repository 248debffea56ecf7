/* Thousands of ranks do not fit in the cache, and each event is of another. This fetches the state
 * of those whose turn is near. */
#ifndef TIMELINE_PREFETCH_H
#define TIMELINE_PREFETCH_H

#include "timeline/play.h"

enum {
    PREFETCH_MIN_RANKS = 128, /* fewer stay in the cache anyway */
};

/* Before each turn, while the agenda has at least that many. */
void prefetch_turns(const struct play *play);

#endif

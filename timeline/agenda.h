/* Who acts next: a binary heap of numbers by time, the lower number first at equal times. A zeroed
 * agenda is empty. */
#ifndef TIMELINE_AGENDA_H
#define TIMELINE_AGENDA_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct turn {
    int64_t time;
    uint32_t who;
};

struct agenda {
    ARRAY(struct turn) turns; /* the earliest is first */
};

static inline bool turn_precedes(struct turn one, struct turn other)
{
    return one.time - (one.who < other.who) < other.time;
}

static inline void agenda_add(struct agenda *agenda, struct turn turn)
{
    size_t at = agenda->turns.count;
    ARRAY_PUSH(agenda->turns, turn);
    struct turn *turns = agenda->turns.items;
    for (; at && turn_precedes(turn, turns[(at - 1) / 2]); at = (at - 1) / 2)
        turns[at] = turns[(at - 1) / 2];
    turns[at] = turn;
}

static inline void agenda_replace_first(struct agenda *agenda, struct turn turn)
{
    struct turn *turns = agenda->turns.items;
    size_t count = agenda->turns.count, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count)
            child += turn_precedes(turns[child + 1], turns[child]);
        if (!turn_precedes(turns[child], turn))
            break;
        turns[at] = turns[child];
    }
    turns[at] = turn;
}

static inline void agenda_drop_first(struct agenda *agenda)
{
    agenda_replace_first(agenda, agenda->turns.items[--agenda->turns.count]);
}

#endif

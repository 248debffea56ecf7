/* One rank in a play: its threads' records in order, an event at a time. */
#ifndef TIMELINE_PROCESS_H
#define TIMELINE_PROCESS_H

#include "timeline/play.h"

void process_open(struct play *play, int32_t rank);
/* Takes its next event, at play.now. False if it has no more, or must wait for a send. With the
 * last, it ends unless it lingers. */
bool process_step(struct process *process);
/* Leaves its open states, abandons what it has pending, and ends its threads. */
void process_end(struct process *process);
void process_free(struct process *process);

/* When its next event is. It must have one. */
static inline struct turn process_turn(const struct process *process)
{
    const struct strand *first = process->first;
    int64_t time = first->due > first->time ? first->due : first->time;
    return (struct turn){play_not_before_now(process->play, time), (uint32_t)process->rank};
}

#endif

/* Each thread's stack of open states, and the states that are not calls: computing, folds, and
 * those that marks stand for. All happens at play.now. */
#ifndef TIMELINE_STATES_H
#define TIMELINE_STATES_H

#include "timeline/play.h"

/* Pushes a state with no arguments. The sink hears of it at states_enter(). */
struct frame *states_push(struct strand *strand, enum state_kind kind, const char *name);
void states_enter(struct strand *strand);
void states_leave(struct strand *strand);

/* Between two records, a thread that is in no call or sleep computes. */
void states_begin_gap(struct strand *strand);
void states_end_gap(struct strand *strand);

void states_begin_fold(struct strand *strand, const struct fold *fold);
void states_mark(struct strand *strand, const struct mark *mark);
/* What a MARK_CPU says. */
struct placement states_placement(const struct mark *mark);

/* When a state will end whose end is recorded at `raw`, or -1 if the rank may be held back. */
int64_t states_foresee(const struct strand *strand, int64_t raw, bool may_receive);

#endif

/* Pairs sends with receives. Within a channel (communicator, sender, receiver, tag) the n-th send
 * meets the n-th receive, in the order the receives were posted. A receive claims its message when
 * it or a later one of its channel completes; either end may be seen first. */
#ifndef TIMELINE_MATCHING_H
#define TIMELINE_MATCHING_H

#include "timeline/tasks.h"

/* The innermost call starts a send: gives it a message id, unless it makes no message. */
void matching_number(struct process *process, struct task *task);
/* Sends that message, once the sink has seen the call. */
void matching_send(struct strand *strand, struct task *task);
/* A receive, or a matching probe, is posted. */
void matching_post(struct process *process, struct task *task);
/* A send or a receive turns out to have been cancelled, or to have failed. */
void matching_withdraw(struct process *process, struct task *task);

/* A call completes its receives in four steps, each taken for all of them before the next. First,
 * they have their real source and tag. */
void matching_resolve(struct process *process, struct task *task);
void matching_claim(struct process *process, struct task *task);
/* If the message is yet to be sent, returns true and puts the rank in play.woken once it is. */
bool matching_must_wait(struct process *process, struct task *task);
void matching_receive(struct strand *strand, struct task *task, struct clock_span span);

/* Nothing will complete the receive, though it may use up a message. */
void matching_give_up(struct process *process, struct task *task);
/* The rank that the process is held back for. */
int32_t matching_awaited_rank(const struct process *process);
/* Lets it go on without that message, which it cannot have received. */
void matching_stop_waiting(struct process *process);
/* At the end of a pass: all that is still on its way is unmatched. */
void matching_close(struct play *play);

#endif

/* The life of an activity, from the call that starts it to the one that completes it. */
#ifndef TIMELINE_TASKS_H
#define TIMELINE_TASKS_H

#include "timeline/play.h"

struct task {
    struct activity activity;
    struct member *on;
    struct ring pending; /* in process.pending, if `is_pending` */
    bool is_pending;
    bool owns_sizes;
    bool cancel_requested;
    int64_t raw_start;

    /* The rest is for sends and receives. */
    uint64_t ordinal;
    uint64_t context; /* messages match within one: a communicator, or a partitioned pair */
    bool unclaimed;   /* a receive that is yet to be given its message */
    /* The steps at which the call that posted it was entered and left. */
    uint64_t entered, posted;
    int64_t post_time;
    enum function_id post_function;
    uint32_t post_site;
    struct channel *channel; /* where it stands in line, if it does */
    struct ring in_line;
    struct envelope *envelope;
};

static inline struct task *task_at(const struct task_list *list, size_t index)
{
    return (struct task *)list->activities.items[index];
}

static inline struct activity_list task_list_show(const struct task_list *list)
{
    return (struct activity_list){(uint32_t)list->activities.count, list->activities.items};
}

/* What the innermost call of the strand is about to do in the given role; it has not started. */
struct task *task_describe(struct strand *strand, enum role role);
/* One start of a persistent request, by the innermost call. */
struct task *task_instantiate(struct strand *strand, struct task *model);
/* Numbers it and adds it to what the innermost call started. */
void task_start(struct strand *strand, struct task *task);
/* Takes the sizes from an outcome; the task keeps a copy of the lists if `lasting`. */
void task_measure(struct task *task, const struct outcome *outcome, bool lasting);
/* It outlives the call that started it. */
void task_suspend(struct process *process, struct task *task);
/* Takes in how it ended, and adds it to what the innermost call completes. `status` may be NULL. */
void task_conclude(struct strand *strand, struct task *task, const struct completion *status);
/* The call that completes it returns now. */
void task_finish(struct strand *strand, struct task *task);
/* Tells the sink that nothing completes it, and frees it. */
void task_abandon(struct process *process, struct task *task);
void task_free(struct process *process, struct task *task);

#endif

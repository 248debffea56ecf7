#include "timeline/matching.h"

#include "timeline/channels.h"

static bool is_whole(const struct play *play, int32_t rank)
{
    const struct recorded_rank *recorded = &play->trace->recording->ranks[rank];
    return recorded->ending != ENDING_MISSING && recorded->ending != ENDING_CUT_SHORT &&
           !recorded->damaged;
}

static void learn(struct play *play, struct bits *ordinals, uint64_t ordinal)
{
    play->findings->grew |= !bits_have(ordinals, ordinal);
    bits_add(ordinals, ordinal);
}

static void lose_send(struct play *play, struct envelope *envelope)
{
    const struct message *message = &envelope->message;
    learn(play, &play->findings->ranks[message->from].unmatched, envelope->send_ordinal);
    if (envelope->dropped || !is_whole(play, message->from) || !is_whole(play, message->to))
        play->tally.unseen++;
    else
        play->tally.unreceived++;
    envelope_free(play, envelope);
}

static void lose_receive(struct process *process, uint64_t ordinal)
{
    learn(process->play, &process->findings->unmatched, ordinal);
}

/* A message is left over where a lost wildcard receive could have taken one: then it did. Which
 * is seen first decides between such messages, so a watched survey leaves this to the next. */
static void explain_by_wildcard(struct play *play, const struct message *message, uint64_t context)
{
    struct process *receiver = &play->processes[message->to];
    ARRAY_EACH (lost, receiver->lost_wildcards) {
        if (lost->context != context ||
            (lost->source != RANK_ANY && lost->source != message->from) ||
            (lost->tag != TAG_ANY && lost->tag != message->tag))
            continue;
        if (!play->watched)
            ARRAY_PUSH(receiver->findings->resolutions,
                       (struct resolution){lost->ordinal, message->from, message->tag});
        play->tally.resolved = true;
        *lost = receiver->lost_wildcards.items[--receiver->lost_wildcards.count];
        return;
    }
}

/* Both ends are seen. */
static void deliver(struct play *play, struct envelope *envelope)
{
    const struct message *message = &envelope->message;
    uint64_t from = (uint64_t)message->from;
    struct turn send = {message->send_time, (uint32_t)message->from};
    struct turn receive = {message->receive_time, (uint32_t)message->to};
    if (play->pass == PASS_SURVEY &&
        (from == receive.who ? !message->receiver : turn_precedes(receive, send)))
        play->findings->early_receives = play->findings->grew = true;
    if (play->pass == PASS_SURVEY && play->trace->host_count > 1)
        clocks_see_message(play->clocks, play->processes[from].host, envelope->raw_send_time,
                           envelope->receive_span, envelope->received_bytes);
    if (envelope->unsized && !map_get(&play->findings->outcomes, from, envelope->send_step)) {
        struct outcome outcome = {.fields = FIELD_SENT, .sent = envelope->received_bytes};
        map_put(&play->findings->outcomes, from, envelope->send_step,
                memory_copy(&outcome, sizeof outcome));
        play->findings->grew = true;
    }
    envelope_free(play, envelope);
}

void matching_number(struct process *process, struct task *task)
{
    if (task->activity.peer >= 0 && !bits_have(&process->findings->withdrawn, task->ordinal))
        task->activity.message = ++process->play->tally.messages;
}

static void address(struct envelope *envelope, const struct strand *strand, const struct task *task)
{
    const struct activity *activity = &task->activity;
    struct message *message = &envelope->message;
    message->id = activity->message;
    message->from = strand->thread.rank;
    message->to = activity->peer;
    message->tag = activity->tag;
    message->communicator = activity->on->communicator;
    message->bytes = activity->sent;
    message->sender = &strand->thread;
    message->send_time = activity->start;
    message->send_function = task->post_function;
    message->send_site = activity->site;
    message->category = strand->thread.category;
    message->sent_in_pause = strand->process->paused;
    message->receiver = NULL;
    envelope->sent = true;
    envelope->shared = task->on->shared;
    envelope->shared->references++;
    envelope->send_ordinal = task->ordinal;
    envelope->send_step = task->entered;
    envelope->raw_send_time = task->raw_start;
    envelope->unsized = !strand->top->foreseen && task->post_function == activity->function;
}

/* The envelope that a receive has claimed for this send, or a new one; `queued` unless nothing
 * will take it. */
static struct envelope *envelope_for(struct process *process, const struct task *task, bool *queued)
{
    struct play *play = process->play;
    *queued = false;
    if (process->closed || bits_have(&process->findings->unmatched, task->ordinal))
        return envelope_make(play);
    int32_t to = task->activity.peer;
    struct channel *channel =
        channel_open(play, task->context, process->rank, to, task->activity.tag);
    struct envelope *envelope = channel_take(channel, false);
    *queued = envelope || !play->processes[to].closed;
    if (!envelope) {
        envelope = envelope_make(play);
        if (*queued)
            ring_insert(&channel->envelopes, NULL, &envelope->in_channel);
    }
    channel_tidy(play, channel);
    return envelope;
}

void matching_send(struct strand *strand, struct task *task)
{
    struct play *play = strand->process->play;
    bool queued = false;
    struct envelope *envelope = envelope_for(strand->process, task, &queued);
    address(envelope, strand, task);
    envelope->message.delivered = queued && !envelope->dropped;
    if (play->sink.send)
        play->sink.send(play->sink.context, &envelope->message);

    if (envelope->waiter) {
        envelope->waiter->awaited = NULL;
        ARRAY_PUSH(play->woken, envelope->waiter->rank);
    }
    if (!queued && !strand->process->closed)
        explain_by_wildcard(play, &envelope->message, task->context);
    if (!envelope->message.delivered) {
        lose_send(play, envelope);
    } else if (envelope->received) {
        deliver(play, envelope);
    }
}

static struct task *in_line(const struct ring *link)
{
    return RING_OWNER(link, struct task, in_line);
}

static void line_up(struct process *process, struct task *task, int32_t source, int32_t tag)
{
    struct channel *channel =
        channel_open(process->play, task->context, source, process->rank, tag);
    struct ring *later = channel->line;
    if (later && in_line(later)->ordinal < task->ordinal) {
        later = NULL;
        for (struct ring *link = channel->line->previous; in_line(link)->ordinal > task->ordinal;
             link = link->previous)
            later = link;
    }
    ring_insert(&channel->line, later, &task->in_line);
    task->channel = channel;
}

static const struct resolution *resolution_of(struct process *process, uint64_t ordinal)
{
    const struct rank_findings *findings = process->findings;
    for (; process->resolutions_passed < findings->sorted_resolutions;
         process->resolutions_passed++) {
        const struct resolution *next = &findings->resolutions.items[process->resolutions_passed];
        if (next->ordinal >= ordinal)
            return next->ordinal == ordinal ? next : NULL;
    }
    return NULL;
}

void matching_post(struct process *process, struct task *task)
{
    const struct activity *activity = &task->activity;
    const struct rank_findings *findings = process->findings;
    task->unclaimed = task->on && (activity->peer >= 0 || activity->peer == RANK_ANY) &&
                      !process->closed && !bits_have(&findings->withdrawn, task->ordinal) &&
                      !bits_have(&findings->unmatched, task->ordinal);
    if (!task->unclaimed)
        return;
    if (activity->peer != RANK_ANY && activity->tag != TAG_ANY) {
        line_up(process, task, activity->peer, activity->tag);
        return;
    }
    const struct resolution *resolution = resolution_of(process, task->ordinal);
    if (resolution)
        line_up(process, task, resolution->source, resolution->tag);
}

static void leave_line(struct process *process, struct task *task)
{
    if (task->channel) {
        ring_remove(&task->channel->line, &task->in_line);
        channel_tidy(process->play, task->channel);
    }
    task->channel = NULL;
    task->unclaimed = false;
}

static void drop_envelope(struct process *process, struct task *task)
{
    struct envelope *envelope = task->envelope;
    task->envelope = NULL;
    envelope->dropped = true;
    envelope->waiter = NULL;
    lose_receive(process, task->ordinal);
    if (envelope->sent)
        lose_send(process->play, envelope);
}

void matching_withdraw(struct process *process, struct task *task)
{
    bool is_send = task->activity.role == ROLE_SEND;
    bool took_part = is_send ? task->activity.message != 0 : task->envelope != NULL;
    if (took_part || task->unclaimed)
        bits_add(&process->findings->withdrawn, task->ordinal);
    process->play->tally.misled |= took_part;
    process->play->findings->grew |= took_part;
    if (task->envelope)
        drop_envelope(process, task);
    leave_line(process, task);
}

static uint64_t *latest_in(struct process *process, uint64_t context, int32_t source, int32_t tag)
{
    uint64_t bucket = channel_topic(context, tag) * 13 + (uint32_t)source;
    return &process->latest[bucket % OVERTAKING_BUCKETS];
}

void matching_resolve(struct process *process, struct task *task)
{
    const struct activity *activity = &task->activity;
    if (!task->unclaimed || task->channel || activity->peer < 0 || activity->tag == TAG_ANY)
        return;
    if (process->play->pass == PASS_SURVEY &&
        *latest_in(process, task->context, activity->peer, activity->tag) > task->ordinal) {
        ARRAY_PUSH(process->findings->resolutions,
                   (struct resolution){task->ordinal, activity->peer, activity->tag});
        process->play->tally.resolved = process->play->findings->grew = true;
    }
    line_up(process, task, activity->peer, activity->tag);
}

static void claim_next(struct process *process, struct channel *channel, struct task *task)
{
    struct play *play = process->play;
    ring_remove(&channel->line, &task->in_line);
    task->channel = NULL;
    task->unclaimed = false;
    task->envelope = channel_take(channel, true);
    if (!task->envelope && !play->processes[channel->from].closed) {
        task->envelope = envelope_make(play);
        task->envelope->message.from = channel->from;
        ring_insert(&channel->envelopes, NULL, &task->envelope->in_channel);
    }
    if (task->envelope)
        task->envelope->receive_ordinal = task->ordinal;
    else
        lose_receive(process, task->ordinal);
}

/* Receives that threads post at the same time have no order, so the first to complete goes first:
 * that one is sure to have been sent its message. */
static bool is_posted_before(const struct task *one, const struct task *other)
{
    return one->activity.thread == other->activity.thread || one->posted < other->entered;
}

void matching_claim(struct process *process, struct task *task)
{
    struct channel *channel = task->channel;
    if (!channel || process->closed)
        return;
    for (struct ring *link = channel->line; link != &task->in_line;) {
        struct task *earlier = in_line(link);
        link = link->next;
        if (is_posted_before(earlier, task))
            claim_next(process, channel, earlier);
    }
    claim_next(process, channel, task);
    uint64_t *latest = latest_in(process, channel->context, channel->from, channel->tag);
    *latest = *latest > task->ordinal ? *latest : task->ordinal;
    channel_tidy(process->play, channel);
}

/* A receive that was freed or truncated uses up its message, but draws no link. */
static bool is_seen_to_arrive(const struct activity *receive)
{
    return !receive->freed && !receive->failed;
}

bool matching_must_wait(struct process *process, struct task *task)
{
    struct play *play = process->play;
    if (!task->envelope || !is_seen_to_arrive(&task->activity) || play->pass == PASS_SURVEY)
        return false;
    if (task->envelope->sent) {
        /* In a pass that nobody watches, the sender may have run ahead. */
        play->now = play_not_before_now(play, task->envelope->message.send_time);
        return false;
    }
    process->awaited = task;
    task->envelope->waiter = process;
    return true;
}

int32_t matching_awaited_rank(const struct process *process)
{
    return process->awaited->envelope->message.from;
}

void matching_stop_waiting(struct process *process)
{
    drop_envelope(process, process->awaited);
    process->awaited = NULL;
    process->play->tally.misled = true;
}

void matching_receive(struct strand *strand, struct task *task, struct clock_span span)
{
    struct play *play = strand->process->play;
    struct envelope *envelope = task->envelope;
    struct activity *activity = &task->activity;
    if (!is_seen_to_arrive(activity))
        return;
    task->envelope = NULL;
    envelope->received = true;
    envelope->message.receive_time = play->now;
    envelope->receive_span = span;
    envelope->received_bytes = activity->received;
    if (!envelope->sent)
        return;

    struct message *message = &envelope->message;
    if (functions[activity->function].role == ROLE_SENDRECV && activity->request)
        activity->received = message->bytes;
    activity->message = message->id;
    message->receiver = &strand->thread;
    message->received_in_pause = strand->process->paused;
    message->post_time = task->post_time;

    message->post_function = task->post_function;
    message->post_site = task->post_site;
    if (play->sink.receive)
        play->sink.receive(play->sink.context, message);
    deliver(play, envelope);
}

void matching_give_up(struct process *process, struct task *task)
{
    const struct activity *activity = &task->activity;
    struct play *play = process->play;
    if (task->cancel_requested) {
        matching_withdraw(process, task);
        return;
    }
    if (task->envelope)
        drop_envelope(process, task);
    else if (task->unclaimed && !task->channel && activity->request && play->pass == PASS_SURVEY)
        ARRAY_PUSH(process->lost_wildcards, (struct lost_wildcard){activity->peer, activity->tag,
                                                                   task->context, task->ordinal});
    leave_line(process, task);
}

void matching_close(struct play *play)
{
    MAP_EACH (slot, &play->channels) {
        struct channel *channel = slot->value;

        for (struct envelope *envelope; (envelope = channel_take(channel, true));) {
            explain_by_wildcard(play, &envelope->message, channel->context);
            lose_send(play, envelope);
        }
        for (struct envelope *envelope; (envelope = channel_take(channel, false));)
            lose_receive(&play->processes[channel->to], envelope->receive_ordinal);
    }
    map_free(&play->channels, NULL);
}

/* The messages in flight, queued by communicator, sender, receiver and tag. */
#ifndef TIMELINE_CHANNELS_H
#define TIMELINE_CHANNELS_H

#include "timeline/play.h"

/* A message between the first sight of either end and the last. */
struct envelope {
    struct message message;
    struct ring in_channel;
    struct shared_communicator *shared; /* once sent */
    bool sent;
    bool received; /* before it was sent, which only a survey allows */
    bool dropped;  /* by the receive that claimed it */
    bool unsized;  /* the send has not returned */
    struct process *waiter;
    uint64_t send_ordinal, send_step, receive_ordinal, received_bytes;
    int64_t raw_send_time;
    struct clock_span receive_span;
};

/* It exists only while something is in it, since tags may count up for ever. */
struct channel {
    uint64_t context;
    int32_t from, to, tag;
    struct ring *envelopes; /* all sent and not claimed, or all claimed and not sent */
    struct ring *line;      /* receives that have claimed nothing yet, by ordinal */
};

static inline uint64_t channel_topic(uint64_t context, int32_t tag)
{
    return context + (uint32_t)tag;
}

static inline uint64_t channel_ends(int32_t from, int32_t to)
{
    return (uint64_t)from << 32 | (uint32_t)to;
}

static inline struct channel *channel_open(struct play *play, uint64_t context, int32_t from,
                                           int32_t to, int32_t tag)
{
    uint64_t topic = channel_topic(context, tag), ends = channel_ends(from, to);
    struct channel *channel = map_get(&play->channels, topic, ends);
    if (!channel) {
        channel = pool_take(&play->channel_pool, sizeof *channel);
        *channel = (struct channel){context, from, to, tag, NULL, NULL};
        map_put(&play->channels, topic, ends, channel);
    }
    return channel;
}

static inline void channel_tidy(struct play *play, struct channel *channel)
{
    if (channel->envelopes || channel->line)
        return;
    map_take(&play->channels, channel_topic(channel->context, channel->tag),
             channel_ends(channel->from, channel->to));
    pool_give(&play->channel_pool, channel);
}

/* The oldest envelope, if it comes from the other end. */
static inline struct envelope *channel_take(struct channel *channel, bool sent)
{
    if (!channel->envelopes)
        return NULL;
    struct envelope *envelope = RING_OWNER(channel->envelopes, struct envelope, in_channel);
    if (envelope->sent != sent)
        return NULL;
    ring_remove(&channel->envelopes, &envelope->in_channel);
    return envelope;
}

static inline struct envelope *envelope_make(struct play *play)
{
    struct envelope *envelope = pool_take(&play->envelope_pool, sizeof *envelope);
    envelope->sent = envelope->received = envelope->dropped = false;
    envelope->waiter = NULL;
    return envelope;
}

static inline void envelope_free(struct play *play, struct envelope *envelope)
{
    if (envelope->sent)
        communicator_release(envelope->shared);
    pool_give(&play->envelope_pool, envelope);
}

#endif

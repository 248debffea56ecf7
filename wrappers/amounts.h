/* How many bytes a call moves. Sizes are asked for only after MPI has accepted the call, and only
 * of arguments that it did not ignore, so the tracer never raises an error of its own. */
#ifndef WRAPPERS_AMOUNTS_H
#define WRAPPERS_AMOUNTS_H

#include "preload/thread.h"
#include "wrappers/queries.h"

/* The count and type of a buffer; either may be an array with an item for each peer. */
struct amount {
    MPI_Count count;
    MPI_Datatype type;
    const void *counts;
    size_t count_size;
    const MPI_Datatype *types;
};

enum {
    TYPE_SIZE_SLOTS = 256,
};

struct type_size {
    MPI_Datatype type;
    uint32_t size;
};

#pragma GCC visibility push(hidden)

/* Predefined types only: their handles are never reused. */
extern struct type_size type_sizes[TYPE_SIZE_SLOTS];

void type_sizes_learn(void);
uint64_t type_size_ask(MPI_Datatype type);
uint64_t amount_for_peer(const struct amount *amount, int peer);

#pragma GCC visibility pop

ALWAYS_INLINE struct type_size *type_size_slot(MPI_Datatype type)
{
    return &type_sizes[(uint32_t)HANDLE(type) * 0x9e3779b1U >> 24];
}

ALWAYS_INLINE uint64_t amount_bytes(struct amount amount)
{
    if (amount.count <= 0)
        return 0;
    const struct type_size *known = type_size_slot(amount.type);
    return (uint64_t)amount.count *
           (LIKELY(known->type == amount.type) ? known->size : type_size_ask(amount.type));
}

ALWAYS_INLINE void outcome_sends(struct outcome *outcome, uint64_t bytes)
{
    outcome->fields |= FIELD_SENT;
    outcome->sent = bytes;
}

ALWAYS_INLINE void outcome_receives(struct outcome *outcome, uint64_t bytes)
{
    outcome->fields |= FIELD_RECEIVED;
    outcome->received = bytes;
}

/* The observers of point-to-point, one-sided and file calls. */

ALWAYS_INLINE void sends(struct outcome *outcome, struct amount amount)
{
    outcome_sends(outcome, amount_bytes(amount));
}

ALWAYS_INLINE void receives(struct outcome *outcome, struct amount amount)
{
    outcome_receives(outcome, amount_bytes(amount));
}

ALWAYS_INLINE void sends_and_receives(struct outcome *outcome, struct amount sent,
                                      struct amount received)
{
    sends(outcome, sent);
    receives(outcome, received);
}

ALWAYS_INLINE void replaces(struct outcome *outcome, struct amount amount)
{
    sends_and_receives(outcome, amount, amount);
}

ALWAYS_INLINE void fetches(struct outcome *outcome, struct amount origin, struct amount result,
                           MPI_Op op)
{
    outcome_sends(outcome, op == MPI_NO_OP ? 0 : amount_bytes(origin));
    receives(outcome, result);
}

ALWAYS_INLINE void fetches_one(struct outcome *outcome, struct amount amount, MPI_Op op)
{
    fetches(outcome, amount, amount, op);
}

#endif

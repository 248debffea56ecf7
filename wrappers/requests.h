/* The observers of calls that make, start and complete requests. Handles are only logged here: the
 * timeline pairs them up. */
#ifndef WRAPPERS_REQUESTS_H
#define WRAPPERS_REQUESTS_H

#include "wrappers/statuses.h"

enum {
    REQUEST_WORDS = sizeof(MPI_Request) / 4,
    COMPLETIONS_AT_ONCE = 64,
};

ALWAYS_INLINE uint32_t request_place(const MPI_Request *request)
{
    return (uint32_t)((uintptr_t)request / sizeof(MPI_Request));
}

ALWAYS_INLINE size_t request_words(const MPI_Request *requests, int count)
{
    return requests && count > 0 ? (size_t)count * REQUEST_WORDS : 0;
}

ALWAYS_INLINE bool requests_any_live(const MPI_Request *requests, int count)
{
    for (int at = 0; requests && at < count; at++)
        if (requests[at] != MPI_REQUEST_NULL)
            return true;
    return false;
}

ALWAYS_INLINE void outcome_request(struct outcome *outcome, const MPI_Request *request)
{
    outcome->fields |= FIELD_REQUEST | FIELD_PLACE;
    outcome->request = HANDLE(*request);
    outcome->place = request_place(request);
}

ALWAYS_INLINE void starts(struct stream *stream, const MPI_Request *requests, int count)
{
    stream_put_list(stream, LIST_REQUESTS, requests, request_words(requests, count));
}

/* What a Wait or Test call says it finished: `count` statuses, which belong to the requests at
 * `indices`, or to the first ones if that is NULL. */
struct finished {
    int count;
    const int *indices;
    const MPI_Status *statuses;
};

/* MPI has checked these pointers unless it returned an error of usage. */

ALWAYS_INLINE struct finished completes_all(int length, const int *flag, const MPI_Status *statuses)
{
    return (struct finished){!flag || *flag ? length : 0, NULL, statuses};
}

ALWAYS_INLINE struct finished completes_any(int length, const int *index, const int *flag,
                                            const MPI_Status *status)
{
    bool found = (!flag || *flag) && index && *index >= 0 && *index < length;
    return (struct finished){found, index, status};
}

ALWAYS_INLINE struct finished completes_some(int length, const int *count, const int *indices,
                                             const MPI_Status *statuses)
{
    return (struct finished){count && *count <= length ? *count : 0, indices, statuses};
}

ALWAYS_INLINE struct completion finished_item(struct finished finished, int at)
{
    struct completion completion = status_read(&finished.statuses[at]);
    completion.index = (uint32_t)(finished.indices ? finished.indices[at] : at);
    return completion;
}

ALWAYS_INLINE void finished_put(struct stream *stream, struct finished finished)
{
    if (finished.statuses == MPI_STATUSES_IGNORE)
        return;
    uint32_t next_index = 0;
    for (int first = 0; first < finished.count; first += COMPLETIONS_AT_ONCE) {
        int left = finished.count - first;
        uint32_t count = left < COMPLETIONS_AT_ONCE ? (uint32_t)left : COMPLETIONS_AT_ONCE;
        uint32_t words = count * WORDS_OF(struct stored_completion);
        stream_reserve(stream, words);
        struct stored_completion *stored = stream_open_list(stream, LIST_COMPLETIONS, words);
        for (int at = first; at < first + (int)count; at++) {
            struct completion completion = finished_item(finished, at);
            *stored++ = completion_store(&completion, &next_index);
        }
    }
}

#pragma GCC visibility push(hidden)

/* Whether a call that returned this error looked at its requests at all. */
bool error_finishes_requests(int error);
/* Lists those of `finished` that the error did not leave pending. */
void finished_put_failed(struct stream *stream, struct finished finished, int error);

#pragma GCC visibility pop

#endif

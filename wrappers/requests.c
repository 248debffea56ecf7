#include "wrappers/requests.h"

bool error_finishes_requests(int error)
{
    int class = error_class(error);
    return class != MPI_ERR_ARG && class != MPI_ERR_REQUEST && class != MPI_ERR_COUNT;
}

void finished_put_failed(struct stream *stream, struct finished finished, int error)
{
    if (finished.statuses == MPI_STATUSES_IGNORE || !finished.statuses)
        return;
    bool each_has_its_own = error_class(error) == MPI_ERR_IN_STATUS;
    for (int at = 0; at < finished.count; at++) {
        int own = each_has_its_own ? finished.statuses[at].MPI_ERROR : error;
        if (own == MPI_ERR_PENDING)
            continue;
        struct completion status = status_read(&finished.statuses[at]);
        status.flags |= own == MPI_SUCCESS ? 0 : COMPLETION_FAILED;
        struct stored_completion stored = {(uint32_t)(finished.indices ? finished.indices[at] : at),
                                           status_store(&status)};
        stream_put_list(stream, LIST_COMPLETIONS, &stored, WORDS_OF(stored));
    }
}

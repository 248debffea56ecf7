/* Random MPI programs, run on a naive model of MPI in which no send is buffered. */
#ifndef TEST_SUPPORT_TOY_JOB_H
#define TEST_SUPPORT_TOY_JOB_H

#include "test/support/synthetic.h"

enum {
    TOY_RANKS = 4,
};

struct toy_spec {
    unsigned program_seed;
    unsigned timing_seed; /* decides who runs when, and the fruitless polls */
    bool faulty;          /* some calls are swapped or have a wrong tag, so that it may hang */
    bool wildcards, waitany;
};

struct toy_job;

/* Runs until no rank can move. */
struct toy_job *toy_job_run(struct toy_spec spec);
bool toy_job_is_stuck(const struct toy_job *job, int32_t rank);
size_t toy_job_length(const struct toy_job *job, int32_t rank);
/* Writes the first `lengths[rank]` records of each rank, or all for NULL. */
void toy_job_write(const struct toy_job *job, const char *recording, const size_t *lengths);
void toy_job_free(struct toy_job *job);

#endif

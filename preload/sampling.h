/* RANKLINE_SAMPLE_LOCAL and _GLOBAL: times a block until its mean is known, then has it skipped. */
#ifndef PRELOAD_SAMPLING_H
#define PRELOAD_SAMPLING_H

#include "preload/backend.h"

void sampling_visit_in(struct rankline_visit *visit);
void sampling_visit_out(struct rankline_visit *visit);
/* Removes the file that the ranks of this host pooled their samples in. */
void sampling_end(void);

#endif

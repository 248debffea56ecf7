/* Writes the same Paje file as paje/writer.h, with a crew and MPI-IO. */
#ifndef PAJE_PARALLEL_H
#define PAJE_PARALLEL_H

#include "team/crew.h"
#include "timeline/view.h"

/* For the crew's first process. The trace may be provisional. */
bool paje_write_parallel(struct crew *crew, struct trace *trace, const struct view *view,
                         const char *path, struct failure *failure);

#endif

/* Writes the same file as paje_write(), with all the processes of a team. Each reads the whole
 * trace, and formats and writes every n-th chunk of the file. */
#ifndef PAJE_PARALLEL_H
#define PAJE_PARALLEL_H

#include "timeline/view.h"

/* Every process calls it, and all get the same verdict. It joins the team if the caller has not;
 * the caller leaves it. The trace may be provisional, which saves a pass. */
bool paje_write_parallel(struct trace *trace, const struct view *view, const char *path,
                         struct failure *failure);

#endif

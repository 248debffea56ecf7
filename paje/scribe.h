/* Turns the events of a trace into the lines of a Paje file. */
#ifndef PAJE_SCRIBE_H
#define PAJE_SCRIBE_H

#include "paje/lines.h"
#include "timeline/view.h"

bool scribe_play(struct trace *trace, const struct view *view, struct chunk_output output,
                 struct failure *failure);

#endif

/* Turns the events of a trace into the lines of a Paje file, a chunk at a time. */
#ifndef PAJE_SCRIBE_H
#define PAJE_SCRIBE_H

#include "timeline/view.h"

/* Takes the next chunk of the file. */
typedef void scribe_output(void *context, const char *text, size_t length);

bool scribe_play(struct trace *trace, const struct view *view, scribe_output *output, void *context,
                 struct failure *failure);

#endif

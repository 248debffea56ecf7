/* Turns the events of a trace into the lines of a Paje file. The file is cut into chunks by the
 * number of events, so a scribe can tell where they begin without making their text. */
#ifndef PAJE_SCRIBE_H
#define PAJE_SCRIBE_H

#include "timeline/view.h"

struct chunk {
    const char *text;
    size_t length;
    bool is_last; /* of the file */
};

/* The chunks to make: that numbered `first`, and every `stride`-th after it. */
struct share {
    unsigned first, stride;
    void (*output)(void *context, struct chunk chunk);
    void *context;
};

bool scribe_play(struct trace *trace, const struct view *view, const struct share *share,
                 struct failure *failure);

#endif

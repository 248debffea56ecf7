/* Tells the user what a recording lacks. */
#ifndef TIMELINE_NOTES_H
#define TIMELINE_NOTES_H

#include "timeline/play.h"

/* Sets trace.complete, and adds the notes on ranks and messages. */
void notes_write(struct trace *trace, const struct tally *tally);
/* Copies the reader's notes, to which each play may add. */
void notes_adopt(struct trace *trace);

#endif

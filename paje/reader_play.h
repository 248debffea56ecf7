/* Merges the threads of a Paje file into one stream in time order. A call that receives a message
 * before it is sent, by the file's clocks, is held back until then. */
#ifndef PAJE_READER_PLAY_H
#define PAJE_READER_PLAY_H

#include "paje/reader_contents.h"

/* Plays to nobody, to correct the trace's totals and to leave out links that no order of events
 * can satisfy. If the contents are `doubtful`, it must come before contents_play(). */
void contents_rehearse(struct contents *contents);
void contents_play(struct contents *contents, const struct sink *sink);

#endif

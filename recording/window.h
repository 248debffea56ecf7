/* A cursor's view of the block that it is in. With few threads it holds the whole block. With
 * thousands it holds a slice, and unpacks the block again for the next: time is traded for a
 * fixed amount of memory. */
#ifndef RECORDING_WINDOW_H
#define RECORDING_WINDOW_H

#include "recording/reader_state.h"

struct window {
    const uint32_t *word, *words_end;
    const uint8_t *tick, *ticks_end;
    uint32_t words_beyond, ticks_beyond; /* in the block, past the ends */

    struct reader *reader;
    const struct rank_files *files;
    const struct stored_block *block;
    ARRAY(uint32_t) words;
    ARRAY(uint8_t) ticks;
};

/* These return what is wrong with the block, or NULL. */
const char *window_enter(struct window *window, const struct stored_block *block);
/* Moves on so that `words` words and a whole tick are in view, if the block has them. */
const char *window_slide(struct window *window, uint32_t words);

/* Passes over the rest of the block. */
void window_leave(struct window *window);
void window_free(struct window *window);

#endif

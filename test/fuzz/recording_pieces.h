/* The input of the recording fuzzer: pieces of a recording's files, with no compression and no
 * checksums, so that a changed byte reaches the decoder and the timeline. */
#ifndef TEST_FUZZ_RECORDING_PIECES_H
#define TEST_FUZZ_RECORDING_PIECES_H

#include <stdint.h>

enum {
    PIECE_PROCESSES = 4,
};

enum piece_kind {
    PIECE_BLOCK,  /* a block header and its plain payload; events are words, then steps */
    PIECE_EVENTS, /* bytes for the .events file, as they are */
    PIECE_OPEN,   /* bytes for the .open file, as they are */
    PIECE_KINDS,
};

/* Followed by `size` bytes. */
struct piece {
    uint8_t process, kind;
    uint16_t size;
};

#endif

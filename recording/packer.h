/* Compresses the two columns of a block of events. */
#ifndef RECORDING_PACKER_H
#define RECORDING_PACKER_H

#include "recording/format.h"

struct packer;

/* NULL if memory is short. */
struct packer *packer_open(void);
void packer_close(struct packer *packer);

/* Compresses `header->word_count` words and `header->tick_bytes` ticks, and sets the header's
 * stored sizes. The payload lasts until the next call; NULL if memory is short. */
const void *packer_pack(struct packer *packer, struct block_header *header, const uint32_t *words,
                        const uint8_t *ticks);

#endif

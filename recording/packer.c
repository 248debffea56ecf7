#include "recording/packer.h"

#include <stdlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter; any zstd reads the frames */
#include <zstd.h>

enum {
    PAYLOAD_CAPACITY =
        ZSTD_COMPRESSBOUND(MAX_BLOCK_WORDS * 4) + ZSTD_COMPRESSBOUND(MAX_BLOCK_TICK_BYTES),
};

struct packer {
    ZSTD_CCtx *words, *ticks;
    char payload[PAYLOAD_CAPACITY];
};

/* Ticks are noise from a narrow range: entropy coding pays, and a search for matches does not. */
static void prefer_entropy_coding(ZSTD_CCtx *context)
{
    enum {
        ALWAYS_HUFFMAN = 1
    };
    if (!ZSTD_isError(
            ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, ALWAYS_HUFFMAN)))
        ZSTD_CCtx_setParameter(context, ZSTD_c_targetLength, MAX_BLOCK_TICK_BYTES);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 6);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
}

struct packer *packer_open(void)
{
    struct packer *packer = malloc(sizeof *packer);
    if (!packer)
        return NULL;
    packer->words = ZSTD_createCCtx();
    packer->ticks = ZSTD_createCCtx();
    if (!packer->words || !packer->ticks) {
        packer_close(packer);
        return NULL;
    }
    ZSTD_CCtx_setParameter(packer->words, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(packer->ticks, ZSTD_c_compressionLevel, 1);
    prefer_entropy_coding(packer->ticks);
    return packer;
}

void packer_close(struct packer *packer)
{
    if (!packer)
        return;
    ZSTD_freeCCtx(packer->words);
    ZSTD_freeCCtx(packer->ticks);
    free(packer);
}

const void *packer_pack(struct packer *packer, struct block_header *header, const uint32_t *words,
                        const uint8_t *ticks)
{
    size_t word_bytes = ZSTD_compress2(packer->words, packer->payload, PAYLOAD_CAPACITY, words,
                                       (size_t)header->word_count * 4);
    if (ZSTD_isError(word_bytes))
        return NULL;
    size_t tick_bytes = ZSTD_compress2(packer->ticks, packer->payload + word_bytes,
                                       PAYLOAD_CAPACITY - word_bytes, ticks, header->tick_bytes);
    if (ZSTD_isError(tick_bytes))
        return NULL;
    header->stored_word_bytes = (uint32_t)word_bytes;
    header->stored_bytes = (uint32_t)(word_bytes + tick_bytes);
    return packer->payload;
}

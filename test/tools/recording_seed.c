/* recording_seed FILE...: writes an input for test/fuzz/recording.c to stdout. The files are those
 * of a small, sound recording: each rank's .events, followed by its .open if it has one. */
#include "recording/folder.h"
#include "recording/format.h"
#include "test/fuzz/recording_pieces.h"

#include <err.h>
#include <stdio.h>
#include <zstd.h>

static uint32_t stored[MAX_STORED_BYTES / 4];
static char plain[UINT16_MAX];

static void put_piece(int process, enum piece_kind kind, const void *head, size_t head_size,
                      const void *body, size_t body_size)
{
    if (head_size + body_size > UINT16_MAX)
        errx(1, "a block is too large for a seed");
    struct piece piece = {(uint8_t)process, (uint8_t)kind, (uint16_t)(head_size + body_size)};
    fwrite(&piece, sizeof piece, 1, stdout);
    fwrite(head, 1, head_size, stdout);
    fwrite(body, 1, body_size, stdout);
}

static void put_events(int process, FILE *file)
{
    struct block_header header;
    while (fread(&header, sizeof header, 1, file) && fread(stored, header.stored_bytes, 1, file)) {
        if (header.type == BLOCK_EVENTS)
            put_piece(process, PIECE_BLOCK, &header, sizeof header, plain,
                      ZSTD_decompress(plain, sizeof plain, stored, header.stored_bytes));
        else
            put_piece(process, PIECE_BLOCK, &header, sizeof header, stored, header.stored_bytes);
    }
}

/* Keeps the first slot, shrunk to what it holds. */
static void put_open(int process, FILE *file)
{
    struct open_header header;
    if (!fread(&header, sizeof header, 1, file) || fseek(file, header.first_slot, SEEK_SET) != 0 ||
        !fread(stored, header.slot_bytes, 1, file))
        errx(1, "an open file is truncated");
    const struct open_block *block = (const void *)stored;
    uint32_t *words = stored + WORDS_OF(*block);
    uint32_t count = block->committed_bytes / 4;
    memmove(words + count, words + header.slot_words, count);
    header.first_slot = sizeof header;
    header.slot_words = count;
    header.slot_bytes = (uint32_t)sizeof *block + count * 5;
    put_piece(process, PIECE_OPEN, &header, sizeof header, stored, header.slot_bytes);
}

int main(int argc, char **argv)
{
    for (int at = 1, process = -1; at < argc; at++) {
        FILE *file = fopen(argv[at], "r");
        if (!file)
            err(1, "%s", argv[at]);
        if (strcmp(strrchr(argv[at], '.'), FOLDER_OPEN_SUFFIX) == 0)
            put_open(process, file);
        else
            put_events(++process, file);
        fclose(file);
    }
    return 0;
}

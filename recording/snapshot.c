#include "recording/snapshot.h"

#include "recording/folder.h"
#include "recording/reader_state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_READ_ATTEMPTS = 8,
};

struct snapshot {
    struct rank_files *files;
    struct packer *packer;
    int descriptor;
    struct open_header header;
    uint32_t *words; /* a slot's words, then its ticks */
};

static void snapshot_keep(struct snapshot *snapshot, const struct open_block *block)
{
    uint32_t capacity = snapshot->header.slot_words;
    struct stored_block stored = {.header = {.type = BLOCK_EVENTS,
                                             .thread = block->thread,
                                             .sequence = block->sequence,
                                             .word_count = block->committed_bytes / 4}};
    stored.header.tick_bytes =
        open_block_tick_bytes(snapshot->words, stored.header.word_count, capacity);
    const void *payload = packer_pack(snapshot->packer, &stored.header, snapshot->words,
                                      (const uint8_t *)(snapshot->words + capacity));
    if (payload) {
        stored.snapshot = memory_copy(payload, stored.header.stored_bytes);
        ARRAY_PUSH(snapshot->files->blocks, stored);
    }
}

/* Returns what is wrong with the slot, or NULL. */
static const char *snapshot_slot(struct snapshot *snapshot, uint64_t offset)
{
    size_t capacity = snapshot->header.slot_words;
    uint64_t words_at = offset + sizeof(struct open_block);
    /* A rank that turns its block faster than we read has stored all that we could have seen. */
    for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
        struct open_block before;
        struct open_block after;
        if (!read_at(snapshot->descriptor, &before, sizeof before, offset))
            return "it is truncated";
        if (before.committed_bytes > capacity * 4)
            return "a block is longer than its slot";
        if (!before.committed_bytes)
            return NULL;
        if (!read_at(snapshot->descriptor, snapshot->words, before.committed_bytes, words_at) ||
            !read_at(snapshot->descriptor, snapshot->words + capacity, capacity,
                     words_at + capacity * 4) ||
            !read_at(snapshot->descriptor, &after, sizeof after, offset))
            return "it is truncated";
        if (before.thread == after.thread && before.sequence == after.sequence) {
            snapshot_keep(snapshot, &before);
            break;
        }
    }
    return NULL;
}

static const char *snapshot_slots(struct snapshot *snapshot)
{
    struct open_header *header = &snapshot->header;
    struct stat status;
    if (fstat(snapshot->descriptor, &status) != 0 ||
        !read_at(snapshot->descriptor, header, sizeof *header, 0))
        return "it is truncated";
    if (header->magic != OPEN_MAGIC || header->version != FORMAT_VERSION ||
        header->slot_words > MAX_BLOCK_WORDS || header->first_slot < sizeof *header ||
        header->slot_bytes < sizeof(struct open_block) + (size_t)header->slot_words * 5) {
        header->cut_short = 0;
        return "its header is corrupt";
    }

    const char *fault = NULL;
    snapshot->words = memory_resize(NULL, header->slot_words, 5);
    uint64_t offset = header->first_slot;
    do {
        const char *slot_fault = snapshot_slot(snapshot, offset);
        fault = fault ? fault : slot_fault;
        offset += header->slot_bytes;
    } while (offset < (uint64_t)status.st_size);
    free(snapshot->words);
    return fault;
}

bool snapshot_take(struct recording *recording, struct rank_files *files, struct packer *packer)
{
    int stem = (int)(strlen(files->path) - strlen(FOLDER_EVENTS_SUFFIX));
    char *path = string_format("%.*s" FOLDER_OPEN_SUFFIX, stem, files->path);
    struct snapshot snapshot = {.files = files,
                                .packer = packer,
                                .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    int error = snapshot.descriptor < 0 ? errno : 0;
    struct stat status;
    bool exists = !error || lstat(path, &status) == 0;

    const char *fault = NULL;
    if (!error) {
        fault = snapshot_slots(&snapshot);
        close(snapshot.descriptor);
    } else if (exists) {
        fault = error == ENOENT ? "it is on the local disk of another host (see `rankline gather`)"
                                : strerror(error);
    }
    if (fault) {
        recording_note(recording, "the last calls in %s cannot be read: %s", path, fault);
        files->damaged = true;
    }
    if (snapshot.header.cut_short) {
        files->ending = ENDING_CUT_SHORT;
        recording_note(recording, "%s was cut short: %.*s", recording->path,
                       (int)sizeof snapshot.header.cause, snapshot.header.cause);
    }
    free(path);
    return exists;
}

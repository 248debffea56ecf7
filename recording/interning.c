#include "recording/interning.h"

struct interned_module {
    struct recorded_module module;
    uint8_t build_id[];
};

struct interned_site {
    struct recorded_site site;
    uint32_t id;
    struct recorded_frame frames[];
};

/* Two independent hashes stand for the contents. */
static void *intern(struct map *map, uint64_t seed, const void *contents, size_t size,
                    size_t object_size)
{
    return map_ensure(map, hash_bytes(seed, contents, size), hash_bytes(~seed, contents, size),
                      object_size);
}

const char *intern_text(struct reader *reader, const char *text, size_t size)
{
    size_t length = strnlen(text, size);
    return memcpy(intern(&reader->texts, 0, text, length, length + 1), text, length);
}

const struct recorded_module *intern_module(struct reader *reader, const char *path,
                                            const uint8_t *build_id, uint32_t build_id_size)
{
    struct interned_module *interned = intern(&reader->modules, hash_text(0, path), build_id,
                                              build_id_size, sizeof *interned + build_id_size);
    if (build_id_size)
        memcpy(interned->build_id, build_id, build_id_size);
    interned->module = (struct recorded_module){path, build_id_size, interned->build_id};
    return &interned->module;
}

uint32_t intern_site(struct reader *reader, const struct recorded_frame *frames, uint32_t depth)
{
    size_t size = depth * sizeof *frames;
    struct interned_site *interned =
        intern(&reader->site_ids, 0, frames, size, sizeof *interned + size);
    if (!interned->id) {
        memcpy(interned->frames, frames, size);
        interned->site = (struct recorded_site){depth, interned->frames};
        ARRAY_PUSH(reader->sites, &interned->site);
        interned->id = (uint32_t)reader->sites.count;
    }
    return interned->id;
}

const struct recorded_site *recording_site(const struct recording *recording, uint32_t site)
{
    const struct reader *reader = reader_of(recording);
    return site && site <= reader->sites.count ? reader->sites.items[site - 1] : NULL;
}

void interning_free(struct reader *reader)
{
    map_free(&reader->texts, free);
    map_free(&reader->modules, free);
    map_free(&reader->site_ids, free);
    ARRAY_FREE(reader->sites);
}

/* Reads the ELF structures of an object that is loaded in this process. */
#ifndef PRELOAD_IMAGE_H
#define PRELOAD_IMAGE_H

#include <link.h>
#include <stdbool.h>

struct image {
    const char *name; /* "" for the executable */
    uintptr_t base;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

struct relocations {
    const Elf64_Rela *first, *end;
};

/* Calls `visit` for each object until it returns true; returns whether it did. */
bool image_each(bool (*visit)(const struct image *image, void *context), void *context);
bool image_find(uintptr_t address, struct image *image);

/* The segment of that type which holds the address, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type, uintptr_t address);
/* The table that a tag of the dynamic section points to, or NULL. */
const void *image_table(const struct image *image, int64_t tag);
const char *image_soname(const struct image *image);
const void *image_build_id(const struct image *image, uint32_t *size);

/* Those for data that may name a symbol, and those for calls. */
struct relocations image_data_relocations(const struct image *image);
struct relocations image_call_relocations(const struct image *image);
bool image_imports(const struct image *image, const char *name);

#endif

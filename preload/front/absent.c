#include "preload/front/absent.h"

#include "preload/front/library.h"
#include "preload/image.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_WEAK_REFERENCES = 256,
};

struct weak_reference {
    struct image image;
    uintptr_t *address;
    const char *name;
};

struct weak_search {
    struct image own;
    size_t count;
    struct weak_reference found[MAX_WEAK_REFERENCES];
};

static bool is_mpi_name(const char *name)
{
    return strncmp(name + (*name == 'P'), "MPI_", 4) == 0;
}

static int protection_of(const struct image *image, uintptr_t page, uintptr_t address)
{
    const Elf64_Phdr *segment = image_segment(image, PT_LOAD, address);
    /* The loader seals only the pages that this segment covers to their end. */
    bool sealed = image_segment(image, PT_GNU_RELRO, page + (uintptr_t)getpagesize() - 1);
    return PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
           (segment->p_flags & PF_W && !sealed ? PROT_WRITE : 0);
}

static void clear_word(const struct image *image, uintptr_t *word)
{
    size_t size = (size_t)getpagesize();
    uintptr_t page = (uintptr_t)word / size * size;
    int protection = protection_of(image, page, (uintptr_t)word);
    if (mprotect((void *)page, size, protection | PROT_WRITE) == 0) {
        *word = 0;
        mprotect((void *)page, size, protection);
    }
}

static bool collect_weak_references(const struct image *image, void *context)
{
    struct weak_search *search = context;
    const Elf64_Sym *symbols = image_table(image, DT_SYMTAB);
    const char *names = image_table(image, DT_STRTAB);
    struct relocations table = image_data_relocations(image);
    for (const Elf64_Rela *each = table.first; each < table.end; each++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(each->r_info)];
        uintptr_t *address = (uintptr_t *)(image->base + each->r_offset);
        if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
            is_mpi_name(names + symbol->st_name) && search->count < MAX_WEAK_REFERENCES &&
            image_segment(&search->own, PT_LOAD, *address))
            search->found[search->count++] =
                (struct weak_reference){*image, address, names + symbol->st_name};
    }
    return false;
}

/* The loader passes over a symbol whose value is 0. */
static void withdraw_exports(const struct image *own)
{
    const uint32_t *hash_table = image_table(own, DT_HASH);
    Elf64_Sym *symbols = (Elf64_Sym *)image_table(own, DT_SYMTAB);
    const char *names = image_table(own, DT_STRTAB);
    for (uint32_t at = 0; hash_table && at < hash_table[1]; at++) {
        const char *name = names + symbols[at].st_name;
        if (symbols[at].st_value && is_mpi_name(name) && !library_find(name))
            clear_word(own, &symbols[at].st_value);
    }
}

void absent_conceal(void)
{
    static struct weak_search search;
    search.count = 0;
    if (!image_find((uintptr_t)absent_conceal, &search.own))
        return;
    image_each(collect_weak_references, &search);
    for (size_t at = 0; at < search.count; at++)
        if (!library_find(search.found[at].name))
            clear_word(&search.found[at].image, search.found[at].address);
    if (library_find(LIBRARY_PROBE))
        withdraw_exports(&search.own);
}

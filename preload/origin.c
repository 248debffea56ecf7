#include "preload/origin.h"

#include "preload/image.h"

#include <dlfcn.h>
#include <string.h>

#define PREFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})

static uintptr_t front_address, mpi_address;

void origin_start(const void *front, const void *mpi)
{
    front_address = (uintptr_t)front;
    mpi_address = (uintptr_t)mpi;
}

static bool is_named(const struct image *image, const char *const *prefixes)
{
    const char *slash = strrchr(image->name, '/');
    const char *name = slash ? slash + 1 : image->name;
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static bool is_in_wrapper(uintptr_t return_address)
{
    Dl_info info;
    return dladdr((void *)(return_address - 1), &info) && info.dli_sname &&
           function_named(info.dli_sname) != FN_NONE;
}

enum origin origin_of(uintptr_t return_address)
{
    struct image image;
    if (!image_find(return_address, &image) || !*image.name)
        return ORIGIN_PROGRAM;
    if (image_segment(&image, PT_LOAD, front_address) ||
        image_segment(&image, PT_LOAD, (uintptr_t)origin_of))
        return ORIGIN_TRACER;
    if (image_segment(&image, PT_LOAD, mpi_address) ||
        is_named(&image, PREFIXES("mca_", "libmca_common_", "libopen-pal", "libopen-rte")))
        return ORIGIN_MPI;
    if (is_named(&image, PREFIXES("libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpifort",
                                  "libmpicxx", "libmpichfort", "libmpichcxx", "libfmpich")) ||
        is_in_wrapper(return_address))
        return ORIGIN_BINDING;
    return ORIGIN_PROGRAM;
}

bool origin_imports(uintptr_t return_address, enum function_id function)
{
    struct image image;
    return image_find(return_address, &image) && image_imports(&image, functions[function].name);
}

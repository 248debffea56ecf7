/* Reads the short files of /proc and /sys without stdio. */
#ifndef PRELOAD_SMALL_FILE_H
#define PRELOAD_SMALL_FILE_H

#include <fcntl.h>
#include <unistd.h>

/* Returns the length, 0 if the file cannot be read. The text is terminated. */
static inline size_t small_file_read(const char *path, char *text, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    size_t length = got > 0 ? (size_t)got : 0;
    text[length] = '\0';
    return length;
}

#endif

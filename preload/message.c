#include "preload/message.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where stderr is a file at its size limit, a write would kill the program. */
static int stderr_takes(size_t length)
{
    struct rlimit limit;
    struct stat status;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || fstat(STDERR_FILENO, &status) != 0 ||
           !S_ISREG(status.st_mode) || (rlim_t)status.st_size + length <= limit.rlim_cur;
}

void message_vprint(const char *format, va_list arguments)
{
    int saved_errno = errno;
    char line[2048] = "rankline: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    for (length = 0; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';
    if (stderr_takes(length))
        while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
            continue;
    errno = saved_errno;
}

void message_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_vprint(format, arguments);
    va_end(arguments);
}

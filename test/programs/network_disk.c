/* Preloaded, it makes every file system look like NFS. Built with -DNO_LOCKS, it has no locks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <sys/vfs.h>

int fstatfs(int descriptor, struct statfs *status)
{
    int (*real)(int, struct statfs *) = dlsym(RTLD_NEXT, "fstatfs");
    int result = real(descriptor, status);
    status->f_type = NFS_SUPER_MAGIC;
    return result;
}

#ifdef NO_LOCKS
int fcntl(int descriptor, int command, ...)
{
    if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) {
        errno = ENOLCK;
        return -1;
    }
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl");
    return real(descriptor, command, argument);
}
#endif

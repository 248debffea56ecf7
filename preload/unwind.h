/* Return addresses of the calling thread, innermost first. */
#ifndef PRELOAD_UNWIND_H
#define PRELOAD_UNWIND_H

#include <stdbool.h>

typedef int unwinder(void **frames, int capacity);

/* Call the result directly: each frame in between is one more to walk. */
unwinder *unwind_function(void);
/* Call after dlclose(); returns whether that really unloaded something. */
bool unwind_notice_unloading(void);

#endif

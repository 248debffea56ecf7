/* Return addresses of the calling thread, innermost first. */
#ifndef PRELOAD_UNWIND_H
#define PRELOAD_UNWIND_H

typedef int unwinder(void **frames, int capacity);

/* Call the result directly: each frame in between is one more to walk. */
unwinder *unwind_function(void);
/* libunwind cannot be made to forget the frame layouts of code that has been unloaded, so from
 * here on libc's unwinder is used. */
void unwind_distrust_cache(void);

#endif

/* Moves an earlier run's recording and outputs to *.old. Only what Rankline wrote is deleted. */
#ifndef PRELOAD_RETIRE_H
#define PRELOAD_RETIRE_H

#include <stdbool.h>

/* `descriptor` is the folder as the caller examined it; of all ranks that did, one in each round
 * moves it. True if it has gone or is about to, false if it has to stay. */
bool retire_folder(const char *folder, int descriptor, int round);
/* OUTPUT.paje, and the outputs of `formats` that this run will write. */
void retire_outputs(const char *output, unsigned formats);
/* NFS remembers what a name stood for until the folder that holds it is opened again. */
void refresh_parent_of(const char *path);

#endif

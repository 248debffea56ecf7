/* The folder of a recording: its file names, and the `job` file through which ranks meet. */
#ifndef RECORDING_FOLDER_H
#define RECORDING_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FOLDER_SUFFIX ".rankline"
#define FOLDER_JOB_FILE "job"           /* the same bytes on every host of a job */
#define FOLDER_FINISHED_FILE "finished" /* made by whoever takes on writing the outputs */
#define FOLDER_EVENTS_SUFFIX ".events"  /* a rank's full blocks */
/* A rank's open blocks, until it ends cleanly; a symbolic link if LOCAL_DIR is set. */
#define FOLDER_OPEN_SUFFIX ".open"

/* A job whose OUTPUT is taken uses OUTPUT-2, then OUTPUT-3, up to this. */
enum {
    FOLDER_MAX_NAMES = 100,
};

struct job_file {
    uint64_t job;
    char run_id[64];
};

/* Writes OUTPUT for attempt 1, OUTPUT-2 for attempt 2, and so on, then `suffix`. False if it
 * does not fit. */
bool folder_name(char *path, size_t size, const char *output, int attempt, const char *suffix);
/* False if the folder is not a recording. */
bool folder_read_job(const char *folder, struct job_file *job);
/* Whether another process is recording into the folder or writing its outputs. */
bool folder_in_use(const char *folder);

#endif

/* A team that converts one trace. The first process merges the ranks and makes the text. The
 * others, its helpers, outline their share of the ranks and write the chunks they have time for. */
#ifndef TEAM_CREW_H
#define TEAM_CREW_H

#include "base/memory.h"
#include "team/team.h"
#include "timeline/timeline.h"

struct crew;

/* All processes open the recording, or else all fail. */
struct recording *crew_open_recording(const struct team *team, const char *path,
                                      struct failure *failure);

/* What the helpers do until the crew is closed. It closes the recording, which may be NULL. */
void crew_help(const struct team *team, struct recording *recording);

/* The rest is for the first process. */
struct crew *crew_open(const struct team *team);
void crew_close(struct crew *crew);
/* For trace_of_recording(); NULL if there are no helpers. */
const struct outline_source *crew_outlines(struct crew *crew);

/* The file must be there, and empty. An error in writing shows when it is closed. */
bool crew_open_file(struct crew *crew, const char *path, struct failure *failure);
/* As in struct chunk_output, with the crew as its context. */
void crew_append(void *context, char_array *text);
bool crew_close_file(struct crew *crew, struct failure *failure);

#endif

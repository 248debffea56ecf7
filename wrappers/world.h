/* How MPI is initialized in this process: by MPI_Init, by sessions, or both. */
#ifndef WRAPPERS_WORLD_H
#define WRAPPERS_WORLD_H

#include "wrappers/queries.h"

void world_set_initialized(bool initialized);
#ifdef MPI_SESSION_NULL
void world_add_session(MPI_Session session);
void world_remove_session(MPI_Session session);
#endif
bool world_is_open(void);
/* The processes that were launched together, to be freed; or MPI_GROUP_NULL. */
MPI_Group world_group(void);

#endif

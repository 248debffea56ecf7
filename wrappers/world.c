#include "wrappers/world.h"

#include "wrappers/scratch.h"

#include <pthread.h>

static bool is_initialized;

void world_set_initialized(bool initialized)
{
    is_initialized = initialized;
}

#ifdef MPI_SESSION_NULL

struct session {
    MPI_Session handle;
    struct session *next;
};

static pthread_mutex_t sessions_lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *sessions;

void world_add_session(MPI_Session session)
{
    struct session *added = scratch_allocate(1, sizeof *added);
    if (!added)
        return;
    pthread_mutex_lock(&sessions_lock);
    *added = (struct session){session, sessions};
    sessions = added;
    pthread_mutex_unlock(&sessions_lock);
}

void world_remove_session(MPI_Session session)
{
    pthread_mutex_lock(&sessions_lock);
    struct session **link = &sessions;
    while (*link && (*link)->handle != session)
        link = &(*link)->next;
    struct session *removed = *link;
    if (removed)
        *link = removed->next;
    pthread_mutex_unlock(&sessions_lock);
    free(removed);
}

static MPI_Group session_world_group(void)
{
    MPI_Group group = MPI_GROUP_NULL;
    __typeof__(&PMPI_Group_from_session_pset) from_pset =
        tracer.binding->find("PMPI_Group_from_session_pset");
    pthread_mutex_lock(&sessions_lock);
    if (sessions && from_pset)
        from_pset(sessions->handle, "mpi://WORLD", &group);
    pthread_mutex_unlock(&sessions_lock);
    return group;
}

#else

static const void *const sessions;

static MPI_Group session_world_group(void)
{
    return MPI_GROUP_NULL;
}

#endif

bool world_is_open(void)
{
    return is_initialized || sessions;
}

MPI_Group world_group(void)
{
    if (!is_initialized)
        return session_world_group();
    MPI_Group group = MPI_GROUP_NULL;
    mpi.Comm_group(MPI_COMM_WORLD, &group);
    return group;
}

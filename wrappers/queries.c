#include "wrappers/queries.h"

struct queries mpi;

bool queries_bind(void *(*find)(const char *name))
{
    bool found = true;
#define QUERY_FIND(name)                                                                           \
    mpi.name = find("PMPI_" #name);                                                                \
    found &= mpi.name != 0;
    EACH_QUERY(QUERY_FIND)
#undef QUERY_FIND
    return found;
}

int error_class(int code)
{
    int class = MPI_ERR_UNKNOWN;
    mpi.Error_class(code, &class);
    return class;
}

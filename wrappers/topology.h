/* A rank's neighbours in a communicator's topology, in the order of the neighbour collectives. */
#ifndef WRAPPERS_TOPOLOGY_H
#define WRAPPERS_TOPOLOGY_H

#include "wrappers/queries.h"

struct neighbours {
    int source_count, destination_count;
    int *sources, *destinations;
};

/* None if the intracommunicator has no topology. */
struct neighbours neighbours_of(MPI_Comm comm);
void neighbours_free(struct neighbours *neighbours);

#endif

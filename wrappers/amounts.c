#include "wrappers/amounts.h"

struct type_size type_sizes[TYPE_SIZE_SLOTS];

uint64_t type_size_ask(MPI_Datatype type)
{
    MPI_Count size = 0;
    if (type != MPI_DATATYPE_NULL)
        mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)size : 0;
}

void type_sizes_learn(void)
{
    /* Where two share a slot, the more common one comes later and wins. */
    const MPI_Datatype common[] = {
        MPI_SHORT,   MPI_UNSIGNED_CHAR, MPI_UINT8_T,  MPI_UINT32_T,  MPI_INT32_T, MPI_UINT64_T,
        MPI_INT64_T, MPI_UNSIGNED_LONG, MPI_UNSIGNED, MPI_LONG_LONG, MPI_LONG,    MPI_PACKED,
        MPI_CHAR,    MPI_FLOAT,         MPI_BYTE,     MPI_INT,       MPI_DOUBLE,
    };
    for (size_t at = 0; at < sizeof common / sizeof(MPI_Datatype); at++)
        *type_size_slot(common[at]) =
            (struct type_size){common[at], (uint32_t)type_size_ask(common[at])};
}

uint64_t amount_for_peer(const struct amount *amount, int peer)
{
    MPI_Count count = amount->count;
    if (amount->counts)
        count = amount->count_size == sizeof(int) ? ((const int *)amount->counts)[peer]
                                                  : ((const MPI_Count *)amount->counts)[peer];
    if (count <= 0)
        return 0;
    return amount_bytes((struct amount){
        .count = count, .type = amount->types ? amount->types[peer] : amount->type});
}

/* The local queries that the wrappers make of MPI. They are looked up like the wrapped functions,
 * so a backend needs no particular soname, and no other tool sees them. */
#ifndef WRAPPERS_QUERIES_H
#define WRAPPERS_QUERIES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
#define EACH_QUERY(X) \
    X(Cart_shift) X(Cartdim_get) X(Comm_get_parent) X(Comm_group) X(Comm_rank) \
    X(Comm_remote_group) X(Comm_remote_size) X(Comm_size) X(Comm_test_inter) \
    X(Dist_graph_neighbors) X(Dist_graph_neighbors_count) X(Error_class) X(Get_elements_x) \
    X(Get_library_version) X(Graph_neighbors) X(Graph_neighbors_count) X(Group_free) \
    X(Group_rank) X(Group_size) X(Group_translate_ranks) X(Query_thread) X(Test_cancelled) \
    X(Topo_test) X(Type_size_x)
/* clang-format on */

struct queries {
#define QUERY_FIELD(name) __typeof__(&PMPI_##name) name; /* NOLINT(bugprone-macro-parentheses) */
    EACH_QUERY(QUERY_FIELD)
#undef QUERY_FIELD
};

extern struct queries mpi __attribute__((visibility("hidden")));

/* False if the library lacks one. */
bool queries_bind(void *(*find)(const char *name));
int error_class(int code);

/* Handles are pointers in Open MPI and integers in MPICH. */
#define HANDLE(handle)                                                                             \
    (sizeof(__typeof__(handle)) == 4 ? (uint32_t)(uintptr_t)(handle)                               \
                                     : (uint64_t)(uintptr_t)(handle))

#endif

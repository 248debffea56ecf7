/* Polls and a late message, inside regions and a category whose names invite misreading. */
#include <mpi.h>
#include <rankline.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value = 0, found = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rankline_category("<b>solver</b>");
    rankline_region_in("</script><script>document.title=1</script><!--");
    rankline_region_in("computing");
    for (int poll = 0; poll < 5000; poll++)
        MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    rankline_region_out();
    rankline_migrate();
    if (rank == 0) {
        usleep(200000);
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    rankline_region_out();
    return MPI_Finalize();
}

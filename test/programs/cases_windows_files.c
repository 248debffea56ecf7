/* One-sided calls and MPI-IO, on a communicator that reverses the world. 2 ranks. */
#include "cases.h"

enum {
    INTS = 16
};

static MPI_Comm reversed;
static MPI_Win window;
static MPI_File file;
static MPI_Request request;
static int *exposed, out[INTS] = {1, 2, 3, 4, 5, 6, 7, 8}, in[INTS];

static void window_made(void)
{
    MPI_Win_allocate(INTS * sizeof(int), sizeof(int), MPI_INFO_NULL, reversed, &exposed, &window);
    memset(exposed, 0, INTS * sizeof(int));
}

/* Target 0 is world rank 1. */
static void fenced(void)
{
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(out, 2, MPI_INT, 0, 0, 2, MPI_INT, window);
        MPI_Accumulate(out, 3, MPI_INT, 0, 2, 3, MPI_INT, MPI_SUM, window);
        MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
    }
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Get(in, 5, MPI_INT, 0, 0, 5, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(rank != 0 || (in[1] == 2 && in[4] == 3));
}

static void atomics(void)
{
    if (rank != 0)
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, 0, 8, 2, MPI_INT, MPI_REPLACE, window);
    MPI_Win_flush(0, window);
    MPI_Get_accumulate(NULL, 7, MPI_DATATYPE_NULL, in, 2, MPI_INT, 0, 8, 2, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Fetch_and_op(out, &in[2], MPI_INT, 0, 10, MPI_SUM, window);
    MPI_Compare_and_swap(out, &out[INTS - 1], &in[3], MPI_INT, 0, 11, window);
    MPI_Win_unlock(0, window);
    CHECK(in[0] == 1 && in[1] == 2 && in[2] == 0 && in[3] == 0);
}

static void with_requests(void)
{
    MPI_Request requests[4];
    if (rank != 0)
        return;
    MPI_Win_lock_all(0, window);
    MPI_Rput(out, 1, MPI_INT, 0, 0, 1, MPI_INT, window, &requests[0]);
    MPI_Rget(in, 2, MPI_INT, 0, 14, 2, MPI_INT, window, &requests[1]);
    MPI_Raccumulate(out, 3, MPI_INT, 0, 2, 3, MPI_INT, MPI_SUM, window, &requests[2]);
    MPI_Rget_accumulate(out, 4, MPI_INT, &in[4], 4, MPI_INT, 0, 8, 4, MPI_INT, MPI_SUM, window,
                        &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Win_flush_all(window);
    MPI_Win_unlock_all(window);
    CHECK(in[0] == 0 && in[1] == 0);
}

static void exposure_epoch(void)
{
    MPI_Group all, other;
    MPI_Comm_group(reversed, &all);
    MPI_Group_incl(all, 1, &rank, &other);
    if (rank == 0) {
        MPI_Win_start(other, 0, window);
        MPI_Put(&out[7], 1, MPI_INT, 0, 13, 1, MPI_INT, window);
        MPI_Win_complete(window);
    } else {
        MPI_Win_post(other, 0, window);
        MPI_Win_wait(window);
        CHECK(exposed[13] == 8);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&all);
}

static void window_freed(void)
{
    MPI_Win_free(&window);
}

static void file_opened(void)
{
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    CHECK(MPI_File_open(reversed, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}

/* Both ranks write the same values, but for the shared pointer, which appends 2 * 1 + 2 * 2 ints.
 */
static void writes(void)
{
    MPI_File_write(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, &out[1], 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, 0, out, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 0, out, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 0, out, 5, MPI_INT, &request);
    wait_for(&request);
    MPI_File_write_at_all_begin(file, 0, out, 6, MPI_INT);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_seek_shared(file, 6, MPI_SEEK_SET);
    MPI_File_write_ordered(file, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_shared(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
}

static void reads(void)
{
    MPI_File_seek(file, 0, MPI_SEEK_SET);
    MPI_File_read(file, in, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_all(file, &in[1], 2, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(in[0] == 1 && in[2] == 3);
    MPI_File_read_at_all(file, 0, in, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, in, 5, MPI_INT, &request);
    wait_for(&request);
    MPI_File_read_at_all_begin(file, 0, in, 6, MPI_INT);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    CHECK(in[5] == 6);
    MPI_File_read_at(file, 9, in, INTS, MPI_INT, MPI_STATUS_IGNORE); /* 3 are left */
}

static void file_closed(void)
{
    MPI_File_close(&file);
    CHECK(MPI_File_open(reversed, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    cases_begin(argv);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    CASE(window_made);
    CASE(fenced);
    CASE(atomics);
    CASE(with_requests);
    CASE(exposure_epoch);
    CASE(window_freed);
    CASE(file_opened);
    CASE(writes);
    CASE(reads);
    CASE(file_closed);
    return MPI_Finalize();
}

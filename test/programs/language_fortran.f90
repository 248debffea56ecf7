! The same calls as language.c. Compile with -cpp and one of -DMPIFH, -DUSEMPI and -DF08.
program language
#if defined(F08)
    use mpi_f08
    implicit none
    type(MPI_Comm) :: reversed
    type(MPI_Request) :: requests(2)
    type(MPI_File) :: file
#else
#if defined(USEMPI)
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: reversed, requests(2), file
#endif
    integer :: position, which, e
    integer :: out(3) = [1, 2, 3], counts(2) = [1, 2], offsets(2) = [0, 1]
    integer, volatile :: in(8) = 0

    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, position, e)
    position = 1 - position
    call MPI_Comm_split(MPI_COMM_WORLD, 0, position, reversed, e)
    call MPI_Irecv(in, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, requests(1), e)
    call MPI_Isend(out, 3, MPI_INTEGER, 1 - position, 5, reversed, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    if (in(3) /= 3) error stop 99
    call MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INTEGER, MPI_SUM, reversed, e)
    if (in(2) /= 4) error stop 99
    call MPI_Gatherv(out, position + 1, MPI_INTEGER, in, counts, offsets, MPI_INTEGER, 0, reversed, e)
    call MPI_Recv_init(in, 8, MPI_INTEGER, 1 - position, 6, reversed, requests(1), e)
    call MPI_Start(requests(1), e)
    call MPI_Send(out, 2, MPI_INTEGER, 1 - position, 6, reversed, e)
    call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, e)
    if (in(2) /= 2) error stop 99
    call MPI_Request_free(requests(1), e)
    call MPI_File_open(reversed, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, e)
    call MPI_File_write_all(file, out, 3, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_close(file, e)
    call MPI_Comm_free(reversed, e)
    call MPI_Finalize(e)
end program

! The `send` loop of loops.c through mpi_f08, the binding with the most layers.
program fortran_send
  use mpi_f08
  implicit none
  integer, parameter :: calls = 3000000
  integer :: round, payload = 0
  double precision :: start

  call MPI_Init()
  start = MPI_Wtime()
  do round = 1, calls
    call MPI_Send(payload, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD)
  end do
  print '(a, f0.2)', 'call_ns=', (MPI_Wtime() - start) * 1d9 / calls
  print '(a, i0)', 'calls=', calls
  call MPI_Finalize()
end program

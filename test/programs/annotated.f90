! The scene `nested` of annotated.c.
include 'rankline.f90'

program annotated
  use mpi_f08
  use rankline
  implicit none
  character(20) :: padded = 'solve step'
  integer :: step

  call MPI_Init()
  do step = 1, 2
    call rankline_iteration_in()
    call rankline_region_in(padded)
    call rankline_category('halo')
    call MPI_Barrier(MPI_COMM_WORLD)
    call rankline_category('')
    call rankline_region_out()
    call rankline_iteration_out()
  end do
  call rankline_migrate()
  call MPI_Finalize()
end program

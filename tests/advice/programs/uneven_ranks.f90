include 'twin.f90'
program uneven_ranks
  use mpi
  use twin
  implicit none
  integer :: rank, status
  logical :: more
  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  more = .true.
  do while (more)
    call work(merge(3000000, 500000 + 5000000 * rank, is_mended()))
    more = goes_on()
    call mpi_allreduce(mpi_in_place, more, 1, mpi_logical, mpi_land, mpi_comm_world, status)
  end do
  call mpi_finalize(status)
end program

include 'twin.f90'
program uneven_ranks
  use mpi
  use twin
  implicit none
  integer :: rank, status
  logical :: more
  real(8) :: finish
  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  more = .true.
  do while (more)
    ! By the clock, as equal work takes unequal times on a shared host.
    finish = mpi_wtime() + merge(0.01, 0.002 + 0.016 * rank, is_mended())
    do while (mpi_wtime() < finish)
      call work(10000)
    end do
    more = goes_on()
    call mpi_allreduce(mpi_in_place, more, 1, mpi_logical, mpi_land, mpi_comm_world, status)
  end do
  call mpi_finalize(status)
end program

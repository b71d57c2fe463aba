! The same ring and in-place sum through each of Fortran's three bindings.
subroutine with_header(rank, total)
  implicit none
  include 'mpif.h'
  integer :: rank, total(3), values(10), requests(1), error
  values = rank
  call MPI_Sendrecv_replace(values, 10, MPI_INTEGER, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  total = total + values(1)
  call MPI_Allreduce(MPI_IN_PLACE, total, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE, error)
end subroutine

subroutine with_module(rank, total)
  use mpi
  implicit none
  integer :: rank, total(3), values(10), request, error
  call MPI_Irecv(values, 10, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, request, error)
  call MPI_Send(total, 3, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  total = total + values(1)
  call MPI_Allreduce(MPI_IN_PLACE, total, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
end subroutine

program bindings
  use mpi_f08
  implicit none
  integer :: rank, total(3), values(10)
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  total = 1
  call with_header(rank, total)
  call with_module(rank, total)
  call MPI_Isend(total, 2, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, request)
  call MPI_Recv(values, 10, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  total = total + values(1)
  call MPI_Allreduce(MPI_IN_PLACE, total, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Barrier(MPI_COMM_WORLD)
  print '(a, i0)', 'total ', total(3)
  call MPI_Finalize()
end program

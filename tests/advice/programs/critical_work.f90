include 'twin.f90'
program critical_work
  use twin
  implicit none
  integer :: i
  do while (goes_on())
    !$omp parallel do schedule(dynamic) ! FAULT
    do i = 1, 100
      if (is_mended()) call work(100000)
      !$omp critical
      if (.not. is_mended()) call work(100000)
      !$omp end critical
    end do
  end do
end program

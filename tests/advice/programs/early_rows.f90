include 'twin.f90'
program early_rows
  use omp_lib
  use twin
  implicit none
  integer :: row
  call omp_set_schedule(merge(omp_sched_dynamic, omp_sched_static, is_mended()), 0)
  do while (goes_on())
    !$omp parallel do schedule(runtime) ! FAULT
    do row = 1, 200
      call work(merge(100000, 1000, row <= 100))
    end do
  end do
end program

include 'twin.f90'
program scalar_series
  use twin
  implicit none
  real(8) :: total
  integer :: i
  total = 0
  do while (goes_on())
    if (is_mended()) then
      !$omp simd reduction(+:total)
      do i = 1, 100000
        total = total + 4 / (1 + dble(i) * i)
      end do
    else
      do i = 1, 100000 ! FAULT
        total = total + 4 / (1 + dble(i) * i)
      end do
    end if
  end do
  print *, total
end program

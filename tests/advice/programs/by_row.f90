include 'twin.f90'
program by_row
  use twin
  implicit none
  integer, parameter :: side = 1024
  real(8), save :: grid(side, side)
  integer :: i, j
  do while (goes_on())
    if (is_mended()) then
      do j = 1, side
        grid(:, j) = grid(:, j) + j
      end do
    else
      do i = 1, side
        grid(i, :) = grid(i, :) + i ! FAULT
      end do
    end if
  end do
  print *, sum(grid)
end program

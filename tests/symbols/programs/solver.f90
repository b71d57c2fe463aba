module solver
contains
  subroutine relax(grid, n)
    integer :: n, i
    real :: grid(n)
    do i = 2, n - 1
      grid(i) = mean(grid(i - 1), grid(i + 1))
    end do
  contains
    real function mean(a, b)
      real :: a, b
      mean = (a + b) / 2
    end function
  end subroutine
end module

program main
  use solver
  real :: grid(1000)
  call random_number(grid)
  call relax(grid, 1000)
  print *, sum(grid)
end program

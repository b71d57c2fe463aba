! As twin.h.
module twin
  implicit none
contains
  logical function is_mended()
    is_mended = command_argument_count() > 0
  end function

  logical function goes_on()
    integer(8), save :: first = 0
    integer(8) :: now, rate
    call system_clock(now, rate)
    if (first == 0) first = now
    goes_on = now - first < 0.3 * rate
  end function

  subroutine work(steps)
    integer, value :: steps
    integer(8), volatile :: state
    integer :: i
    state = 1
    do i = 1, steps
      state = ieor(state, ishft(state, 7))
    end do
  end subroutine
end module

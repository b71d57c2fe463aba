! Marks a region of 2 * 1000 * 500 operations twice, under a label that is padded with blanks.
program flops
  use roofline_events
  implicit none
  character(len=16) :: label = "update"
  real(8) :: x(1000), y(1000)
  integer :: turn, pass

  call random_number(x)
  y = 0
  call init_perf_roofline_events()
  do pass = 1, 2
    call start_perf_roofline_events(label)
    do turn = 1, 500
      y = y * x + x
    end do
    call stop_perf_roofline_events("update")
  end do
  call finalize_perf_roofline_events()
  print *, sum(y) > 0
end program

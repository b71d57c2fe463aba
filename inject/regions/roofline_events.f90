! The markers of roofline_events.h, for Fortran. It holds only interfaces, so any compiler can make its own
! roofline_events.mod of it, and -lrfevents has the rest.
module roofline_events
  implicit none
  interface
    subroutine init_perf_roofline_events()
    end subroutine
    subroutine start_perf_roofline_events(label)
      character(len=*), intent(in) :: label
    end subroutine
    subroutine stop_perf_roofline_events(label)
      character(len=*), intent(in) :: label
    end subroutine
    subroutine finalize_perf_roofline_events()
    end subroutine
  end interface
end module

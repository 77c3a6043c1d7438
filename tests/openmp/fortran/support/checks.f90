! Checks that run on the host, since flang has no I/O library for the device.
module checks
  use omp_lib
  implicit none
  private
  public :: check, finish

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    print '("failed: ", a)', what
    error stop 1
  end subroutine

  subroutine finish()
    logical :: on_host
    !$omp target map(from: on_host)
    on_host = omp_is_initial_device()
    !$omp end target
    call check(.not. on_host, "kernels run on a device")
    print '(a)', "ok"
  end subroutine

end module

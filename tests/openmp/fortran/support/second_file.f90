! Procedures that the compiler of two_files.f90 cannot see into.
module second_file
  use omp_lib
  implicit none

contains

  integer function thread_and_size()
    !$omp declare target
    thread_and_size = 1000 * omp_get_thread_num() + omp_get_num_threads()
  end function

  subroutine visit_each(visits, n)
    !$omp declare target
    integer, value :: n
    integer, intent(inout) :: visits(n)
    integer :: i
    !$omp do
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
  end subroutine

end module

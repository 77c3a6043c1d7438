! Parallel regions that serial code on the device opens, and that use its variables.
! with: support/checks.f90
program inner_parallel
  use checks
  use omp_lib
  implicit none

  call between_serial_code()
  call inside_distribute()
  call nested()
  call finish()

contains

  ! Any team size is allowed, but all threads must agree on it, and each must run once.
  subroutine between_serial_code()
    integer :: sizes(0:44), runs, serial_runs, offset
    sizes = 0
    runs = 0
    serial_runs = 0

    !$omp target map(sizes, runs, serial_runs)
    !$omp atomic
    serial_runs = serial_runs + 1
    offset = 100
    !$omp parallel num_threads(45)
    sizes(omp_get_thread_num()) = offset + omp_get_num_threads()
    !$omp atomic
    runs = runs + 1
    !$omp end parallel
    !$omp atomic
    serial_runs = serial_runs + 1
    !$omp end target
    call check(serial_runs == 2, "serial code runs once")
    call check(runs >= 1 .and. runs <= 45, "the number of threads")
    call check(all(sizes(:runs - 1) == 100 + runs) .and. all(sizes(runs:) == 0), "team size")
  end subroutine

  subroutine inside_distribute()
    integer :: table(50, 9), i, j
    table = 0

    !$omp target teams distribute num_teams(4) map(table)
    do j = 1, 9
      !$omp parallel do
      do i = 1, 50
        table(i, j) = table(i, j) + 100 * j + i
      end do
    end do
    call check(all(table == reshape([((100 * j + i, i = 1, 50), j = 1, 9)], [50, 9])), "rows")
  end subroutine

  subroutine nested()
    integer :: levels(0:6), i
    levels = 0

    !$omp target parallel do num_threads(7) map(levels)
    do i = 0, 6
      !$omp parallel num_threads(1)
      levels(omp_get_ancestor_thread_num(1)) = 10 * omp_get_level() + omp_get_active_level()
      !$omp end parallel
    end do
    call check(all(levels == 21), "nested levels")
  end subroutine

end program

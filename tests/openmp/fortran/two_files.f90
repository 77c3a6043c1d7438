! Module procedures in a second file see the region that calls them, on the device and the host.
! with: support/checks.f90 support/second_file.f90
program two_files
  use checks
  use omp_lib
  use second_file
  implicit none
  integer, parameter :: threads = 45
  integer :: seen(0:threads - 1), visits(200), i

  seen = -1
  visits = 0
  !$omp target parallel do num_threads(threads) map(seen)
  do i = 1, threads
    seen(omp_get_thread_num()) = thread_and_size()
  end do
  call check(all(seen == [(1000 * i + threads, i = 0, threads - 1)]), "numbers in a region")

  !$omp target parallel num_threads(threads) map(visits)
  call visit_each(visits, 200)
  !$omp end target parallel
  call check(all(visits == 1), "a loop in the second file")

  !$omp target map(seen)
  seen(0) = thread_and_size()
  !$omp end target
  call check(seen(0) == 1, "numbers outside a region")

  ! The device's definitions must not replace the host's.
  seen = -1
  !$omp parallel num_threads(3)
  seen(omp_get_thread_num()) = thread_and_size()
  !$omp end parallel
  call check(all(seen(:2) == [3, 1003, 2003]), "numbers on the host")
  call finish()
end program

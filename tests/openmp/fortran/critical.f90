! `critical` excludes the lanes of a warp, and teams. flang brings all lanes to the lock at once.
! with: support/checks.f90
! lockstep: `critical` waits for a lane of its own wave
program critical
  use checks
  implicit none
  integer :: plain, named, i

  plain = 0
  named = 0
  !$omp target teams distribute parallel do num_teams(3) thread_limit(70) map(plain, named)
  do i = 1, 300
    !$omp critical
    plain = plain + i
    !$omp end critical
    !$omp critical (second)
    named = named + 1
    !$omp end critical (second)
  end do
  call check(plain == 300 * 301 / 2, "unnamed")
  call check(named == 300, "named")
  call finish()
end program

! Reductions over a team and over many teams, with several types and operators.
! with: support/checks.f90
program reductions
  use checks
  implicit none
  integer, parameter :: n = 1000, sum_to_n = n * (n + 1) / 2
  integer, parameter :: sizes(*) = [1, 7, 45, 128]
  integer :: k

  do k = 1, size(sizes)
    call in_one_team(sizes(k))
    call across_teams(sizes(k))
  end do
  call without_threads()
  call finish()

contains

  subroutine in_one_team(threads)
    integer, value :: threads
    integer :: i, total, least
    total = 5
    least = n

    !$omp target parallel do num_threads(threads) map(total, least) &
    !$omp reduction(+: total) reduction(min: least)
    do i = 1, n
      total = total + i
      least = min(least, abs(i - 400) + 3)
    end do
    call check(total == sum_to_n + 5 .and. least == 3, "parallel do")
  end subroutine

  subroutine across_teams(threads)
    integer, value :: threads
    integer :: i, bits
    integer(8) :: most
    real(8) :: total
    complex(8) :: point
    logical :: all_positive
    total = 0.5d0
    most = 0
    bits = 0
    point = 0
    all_positive = .true.

    !$omp target teams distribute parallel do num_teams(5) thread_limit(threads) &
    !$omp reduction(+: total, point) reduction(max: most) reduction(ior: bits) &
    !$omp reduction(.and.: all_positive)
    do i = 1, n
      total = total + i
      point = point + cmplx(1, -i, 8)
      most = max(most, i * 2_8**33)
      bits = ior(bits, shiftl(1, mod(i, 20)))
      all_positive = all_positive .and. i /= 777
    end do
    call check(total == sum_to_n + 0.5d0, "real sum")
    call check(point == cmplx(n, -sum_to_n, 8), "complex sum")
    call check(most == n * 2_8**33, "64-bit maximum")
    call check(bits == 2**20 - 1, "ior")
    call check(.not. all_positive, ".and.")
  end subroutine

  subroutine without_threads()
    integer :: i, total
    total = 0

    !$omp target teams distribute num_teams(7) reduction(+: total)
    do i = 1, n
      total = total + i
    end do
    call check(total == sum_to_n, "distribute")
  end subroutine

end program

! Each of flang's loop entry points runs each iteration once, with 32-bit and 64-bit indices.
! with: support/checks.f90
program loops
  use checks
  use omp_lib
  implicit none
  integer, parameter :: lengths(*) = [0, 1, 33, 1000]
  integer :: visits(1001), k

  do k = 1, size(lengths)
    call narrow(lengths(k))
    call wide(int(lengths(k), 8))
  end do
  call steps_and_collapse()
  call barrier_after_do()
  call finish()

contains

  subroutine visited_once(n, what)
    integer, intent(in) :: n
    character(*), intent(in) :: what
    call check(all(visits(:n) == 1) .and. all(visits(n + 1:) == 0), what)
    visits = 0
  end subroutine

  subroutine narrow(n)
    integer, value :: n
    integer :: i
    visits = 0

    !$omp target parallel do num_threads(45) map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(n, "parallel do")

    !$omp target teams distribute num_teams(3) map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(n, "distribute")

    !$omp target teams distribute parallel do map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(n, "distribute parallel do")

    !$omp target teams distribute parallel do num_teams(3) num_threads(7) map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(n, "distribute parallel do on part of a warp")

    !$omp target map(visits)
    !$omp do
    do i = 1, n
      visits(i) = visits(i) + 1
    end do
    !$omp end target
    call visited_once(n, "do outside a parallel region")
  end subroutine

  subroutine wide(n)
    integer(8), value :: n
    integer(8) :: i
    visits = 0

    !$omp target parallel do map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(int(n), "64-bit parallel do")

    !$omp target teams distribute num_teams(3) map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(int(n), "64-bit distribute")

    !$omp target teams distribute parallel do num_teams(3) thread_limit(50) map(visits)
    do i = 1, n
      !$omp atomic
      visits(i) = visits(i) + 1
    end do
    call visited_once(int(n), "64-bit distribute parallel do")
  end subroutine

  subroutine steps_and_collapse()
    integer :: i, j
    visits = 0

    !$omp target teams distribute parallel do collapse(2) num_teams(2) map(visits)
    do i = 60, 3, -3
      do j = 0, 12
        !$omp atomic
        visits(i / 3 + 20 * j) = visits(i / 3 + 20 * j) + 1
      end do
    end do
    call visited_once(260, "collapse with a negative step")
  end subroutine

  ! flang emits no barrier between these loops, so the runtime must supply it.
  subroutine barrier_after_do()
    integer :: first(100), second(100), i
    first = 0

    !$omp target parallel num_threads(100) map(first) map(from: second)
    !$omp do
    do i = 1, 100
      first(i) = i
    end do
    !$omp do
    do i = 1, 100
      second(i) = first(101 - i)
    end do
    !$omp end target parallel
    call check(all(second == [(101 - i, i = 1, 100)]), "a barrier ends `do`")
  end subroutine

end program

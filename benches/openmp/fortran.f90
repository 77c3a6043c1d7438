! A streaming loop and reductions in Fortran, timed and printed as `workload.h` does.
program fortran
  use omp_lib
  implicit none
  integer, parameter :: total = 2**24, runs = 21
  real(8), allocatable :: a(:), b(:), c(:)
  integer :: i
  logical :: all_right

  allocate(a(total), b(total), c(total))
  b = [(mod(i - 1, 4), i = 1, total)]
  c = 2
  all_right = .true.
  !$omp target enter data map(alloc: a) map(to: b, c)
  call measure("fortran_triad", total, .false.)
  call measure("fortran_dot_64k", 2**16, .true.)
  call measure("fortran_dot_16m", total, .true.)
  if (.not. all_right) stop 1

contains

  subroutine triad(n, x, y, z)
    integer, value :: n
    real(8) :: x(n), y(n), z(n)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, n
      x(i) = y(i) + 3 * z(i)
    end do
  end subroutine

  real(8) function dot(n, x, y)
    integer, value :: n
    real(8) :: x(n), y(n), sum
    integer :: i
    sum = 0
    !$omp target teams distribute parallel do reduction(+: sum) map(tofrom: sum)
    do i = 1, n
      sum = sum + x(i) * y(i)
    end do
    dot = sum
  end function

  subroutine measure(name, n, reduces)
    character(*) :: name
    integer :: n, run
    logical :: reduces, is_right
    real(8) :: times(0:runs), start

    is_right = .true.
    do run = 0, runs
      start = omp_get_wtime()
      if (reduces) then
        if (dot(n, b, c) /= 3d0 * n) is_right = .false.
      else
        call triad(n, a, b, c)
      end if
      times(run) = (omp_get_wtime() - start) * 1d6
    end do
    if (.not. reduces) then
      !$omp target update from(a)
      is_right = all(a == b + 6)
    end if
    ! The first run is a warm-up, and half of the others are below the median.
    times(0) = huge(start)
    do run = 1, runs / 2
      times(minloc(times(1:), 1)) = huge(start)
    end do
    print '(a, 1x, f0.1, 1x, a)', name, minval(times), trim(merge("ok   ", "WRONG", is_right))
    all_right = all_right .and. is_right
  end subroutine
end program

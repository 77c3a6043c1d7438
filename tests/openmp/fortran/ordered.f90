! `ordered` runs in the order of the iterations, although flang's loop call does not mention it.
! with: support/checks.f90
program ordered
  use checks
  implicit none
  integer, parameter :: n = 150
  integer :: order(n), next, i

  order = 0
  next = 0
  !$omp target parallel do ordered num_threads(45) map(order, next)
  do i = 1, n
    !$omp ordered
    next = next + 1
    order(next) = i
    !$omp end ordered
  end do
  call check(next == n .and. all(order == [(i, i = 1, n)]), "every iteration")

  order = 0
  next = 0
  !$omp target parallel do ordered map(order, next)
  do i = 1, n
    if (mod(i, 3) == 0) then
      !$omp ordered
      next = next + 1
      order(next) = i
      !$omp end ordered
    end if
  end do
  call check(next == n / 3 .and. all(order(:n / 3) == [(i, i = 3, n, 3)]), "some iterations")
  call finish()
end program

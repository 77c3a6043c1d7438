! flang 22 gives this reduction a callback that cannot work.
program array_reduction
  implicit none
  real(4) :: sums(2)
  integer :: i
  sums = 0
  !$omp target teams distribute reduction(+: sums) map(tofrom: sums)
  do i = 1, 128
    sums(2) = sums(2) + i
  end do
end program

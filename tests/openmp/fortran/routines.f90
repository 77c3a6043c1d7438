! The routines that `omp_lib` does not bind to C.
! with: support/checks.f90
program routines
  use checks
  use omp_lib
  use iso_c_binding
  implicit none
  type(omp_alloctrait) :: traits(1)
  type(c_ptr) :: block
  integer(omp_allocator_handle_kind) :: allocator
  character(8) :: texts(3)
  integer(8) :: lengths(3)

  traits(1) = omp_alloctrait(omp_atk_alignment, 512)
  texts = "????????"
  !$omp target map(traits, block, allocator, texts, lengths)
  allocator = omp_init_allocator(omp_default_mem_space, 1, traits)
  ! The heap's first block is aligned anyway.
  block = omp_alloc(8_c_size_t, omp_default_mem_alloc)
  block = omp_alloc(8_c_size_t, allocator)
  call omp_set_affinity_format("<%0.2N>")
  lengths(1) = omp_get_affinity_format(texts(1))
  lengths(2) = omp_capture_affinity(texts(2), "")
  lengths(3) = omp_capture_affinity(texts(3), "%.8n!")
  !$omp end target
  call check(c_associated(block) .and. mod(transfer(block, 0_8), 512_8) == 0, "an allocator's traits")
  call check(all(lengths == [7, 4, 9]), "the lengths of affinity strings")
  call check(all(texts == ["<%0.2N> ", "<01>    ", "       0"]), "affinity strings")
  call finish()
end program

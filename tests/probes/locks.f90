! As locks.c.
program locks
  use omp_lib
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nest_lock
  interface
    subroutine usleep(us) bind(c)
      use iso_c_binding
      integer(c_int), value :: us
    end subroutine
  end interface
  call omp_init_lock(lock)
  call omp_init_nest_lock(nest_lock)
  !$omp parallel num_threads(2)
  !$omp barrier
  call simple()
  !$omp barrier
  call nestable()
  !$omp end parallel
contains
  subroutine simple()
    call omp_set_lock(lock)
    if (omp_test_lock(lock)) error stop
    call usleep(100000)
    call omp_unset_lock(lock)
  end subroutine

  subroutine nestable()
    call omp_set_nest_lock(nest_lock)
    if (omp_test_nest_lock(nest_lock) /= 2) error stop
    call usleep(100000)
    call omp_unset_nest_lock(nest_lock)
    call omp_unset_nest_lock(nest_lock)
  end subroutine
end program

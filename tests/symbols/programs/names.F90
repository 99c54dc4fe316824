#define MARK(label) call mark(label // achar(0), __LINE__); marks = marks + 1

module marking
  use iso_c_binding
  integer(c_int), bind(c), volatile :: marks
  interface
    subroutine mark(label, line) bind(c)
      import
      character(kind=c_char) :: label(*)
      integer(c_int), value :: line
    end subroutine
  end interface
end module

module solver
  use marking
contains
  subroutine relax()
    MARK("module")
    call sweep()
    !$omp parallel num_threads(1)
    MARK("openmp")
    !$omp end parallel
  contains
    subroutine sweep()
      MARK("contained")
    end subroutine
  end subroutine
end module

subroutine legacy()
  use marking
  MARK("external")
end subroutine

program weather
  use solver
  MARK("program")
  call relax()
  call legacy()
end program

! Automatic arrays, internal procedures, recursion and libgfortran.
module kernels
    implicit none
    real(8), volatile :: sink = 1
contains
    recursive function smooth(n, values, depth) result(total)
        integer, intent(in) :: n, depth
        real(8), intent(in) :: values(n)
        real(8) :: total, work(n)
        work = 0.5d0 * (values + cshift(values, 1))
        total = sum(work)
        if (depth > 0) total = total + smooth(n, work, depth - 1)
    end function

    function integrate(f, steps) result(total)
        interface
            real(8) function f(x)
                real(8), intent(in) :: x
            end function
        end interface
        integer, intent(in) :: steps
        real(8) :: total
        integer :: i
        total = 0
        do i = 1, steps
            total = total + f(real(i, 8))
        end do
    end function
end module

subroutine workload(round) bind(c)
    use kernels
    use iso_c_binding
    implicit none
    integer(c_int), value :: round
    real(8) :: matrix(3, 3)
    real(8), allocatable :: values(:)
    character(40) :: text
    allocate (values(4 + mod(round, 5)))
    values = sink
    matrix = sink
    matrix = matmul(matrix, transpose(matrix))
    write (text, '(I6, F12.4)') round, matrix(2, 2)
    sink = mod(smooth(size(values), values, 2) + integrate(scaled, 3) + len_trim(text), 5d0)
contains
    ! Passing this takes a trampoline on the stack.
    real(8) function scaled(x)
        real(8), intent(in) :: x
        scaled = x * matrix(1, 1) + round
    end function
end subroutine

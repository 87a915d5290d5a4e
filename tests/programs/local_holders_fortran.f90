! Arrays that only local variables hold.
module work
    use heapscope, only: heapscope_inspect_heap
    implicit none

    type :: mesh
        integer :: cells = 0
        real(8), allocatable :: volumes(:)
    end type

contains

    subroutine solve(total)
        real(8), intent(out) :: total
        real(8), allocatable :: field(:, :)
        type(mesh) :: levels(3)
        allocate (field(10, 20), levels(3)%volumes(300))
        call random_number(field)
        call random_number(levels(3)%volumes)
        call heapscope_inspect_heap()
        total = sum(field) + sum(levels(3)%volumes)
    end subroutine
end module

program local_holders
    use work, only: solve
    implicit none
    real(8) :: total
    call solve(total)
    print *, total
end program

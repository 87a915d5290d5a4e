! Keeps blocks in a module's array of derived types, and in a common block.
module mesh
    implicit none
    type :: cell
        real(8), allocatable :: values(:)
    end type
    type(cell), allocatable :: cells(:)
contains
    subroutine fill_cells()
        integer :: i
        do i = 1, size(cells)
            allocate(cells(i)%values(5))
        end do
    end subroutine
end module

program module_holders
    use heapscope
    use mesh
    implicit none
    real(8), pointer :: table(:)
    common /shared/ table

    allocate(cells(30))
    call fill_cells()
    allocate(table(1000))
    call heapscope_inspect_heap()
end program

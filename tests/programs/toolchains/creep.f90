! Keeps 40 bytes a step in a module procedure.
module model
    implicit none
    type :: row
        real(8), pointer :: values(:)
    end type
    type(row), volatile :: history(10)
contains
    subroutine remember(step)
        integer, intent(in) :: step
        allocate(history(step)%values(5))  ! guilty
    end subroutine
end module

program creep
    use heapscope
    use model
    implicit none
    integer :: step

    call heapscope_start_recording()
    do step = 1, size(history)
        call heapscope_take_named_snapshot("step")
        call remember(step)
    end do
    call heapscope_stop_recording()
end program

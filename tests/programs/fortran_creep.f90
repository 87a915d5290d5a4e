! Keeps 40 more bytes in each of six steps, after a set-up that is not recorded.
program fortran_creep
    use heapscope
    implicit none
    type :: row
        real(8), allocatable :: values(:)
    end type
    type(row) :: history(6)
    real(8), allocatable :: mesh(:)
    character(len=20) :: series = "step"
    logical :: was_on
    integer :: step
    integer(8) :: bytes

    allocate(mesh(100000))
    call heapscope_start_recording()
    do step = 1, size(history)
        call heapscope_take_named_snapshot(series)
        allocate(history(step)%values(5))
    end do
    call heapscope_stop_recording(was_on)
    bytes = heapscope_recorded_bytes()
    print '(i0, 1x, l1)', bytes, was_on
end program

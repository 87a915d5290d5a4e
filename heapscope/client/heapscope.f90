! The requests of the heapscope heap profiler, for Fortran 2003 and later.
! Compile this file with the program, and link with -lheapscope.
!
! SPDX-License-Identifier: MIT
module heapscope
    use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char, c_size_t
    implicit none
    private
    public :: heapscope_start_recording, heapscope_stop_recording, heapscope_inspect_heap
    public :: heapscope_take_snapshot, heapscope_take_named_snapshot, heapscope_recorded_bytes

    interface
        integer(c_int) function c_start() bind(c, name="heapscope_start_recording")
            import :: c_int
        end function

        integer(c_int) function c_stop() bind(c, name="heapscope_stop_recording")
            import :: c_int
        end function

        subroutine heapscope_take_snapshot() bind(c)
        end subroutine

        subroutine heapscope_inspect_heap() bind(c)
        end subroutine

        subroutine c_take_named(name) bind(c, name="heapscope_take_named_snapshot")
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        integer(c_size_t) function heapscope_recorded_bytes() bind(c)
            import :: c_size_t
        end function
    end interface

contains

    subroutine heapscope_start_recording(was_on)
        logical, intent(out), optional :: was_on
        integer(c_int) :: earlier
        earlier = c_start()
        if (present(was_on)) was_on = earlier /= 0
    end subroutine

    subroutine heapscope_stop_recording(was_on)
        logical, intent(out), optional :: was_on
        integer(c_int) :: earlier
        earlier = c_stop()
        if (present(was_on)) was_on = earlier /= 0
    end subroutine

    subroutine heapscope_take_named_snapshot(name)
        character(len=*), intent(in) :: name
        ! trim(name) // c_null_char would be built on the heap, and show in the snapshot.
        character(kind=c_char, len=len_trim(name) + 1) :: terminated
        terminated = name
        terminated(len(terminated):) = c_null_char
        call c_take_named(terminated)
    end subroutine

end module

! `scaled` allocates 8000 bytes, three times.
module model
    implicit none
    real(8), pointer :: kept(:)
contains
    subroutine scaled()
        allocate (kept(1000))
    end subroutine
end module

program main
    use model
    implicit none
    integer :: step
    do step = 1, 3
        call scaled()
    end do
end program

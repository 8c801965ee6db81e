! Filling: ekman/fill.h.
module ekman_fill_module
    use ekman_common_module
    use ekman_exchange_module
    use ekman_grid_module
    implicit none
    private
    public :: ekman_fill, ekman_fill_create, ekman_fill_run, ekman_fill_destroy

    type, extends(handle) :: ekman_fill
    end type

    interface ekman_fill_run
        module procedure run_real32, run_real64
    end interface

contains

    subroutine ekman_fill_create(source, target, fill, stat, errmsg)
        type(ekman_grid), intent(in) :: source, target
        type(ekman_fill), intent(out) :: fill
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_fill_create(object_of(source), object_of(target), made)
        call make_child(fill, made, source, status, stat, errmsg)
    end subroutine

    subroutine run_real32(fill, exchange, source, target, stat, errmsg)
        type(ekman_fill), intent(in) :: fill
        type(ekman_exchange), intent(in) :: exchange
        real(real32), intent(in), contiguous, target :: source(..)
        real(real32), intent(inout), contiguous, target :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(fill, run(fill, exchange, real32, source, target), stat, errmsg)
    end subroutine

    subroutine run_real64(fill, exchange, source, target, stat, errmsg)
        type(ekman_fill), intent(in) :: fill
        type(ekman_exchange), intent(in) :: exchange
        real(real64), intent(in), contiguous, target :: source(..)
        real(real64), intent(inout), contiguous, target :: target(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(fill, run(fill, exchange, real64, source, target), stat, errmsg)
    end subroutine

    integer function run(fill, exchange, kind, source, target) result(status)
        type(ekman_fill), intent(in) :: fill
        type(ekman_exchange), intent(in) :: exchange
        integer, intent(in) :: kind
        type(*), target :: source(..), target(..)

        call check_exchange_arrays(exchange, kind, source, target, status)
        status = c_fill_run(object_of(fill), object_of(exchange), address_of(source, status), &
                            address_of(target, status))
    end function

    subroutine ekman_fill_destroy(fill)
        type(ekman_fill), intent(inout) :: fill

        call release(fill, c_fill_destroy)
    end subroutine

end module

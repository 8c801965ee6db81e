! Sending and receiving a model's fields: the part of ekman/context.h that takes arrays.
module ekman_send_module
    use ekman_common_module
    use ekman_context_module
    implicit none
    private
    public :: ekman_send, ekman_recv

    interface ekman_send
        module procedure send_real32, send_real64
    end interface

    interface ekman_recv
        module procedure recv_real32, recv_real64
    end interface

    logical, parameter :: sending = .false., receiving = .true.

contains

    subroutine send_real32(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real32), intent(in), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, pass(context, field, ekman_float, values, sending), stat, errmsg)
    end subroutine

    subroutine send_real64(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real64), intent(in), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, pass(context, field, ekman_double, values, sending), stat, errmsg)
    end subroutine

    subroutine recv_real32(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real32), intent(inout), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, pass(context, field, ekman_float, values, receiving), stat, errmsg)
    end subroutine

    subroutine recv_real64(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real64), intent(inout), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, pass(context, field, ekman_double, values, receiving), stat, errmsg)
    end subroutine

    ! `values` is not declared contiguous, or the compiler would also copy a field that is unneeded.
    integer function pass(context, field, type, values, receives) result(status)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(in) :: type
        type(*), target :: values(..) ! written only if it `receives`
        logical, intent(in) :: receives
        character(len=len_trim(field) + 1) :: name
        integer(int64) :: extents(max_dimensions)
        type(c_array), target :: exposed
        logical :: exposes

        status = ekman_ok
        exposes = receives .or. shim_is_dense(values)
        if (.not. exposes) exposes = ekman_context_wants(context, field, status)
        if (exposes) call expose(context, field, values, exposed, status)
        if (status /= ekman_ok) return

        call put_c_text(field, name)
        call get_extents(values, extents)
        if (receives) then
            status = c_recv(object_of(context), name, type, rank(values), extents, exposed%address)
            call put_back(exposed, values)
        else
            status = c_send(object_of(context), name, type, rank(values), extents, exposed%address)
        end if
    end function

end module

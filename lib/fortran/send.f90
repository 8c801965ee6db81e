! A model's fields, step by step: the part of ekman/context.h that takes arrays.
module ekman_send_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_array_module
    use ekman_context_module
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_send, ekman_recv

    interface ekman_send
        module procedure send_real32, send_real64
    end interface

    interface ekman_recv
        module procedure recv_real32, recv_real64
    end interface

contains

    subroutine send_real32(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real32), intent(in), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, send(context, field, ekman_float, values), stat, errmsg)
    end subroutine

    subroutine send_real64(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real64), intent(in), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, send(context, field, ekman_double, values), stat, errmsg)
    end subroutine

    ! `values` is not declared contiguous, or the compiler would copy a section that nobody wants.
    integer function send(context, field, type, values) result(status)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(in) :: type
        type(*), intent(in), target :: values(..)
        interface
            integer(c_int) function c_send(context, field, type, rank, shape, values) &
                bind(C, name="ekman_send")
                import
                type(c_ptr), value :: context, values
                character(kind=c_char), intent(in) :: field(*)
                integer(c_int), value :: type, rank
                integer(c_int64_t), intent(in) :: shape(*)
            end function
        end interface
        character(len=len_trim(field) + 1) :: name
        integer(int64) :: extents(most_dimensions)
        type(c_array), target :: exposed
        logical :: readable

        status = ekman_ok
        readable = is_dense(values)
        if (.not. readable) readable = ekman_context_wants(context, field, status)
        if (readable) call expose(context, field, values, exposed, status)
        if (status /= ekman_ok) return

        call put_c_text(field, name)
        call get_extents(values, extents)
        status = c_send(object_of(context), name, type, rank(values), extents, exposed%address)
    end function

    subroutine recv_real32(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real32), intent(inout), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, recv(context, field, ekman_float, values), stat, errmsg)
    end subroutine

    subroutine recv_real64(context, field, values, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        real(real64), intent(inout), target :: values(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, recv(context, field, ekman_double, values), stat, errmsg)
    end subroutine

    integer function recv(context, field, type, values) result(status)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(in) :: type
        type(*), intent(inout), target :: values(..)
        interface
            integer(c_int) function c_recv(context, field, type, rank, shape, values) &
                bind(C, name="ekman_recv")
                import
                type(c_ptr), value :: context, values
                character(kind=c_char), intent(in) :: field(*)
                integer(c_int), value :: type, rank
                integer(c_int64_t), intent(in) :: shape(*)
            end function
        end interface
        character(len=len_trim(field) + 1) :: name
        integer(int64) :: extents(most_dimensions)
        type(c_array), target :: exposed

        status = ekman_ok
        call expose(context, field, values, exposed, status)
        if (status /= ekman_ok) return

        call put_c_text(field, name)
        call get_extents(values, extents)
        status = c_recv(object_of(context), name, type, rank(values), extents, exposed%address)
        call put_back(exposed, values)
    end function

end module

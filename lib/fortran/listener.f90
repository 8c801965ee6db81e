! Listeners: ekman/listener.h.
module ekman_listener_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: real64
    use ekman_c_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_listener, set_listener

    abstract interface
        subroutine ekman_listener(event, text, fraction)
            import
            integer, intent(in) :: event
            character(len=*), intent(in) :: text
            real(real64), intent(in) :: fraction
        end subroutine
    end interface

contains

    ! The caller's procedure is the context of `relay`, so there is nothing to keep or free.
    integer function set_listener(setter, object, listener) result(status)
        procedure(c_job_set_listener) :: setter ! that of the world has the same interface
        type(c_ptr), intent(in) :: object
        procedure(ekman_listener), optional :: listener

        if (present(listener)) then
            status = setter(object, c_funloc(relay), transfer(c_funloc(listener), object))
        else
            status = setter(object, c_null_funptr, c_null_ptr)
        end if
    end function

    subroutine relay(context, event, text, fraction) bind(C, name="")
        type(c_funptr), value :: context
        integer(c_int), value :: event
        type(c_ptr), value :: text
        real(c_double), value :: fraction
        procedure(ekman_listener), pointer :: listener

        call c_f_procpointer(context, listener)
        call listener(event, text_from_c(text), fraction)
    end subroutine

end module

! Listeners: ekman/listener.h.
module ekman_listener_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: real64
    use ekman_text_module
    implicit none
    private
    public :: ekman_event_summary, ekman_event_warning, ekman_event_progress, ekman_event_temporary
    public :: ekman_listener
    public :: c_listener_setter, set_listener

    enum, bind(C)
        enumerator :: ekman_event_summary = 0
        enumerator :: ekman_event_warning = 1
        enumerator :: ekman_event_progress = 2
        enumerator :: ekman_event_temporary = 3
    end enum

    abstract interface
        subroutine ekman_listener(event, text, fraction)
            import
            integer, intent(in) :: event
            character(len=*), intent(in) :: text
            real(real64), intent(in) :: fraction
        end subroutine
        integer(c_int) function c_listener_setter(object, listener, context) bind(C)
            import
            type(c_ptr), value :: object
            type(c_funptr), value :: listener, context
        end function
    end interface

contains

    ! The caller's procedure travels as the context of `relay`, so there is nothing to keep or free.
    integer function set_listener(setter, object, listener) result(status)
        procedure(c_listener_setter) :: setter
        type(c_ptr), intent(in) :: object
        procedure(ekman_listener), optional :: listener

        if (present(listener)) then
            status = setter(object, c_funloc(relay), c_funloc(listener))
        else
            status = setter(object, c_null_funptr, c_null_funptr)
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

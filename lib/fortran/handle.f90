! What all handles have in common: a C object, and a runtime that knows why a call failed.
module ekman_handle_module
    use, intrinsic :: iso_c_binding
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: handle, c_destructor, c_action, c_real_setter, c_int64_setter, c_text_setter, &
              c_description, c_fail
    public :: object_of, on_first_rank, make_root, make_child, borrow, release, refuse, report

    type :: handle
        private
        type(c_ptr) :: object = c_null_ptr
        type(c_ptr) :: runtime = c_null_ptr
        logical :: first_rank = .true.
        logical :: borrowed = .false. ! another handle destroys the object
    end type

    ! The shapes that several C functions share.
    abstract interface
        subroutine c_destructor(object) bind(C)
            import
            type(c_ptr), intent(inout) :: object
        end subroutine
        integer(c_int) function c_action(object) bind(C)
            import
            type(c_ptr), value :: object
        end function
        integer(c_int) function c_real_setter(object, number) bind(C)
            import
            type(c_ptr), value :: object
            real(c_double), value :: number
        end function
        integer(c_int) function c_int64_setter(object, number) bind(C)
            import
            type(c_ptr), value :: object
            integer(c_int64_t), value :: number
        end function
        integer(c_int) function c_text_setter(object, text) bind(C)
            import
            type(c_ptr), value :: object
            character(kind=c_char), intent(in) :: text(*)
        end function
        type(c_ptr) function c_description(object) bind(C)
            import
            type(c_ptr), value :: object
        end function
    end interface

    interface
        integer(c_int) function c_fail(runtime, status, message) bind(C, name="ekman_runtime_fail")
            import
            type(c_ptr), value :: runtime
            integer(c_int), value :: status
            character(kind=c_char), intent(in) :: message(*)
        end function
    end interface

contains

    pure type(c_ptr) function object_of(this)
        class(handle), intent(in) :: this

        object_of = this%object
    end function

    pure logical function on_first_rank(this)
        class(handle), intent(in) :: this

        on_first_rank = this%first_rank
    end function

    subroutine make_root(this, object, runtime, first_rank)
        class(handle), intent(inout) :: this
        type(c_ptr), intent(in) :: object, runtime
        logical, intent(in) :: first_rank

        this%object = object
        this%runtime = runtime
        this%first_rank = first_rank
    end subroutine

    subroutine make_child(this, object, parent)
        class(handle), intent(inout) :: this
        type(c_ptr), intent(in) :: object
        class(handle), intent(in) :: parent

        call make_root(this, object, parent%runtime, parent%first_rank)
    end subroutine

    subroutine borrow(this, object, owner)
        class(handle), intent(inout) :: this
        type(c_ptr), intent(in) :: object
        class(handle), intent(in) :: owner

        call make_child(this, object, owner)
        this%borrowed = .true.
    end subroutine

    subroutine release(this, destroy)
        class(handle), intent(inout) :: this
        procedure(c_destructor) :: destroy

        if (.not. this%borrowed) call destroy(this%object)
        this%object = c_null_ptr
        this%runtime = c_null_ptr
    end subroutine

    ! Fails for a reason that C cannot see. The runtime treats it as the failure of a local call, so
    ! a collective call must still be made: it then fails on every rank, with this message.
    subroutine refuse(this, message, status, as)
        class(handle), intent(in) :: this
        character(len=*), intent(in) :: message
        integer, intent(out) :: status
        integer, intent(in), optional :: as

        status = ekman_error_argument
        if (present(as)) status = as
        status = c_fail(this%runtime, status, c_text(message))
    end subroutine

    ! Ends a public call on a handle.
    subroutine report(this, status, stat, errmsg)
        class(handle), intent(in) :: this
        integer, intent(in) :: status
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_description), bind(C, name="ekman_runtime_message") :: c_runtime_message

        if (status == ekman_ok) then
            if (present(stat)) stat = status
        else if (c_associated(this%object)) then
            call conclude(status, text_from_c(c_runtime_message(this%runtime)), this%first_rank, &
                          stat, errmsg)
        else
            call conclude(status, "a handle was not created, or has been destroyed", &
                          this%first_rank, stat, errmsg)
        end if
    end subroutine

end module

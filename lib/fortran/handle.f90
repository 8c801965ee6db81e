! Every handle has a C object, and a runtime that holds the message of a failed call.
module ekman_handle_module
    use, intrinsic :: iso_c_binding
    use ekman_c_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: handle, object_of, on_first_rank, make_root, make_child, borrow, release, reject, &
              report

    type :: handle
        private
        type(c_ptr) :: object = c_null_ptr
        type(c_ptr) :: runtime = c_null_ptr
        logical :: first_rank = .true.
        logical :: borrowed = .false. ! another handle destroys the object
    end type

contains

    pure type(c_ptr) function object_of(this)
        class(handle), intent(in) :: this

        object_of = this%object
    end function

    pure logical function on_first_rank(this)
        class(handle), intent(in) :: this

        on_first_rank = this%first_rank
    end function

    ! A root is a handle with its own communicator, `comm`, which a serial runtime does not have.
    subroutine make_root(this, object, runtime, comm)
        class(handle), intent(inout) :: this
        type(c_ptr), intent(in) :: object, runtime
        integer, intent(in), optional :: comm

        this%object = object
        this%runtime = runtime
        if (present(comm)) this%first_rank = shim_is_first_rank(comm)
    end subroutine

    ! Ends a public call that has created `object` from `parent`.
    subroutine make_child(this, object, parent, status, stat, errmsg)
        class(handle), intent(inout) :: this
        type(c_ptr), intent(in) :: object
        class(handle), intent(in) :: parent
        integer, intent(in) :: status
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call make_root(this, object, parent%runtime)
        this%first_rank = parent%first_rank
        call report(parent, status, stat, errmsg)
    end subroutine

    subroutine borrow(this, object, owner)
        class(handle), intent(inout) :: this
        type(c_ptr), intent(in) :: object
        class(handle), intent(in) :: owner

        call make_child(this, object, owner, ekman_ok)
        this%borrowed = .true.
    end subroutine

    subroutine release(this, destroy)
        class(handle), intent(inout) :: this
        procedure(c_runtime_destroy) :: destroy ! all the destructors have this interface

        if (.not. this%borrowed) call destroy(this%object)
        this%object = c_null_ptr
        this%runtime = c_null_ptr
    end subroutine

    ! Fails for a reason that C cannot see. The runtime treats it as the failure of a local call, so
    ! a collective call must still be made: it then fails on every rank, with this message.
    subroutine reject(this, message, status, as)
        class(handle), intent(in) :: this
        character(len=*), intent(in) :: message
        integer, intent(out) :: status
        integer, intent(in), optional :: as

        status = ekman_error_argument
        if (present(as)) status = as
        status = c_runtime_fail(this%runtime, status, c_text(message))
    end subroutine

    ! Ends a public call on a handle.
    subroutine report(this, status, stat, errmsg)
        class(handle), intent(in) :: this
        integer, intent(in) :: status
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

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

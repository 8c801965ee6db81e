! Runtimes: ekman/runtime.h.
module ekman_runtime_module
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_Comm
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_runtime, ekman_runtime_create, ekman_runtime_create_serial, &
              ekman_runtime_destroy, ekman_runtime_set_threads, ekman_runtime_message, &
              ekman_runtime_fail

    type, extends(handle) :: ekman_runtime
    end type

    interface ekman_runtime_create
        module procedure create_on_integer, create_on_f08, ekman_runtime_create_serial
    end interface

contains

    subroutine create_on_integer(comm, runtime, stat, errmsg)
        integer, intent(in) :: comm
        type(ekman_runtime), intent(out) :: runtime
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function shim_runtime_create(comm, runtime) bind(C)
                import
                integer(c_int), value :: comm
                type(c_ptr), intent(out) :: runtime
            end function
        end interface
        type(c_ptr) :: made
        integer :: status

        status = shim_runtime_create(comm, made)
        call make_root(runtime, made, made, is_first_rank(comm))
        call conclude(status, "cannot create a runtime: "//ekman_status_text(status), &
                      on_first_rank(runtime), stat, errmsg)
    end subroutine

    subroutine create_on_f08(comm, runtime, stat, errmsg)
        type(MPI_Comm), intent(in) :: comm
        type(ekman_runtime), intent(out) :: runtime
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call create_on_integer(comm%MPI_VAL, runtime, stat, errmsg)
    end subroutine

    subroutine ekman_runtime_create_serial(runtime, stat, errmsg)
        type(ekman_runtime), intent(out) :: runtime
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_create_serial(runtime) &
                bind(C, name="ekman_runtime_create_serial")
                import
                type(c_ptr), intent(out) :: runtime
            end function
        end interface
        type(c_ptr) :: made
        integer :: status

        status = c_create_serial(made)
        call make_root(runtime, made, made, .true.)
        call conclude(status, ekman_status_text(status), .true., stat, errmsg)
    end subroutine

    subroutine ekman_runtime_destroy(runtime)
        type(ekman_runtime), intent(inout) :: runtime
        procedure(c_destructor), bind(C, name="ekman_runtime_destroy") :: c_destroy

        call release(runtime, c_destroy)
    end subroutine

    subroutine ekman_runtime_set_threads(runtime, threads, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: threads
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_set_threads(runtime, threads) &
                bind(C, name="ekman_runtime_set_threads")
                import
                type(c_ptr), value :: runtime
                integer(c_int), value :: threads
            end function
        end interface

        call report(runtime, c_set_threads(object_of(runtime), threads), stat, errmsg)
    end subroutine

    function ekman_runtime_message(runtime) result(text)
        type(ekman_runtime), intent(in) :: runtime
        character(len=:), allocatable :: text
        procedure(c_description), bind(C, name="ekman_runtime_message") :: c_runtime_message

        text = text_from_c(c_runtime_message(object_of(runtime)))
    end function

    subroutine ekman_runtime_fail(runtime, status, message)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: status
        character(len=*), intent(in) :: message
        integer :: recorded

        recorded = c_fail(object_of(runtime), status, c_text(message))
    end subroutine

end module

! Runtimes: ekman/runtime.h.
module ekman_runtime_module
    use mpi_f08, only: MPI_Comm
    use ekman_common_module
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
        type(c_ptr) :: made
        integer :: status

        status = shim_runtime_create(comm, made)
        call make_root(runtime, made, made, comm)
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
        type(c_ptr) :: made
        integer :: status

        status = c_runtime_create_serial(made)
        call make_root(runtime, made, made)
        call conclude(status, ekman_status_text(status), .true., stat, errmsg)
    end subroutine

    subroutine ekman_runtime_destroy(runtime)
        type(ekman_runtime), intent(inout) :: runtime

        call release(runtime, c_runtime_destroy)
    end subroutine

    subroutine ekman_runtime_set_threads(runtime, threads, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: threads
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(runtime, c_runtime_set_threads(object_of(runtime), threads), stat, errmsg)
    end subroutine

    function ekman_runtime_message(runtime) result(text)
        type(ekman_runtime), intent(in) :: runtime
        character(len=:), allocatable :: text

        text = text_from_c(c_runtime_message(object_of(runtime)))
    end function

    subroutine ekman_runtime_fail(runtime, status, message)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: status
        character(len=*), intent(in) :: message
        integer :: recorded

        recorded = c_runtime_fail(object_of(runtime), status, c_text(message))
    end subroutine

end module

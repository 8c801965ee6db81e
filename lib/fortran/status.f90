! Statuses, and how one reaches the caller: through `stat` and `errmsg`, or by ending the job.
module ekman_status_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use ekman_text_module
    implicit none
    private
    public :: ekman_ok, ekman_error_argument, ekman_error_input, ekman_error_file, &
              ekman_error_limit, ekman_error_memory, ekman_error_mpi, ekman_error_timeout
    public :: ekman_status_text, ekman_version
    public :: conclude, is_first_rank

    enum, bind(C)
        enumerator :: ekman_ok = 0
        enumerator :: ekman_error_argument = 1
        enumerator :: ekman_error_input = 2
        enumerator :: ekman_error_file = 3
        enumerator :: ekman_error_limit = 4
        enumerator :: ekman_error_memory = 5
        enumerator :: ekman_error_mpi = 6
        enumerator :: ekman_error_timeout = 7
    end enum

contains

    function ekman_status_text(status) result(text)
        integer, intent(in) :: status
        character(len=:), allocatable :: text
        interface
            type(c_ptr) function c_status_text(status) bind(C, name="ekman_status_text")
                import
                integer(c_int), value :: status
            end function
        end interface

        text = text_from_c(c_status_text(status))
    end function

    function ekman_version() result(text)
        character(len=:), allocatable :: text
        interface
            type(c_ptr) function c_version() bind(C, name="ekman_version")
                import
            end function
        end interface

        text = text_from_c(c_version())
    end function

    ! Ends a public call. As in ALLOCATE, success leaves `errmsg` as it was.
    subroutine conclude(status, message, on_first_rank, stat, errmsg)
        integer, intent(in) :: status
        character(len=*), intent(in) :: message
        logical, intent(in) :: on_first_rank
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        if (present(stat)) stat = status
        if (status == ekman_ok) return
        if (present(errmsg)) errmsg = message
        if (.not. present(stat)) call end_job(message, on_first_rank)
    end subroutine

    ! Most failures happen on every rank, and should be printed once. So the others give the first
    ! rank time to end the job, and speak only if it has not.
    subroutine end_job(message, on_first_rank)
        character(len=*), intent(in) :: message
        logical, intent(in) :: on_first_rank
        interface
            subroutine shim_wait_for_abort() bind(C)
            end subroutine
            subroutine shim_abort_if_parallel() bind(C)
            end subroutine
        end interface

        if (.not. on_first_rank) call shim_wait_for_abort()
        write (error_unit, "(2a)") "ekman: ", message
        flush (error_unit)
        call shim_abort_if_parallel()
        error stop 1, quiet=.true.
    end subroutine

    logical function is_first_rank(comm)
        integer, intent(in) :: comm
        interface
            logical(c_bool) function shim_is_first_rank(comm) bind(C)
                import
                integer(c_int), value :: comm
            end function
        end interface

        is_first_rank = shim_is_first_rank(comm)
    end function

end module

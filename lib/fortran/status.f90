! A status reaches the caller through `stat` and `errmsg`, or else a failure ends the job.
module ekman_status_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use ekman_c_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_status_text, ekman_version
    public :: conclude

contains

    function ekman_status_text(status) result(text)
        integer, intent(in) :: status
        character(len=:), allocatable :: text

        text = text_from_c(c_status_text(status))
    end function

    function ekman_version() result(text)
        character(len=:), allocatable :: text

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
    ! rank time to end the job, and print only if it has not.
    subroutine end_job(message, on_first_rank)
        character(len=*), intent(in) :: message
        logical, intent(in) :: on_first_rank

        if (.not. on_first_rank) call shim_wait_for_abort()
        write (error_unit, "(2a)") "ekman: ", message
        flush (error_unit)
        call shim_abort_if_parallel()
        error stop 1, quiet=.true.
    end subroutine

end module

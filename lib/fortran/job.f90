! Whole jobs on files: ekman/job.h.
module ekman_job_module
    use ekman_common_module
    use ekman_listener_module
    use ekman_runtime_module
    implicit none
    private
    public :: ekman_job, ekman_job_create, ekman_job_destroy, ekman_job_set, &
              ekman_job_set_listener, ekman_job_run

    type, extends(handle) :: ekman_job
    end type

contains

    subroutine ekman_job_create(runtime, command, job, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        character(len=*), intent(in) :: command
        type(ekman_job), intent(out) :: job
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_job_create(object_of(runtime), c_text(command), made)
        call make_child(job, made, runtime, status, stat, errmsg)
    end subroutine

    subroutine ekman_job_destroy(job)
        type(ekman_job), intent(inout) :: job

        call release(job, c_job_destroy)
    end subroutine

    ! A switch has no value.
    subroutine ekman_job_set(job, option, value, stat, errmsg)
        type(ekman_job), intent(in) :: job
        character(len=*), intent(in) :: option
        character(len=*), intent(in), optional :: value
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: c_value

        call c_text_if_present(value, c_value)
        call report(job, c_job_set(object_of(job), c_text(option), c_value), stat, errmsg)
    end subroutine

    subroutine ekman_job_set_listener(job, listener, stat, errmsg)
        type(ekman_job), intent(in) :: job
        procedure(ekman_listener), optional :: listener
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(job, set_listener(c_job_set_listener, object_of(job), listener), stat, errmsg)
    end subroutine

    subroutine ekman_job_run(job, stat, errmsg)
        type(ekman_job), intent(in) :: job
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(job, c_job_run(object_of(job)), stat, errmsg)
    end subroutine

end module

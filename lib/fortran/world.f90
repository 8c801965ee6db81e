! The world: ekman/world.h.
module ekman_world_module
    use mpi_f08, only: MPI_Comm, MPI_COMM_NULL
    use ekman_common_module
    use ekman_listener_module
    implicit none
    private
    public :: ekman_world, ekman_world_create, ekman_world_message, ekman_world_set_memory, &
              ekman_world_set_time_limit, ekman_world_set_listener, ekman_world_connect, &
              ekman_world_serve, ekman_world_interrupt, ekman_world_finish, ekman_world_destroy, &
              ekman_abort

    type, extends(handle) :: ekman_world
    end type

    interface ekman_world_create
        module procedure create_on_integer, create_on_f08
    end interface

    interface ekman_world_set_memory
        module procedure set_memory_int64, set_memory_integer
    end interface

contains

    ! A server passes only `comm` and `world`.
    subroutine create_on_integer(comm, model, path, world, model_comm, stat, errmsg)
        integer, intent(in) :: comm
        character(len=*), intent(in), optional :: model, path
        type(ekman_world), intent(out) :: world
        integer, intent(out), optional :: model_comm
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: c_model, c_path
        type(c_ptr) :: made
        integer :: status, own_comm

        call c_text_if_present(model, c_model)
        call c_text_if_present(path, c_path)
        own_comm = MPI_COMM_NULL%MPI_VAL
        status = shim_world_create(comm, c_model, c_path, made, own_comm)
        if (present(model_comm)) model_comm = own_comm

        if (own_comm == MPI_COMM_NULL%MPI_VAL) own_comm = comm
        call make_root(world, made, c_null_ptr, own_comm)
        call report_world(world, status, stat, errmsg)
    end subroutine

    subroutine create_on_f08(comm, model, path, world, model_comm, stat, errmsg)
        type(MPI_Comm), intent(in) :: comm
        character(len=*), intent(in), optional :: model, path
        type(ekman_world), intent(out) :: world
        type(MPI_Comm), intent(out), optional :: model_comm
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: own_comm

        call create_on_integer(comm%MPI_VAL, model, path, world, own_comm, stat, errmsg)
        if (present(model_comm)) model_comm%MPI_VAL = own_comm
    end subroutine

    function ekman_world_message(world) result(text)
        type(ekman_world), intent(in) :: world
        character(len=:), allocatable :: text

        text = text_from_c(c_world_message(object_of(world)))
    end function

    subroutine set_memory_int64(world, bytes, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer(int64), intent(in) :: bytes
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, c_world_set_memory(object_of(world), bytes), stat, errmsg)
    end subroutine

    subroutine set_memory_integer(world, bytes, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer, intent(in) :: bytes
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_memory_int64(world, int(bytes, int64), stat, errmsg)
    end subroutine

    subroutine ekman_world_set_time_limit(world, seconds, stat, errmsg)
        type(ekman_world), intent(in) :: world
        real(real64), intent(in) :: seconds
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, c_world_set_time_limit(object_of(world), seconds), stat, errmsg)
    end subroutine

    ! Without a listener, warnings are discarded.
    subroutine ekman_world_set_listener(world, listener, stat, errmsg)
        type(ekman_world), intent(in) :: world
        procedure(ekman_listener), optional :: listener
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, set_listener(c_world_set_listener, object_of(world), listener), &
                          stat, errmsg)
    end subroutine

    subroutine ekman_world_connect(world, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, c_world_connect(object_of(world)), stat, errmsg)
    end subroutine

    subroutine ekman_world_serve(world, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, c_world_serve(object_of(world)), stat, errmsg)
    end subroutine

    subroutine ekman_world_interrupt(world, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, c_world_interrupt(object_of(world)), stat, errmsg)
    end subroutine

    subroutine ekman_world_finish(world, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report_world(world, c_world_finish(object_of(world)), stat, errmsg)
    end subroutine

    subroutine ekman_world_destroy(world)
        type(ekman_world), intent(inout) :: world

        call release(world, c_world_destroy)
    end subroutine

    subroutine ekman_abort(world, status)
        type(ekman_world), intent(in), optional :: world
        integer, intent(in) :: status

        if (present(world)) then
            call c_abort(object_of(world), status)
        else
            call c_abort(c_null_ptr, status)
        end if
    end subroutine

    ! The world holds its own message, whereas other handles use that of their runtime.
    subroutine report_world(world, status, stat, errmsg)
        type(ekman_world), intent(in) :: world
        integer, intent(in) :: status
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call conclude(status, ekman_world_message(world), on_first_rank(world), stat, errmsg)
    end subroutine

end module

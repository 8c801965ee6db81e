! Contexts, their domains and axes, and their steps: ekman/context.h.
module ekman_context_module
    use mpi_f08, only: MPI_Comm
    use ekman_common_module
    use ekman_grid_module
    use ekman_runtime_module
    use ekman_world_module
    implicit none
    private
    public :: ekman_context, ekman_context_create, ekman_context_destroy, ekman_context_runtime, &
              ekman_context_message, ekman_context_set_domain, ekman_context_set_halo, &
              ekman_context_set_points, ekman_context_set_axis, ekman_context_set_restart, &
              ekman_context_start, ekman_context_step, ekman_context_current_step, &
              ekman_context_date, ekman_context_wants, ekman_context_uses, ekman_context_save, &
              ekman_context_finish, ekman_context_offers, ekman_context_renews, &
              ekman_context_set_areas

    type, extends(handle) :: ekman_context
    end type

    interface ekman_context_create
        module procedure create_on_integer, create_on_f08
    end interface

    interface ekman_context_set_points
        module procedure set_points_int64, set_points_integer
    end interface

    interface ekman_context_step
        module procedure step_int64, step_integer
    end interface

contains

    subroutine create_on_integer(world, id, comm, context, stat, errmsg)
        type(ekman_world), intent(in) :: world
        character(len=*), intent(in) :: id
        integer, intent(in) :: comm
        type(ekman_context), intent(out) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = shim_context_create(object_of(world), c_text(id), comm, made)
        call make_root(context, made, c_context_runtime(made), comm)
        call conclude(status, ekman_world_message(world), on_first_rank(context), stat, errmsg)
    end subroutine

    subroutine create_on_f08(world, id, comm, context, stat, errmsg)
        type(ekman_world), intent(in) :: world
        character(len=*), intent(in) :: id
        type(MPI_Comm), intent(in) :: comm
        type(ekman_context), intent(out) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call create_on_integer(world, id, comm%MPI_VAL, context, stat, errmsg)
    end subroutine

    subroutine ekman_context_destroy(context)
        type(ekman_context), intent(inout) :: context

        call release(context, c_context_destroy)
    end subroutine

    ! The runtime belongs to the world, so destroying the result has no effect.
    type(ekman_runtime) function ekman_context_runtime(context) result(runtime)
        type(ekman_context), intent(in) :: context

        call borrow(runtime, c_context_runtime(object_of(context)), context)
    end function

    function ekman_context_message(context) result(text)
        type(ekman_context), intent(in) :: context
        character(len=:), allocatable :: text

        text = text_from_c(c_context_message(object_of(context)))
    end function

    subroutine ekman_context_set_domain(context, id, grid, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        type(ekman_grid), intent(in) :: grid
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_set_domain(object_of(context), c_text(id), &
                                                  object_of(grid)), stat, errmsg)
    end subroutine

    subroutine ekman_context_set_halo(context, id, i_before, i_after, j_before, j_after, stat, &
                                      errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        integer, intent(in) :: i_before, i_after, j_before, j_after
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_set_halo(object_of(context), c_text(id), i_before, i_after, &
                                                j_before, j_after), stat, errmsg)
    end subroutine

    ! Positions count this rank's cells from 1. A position of 0 or less means no cell.
    subroutine set_points_int64(context, id, positions, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        integer(int64), intent(in) :: positions(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_set_points(object_of(context), c_text(id), &
                                                  size_of(positions), &
                                                  max(positions, 0_int64) - 1), stat, errmsg)
    end subroutine

    subroutine set_points_integer(context, id, positions, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        integer, intent(in) :: positions(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_points_int64(context, id, int(positions, int64), stat, errmsg)
    end subroutine

    subroutine ekman_context_set_areas(context, id, areas, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        real(real64), intent(in), contiguous, target :: areas(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_set_areas(object_of(context), c_text(id), size_of(areas), &
                                                 address_of(areas)), stat, errmsg)
    end subroutine

    ! `bounds` has the shape (2, n). An axis with neither array needs its `count`.
    subroutine ekman_context_set_axis(context, id, values, bounds, count, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        real(real64), intent(in), target, optional :: values(..), bounds(..)
        integer, intent(in), optional :: count
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(cell_shape) :: axis
        type(c_array), target :: c_values, c_bounds
        integer :: status

        if (present(bounds)) axis%count = size_of(bounds)/2
        if (present(values)) axis%count = size_of(values)
        if (present(count)) axis%count = count

        status = ekman_ok
        call check_cells(context, "values", values, axis, status, c_values)
        call check_cells(context, "bounds", bounds, axis, status, c_bounds, width=2)
        if (status == ekman_ok) then
            status = c_context_set_axis(object_of(context), c_text(id), axis%count, &
                                        c_values%address, c_bounds%address)
        end if
        call report(context, status, stat, errmsg)
    end subroutine

    subroutine ekman_context_set_restart(context, path, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: path
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_set_restart(object_of(context), c_text(path)), stat, errmsg)
    end subroutine

    subroutine ekman_context_start(context, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_start(object_of(context)), stat, errmsg)
    end subroutine

    subroutine step_int64(context, step, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer(int64), intent(in) :: step
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_step(object_of(context), step), stat, errmsg)
    end subroutine

    subroutine step_integer(context, step, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer, intent(in) :: step
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call step_int64(context, int(step, int64), stat, errmsg)
    end subroutine

    pure integer(int64) function ekman_context_current_step(context)
        type(ekman_context), intent(in) :: context

        ekman_context_current_step = c_context_current_step(object_of(context))
    end function

    ! Returns the year, month, day, hour, minute and second.
    function ekman_context_date(context, stat, errmsg) result(date)
        type(ekman_context), intent(in) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: date(6)

        date = 0
        call report(context, c_context_date(object_of(context), date), stat, errmsg)
    end function

    logical function ekman_context_wants(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        ekman_context_wants = ask(c_context_wants, context, field, stat, errmsg)
    end function

    logical function ekman_context_uses(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        ekman_context_uses = ask(c_context_uses, context, field, stat, errmsg)
    end function

    logical function ekman_context_offers(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        ekman_context_offers = ask(c_context_offers, context, field, stat, errmsg)
    end function

    logical function ekman_context_renews(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        ekman_context_renews = ask(c_context_renews, context, field, stat, errmsg)
    end function

    logical function ask(question, context, field, stat, errmsg)
        procedure(c_context_wants) :: question
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=len_trim(field) + 1) :: name
        logical(c_bool) :: answer

        call put_c_text(field, name)
        answer = .false.
        call report(context, question(object_of(context), name, answer), stat, errmsg)
        ask = answer
    end function

    subroutine ekman_context_save(context, path, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: path
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_save(object_of(context), c_text(path)), stat, errmsg)
    end subroutine

    subroutine ekman_context_finish(context, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(context, c_context_finish(object_of(context)), stat, errmsg)
    end subroutine

end module

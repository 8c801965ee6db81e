! Contexts, their domains and axes, and their steps: ekman/context.h.
module ekman_context_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi_f08, only: MPI_Comm
    use ekman_array_module
    use ekman_grid_module
    use ekman_handle_module
    use ekman_runtime_module
    use ekman_status_module
    use ekman_text_module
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

    abstract interface
        integer(c_int) function c_question(context, field, answer) bind(C)
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: field(*)
            logical(c_bool), intent(inout) :: answer
        end function
    end interface

contains

    subroutine create_on_integer(world, id, comm, context, stat, errmsg)
        type(ekman_world), intent(in) :: world
        character(len=*), intent(in) :: id
        integer, intent(in) :: comm
        type(ekman_context), intent(out) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function shim_context_create(world, id, comm, context) bind(C)
                import
                type(c_ptr), value :: world
                character(kind=c_char), intent(in) :: id(*)
                integer(c_int), value :: comm
                type(c_ptr), intent(out) :: context
            end function
        end interface
        procedure(c_description), bind(C, name="ekman_context_runtime") :: c_runtime
        type(c_ptr) :: made
        integer :: status

        status = shim_context_create(object_of(world), c_text(id), comm, made)
        call make_root(context, made, c_runtime(made), is_first_rank(comm))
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
        procedure(c_destructor), bind(C, name="ekman_context_destroy") :: c_destroy

        call release(context, c_destroy)
    end subroutine

    ! It belongs to the world, so destroying it does nothing.
    type(ekman_runtime) function ekman_context_runtime(context) result(runtime)
        type(ekman_context), intent(in) :: context
        procedure(c_description), bind(C, name="ekman_context_runtime") :: c_runtime

        call borrow(runtime, c_runtime(object_of(context)), context)
    end function

    function ekman_context_message(context) result(text)
        type(ekman_context), intent(in) :: context
        character(len=:), allocatable :: text
        procedure(c_description), bind(C, name="ekman_context_message") :: c_context_message

        text = text_from_c(c_context_message(object_of(context)))
    end function

    subroutine ekman_context_set_domain(context, id, grid, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        type(ekman_grid), intent(in) :: grid
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_set_domain(context, id, grid) &
                bind(C, name="ekman_context_set_domain")
                import
                type(c_ptr), value :: context, grid
                character(kind=c_char), intent(in) :: id(*)
            end function
        end interface

        call report(context, c_set_domain(object_of(context), c_text(id), object_of(grid)), stat, &
                    errmsg)
    end subroutine

    subroutine ekman_context_set_halo(context, id, i_before, i_after, j_before, j_after, stat, &
                                      errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        integer, intent(in) :: i_before, i_after, j_before, j_after
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_set_halo(context, id, i_before, i_after, j_before, j_after) &
                bind(C, name="ekman_context_set_halo")
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: id(*)
                integer(c_int), value :: i_before, i_after, j_before, j_after
            end function
        end interface

        call report(context, c_set_halo(object_of(context), c_text(id), i_before, i_after, &
                                        j_before, j_after), stat, errmsg)
    end subroutine

    ! Positions count this rank's cells from 1. A point at 0 or less is no cell.
    subroutine set_points_int64(context, id, positions, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: id
        integer(int64), intent(in) :: positions(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_set_points(context, id, count, positions) &
                bind(C, name="ekman_context_set_points")
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: id(*)
                integer(c_int64_t), value :: count
                integer(c_int64_t), intent(in) :: positions(*)
            end function
        end interface

        call report(context, c_set_points(object_of(context), c_text(id), &
                                          size(positions, kind=int64), &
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
        interface
            integer(c_int) function c_set_areas(context, id, count, areas) &
                bind(C, name="ekman_context_set_areas")
                import
                type(c_ptr), value :: context, areas
                character(kind=c_char), intent(in) :: id(*)
                integer(c_int64_t), value :: count
            end function
        end interface

        call report(context, c_set_areas(object_of(context), c_text(id), size_of(areas), &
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
        interface
            integer(c_int) function c_set_axis(context, id, count, values, bounds) &
                bind(C, name="ekman_context_set_axis")
                import
                type(c_ptr), value :: context, values, bounds
                character(kind=c_char), intent(in) :: id(*)
                integer(c_int64_t), value :: count
            end function
        end interface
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
            status = c_set_axis(object_of(context), c_text(id), axis%count, c_values%address, &
                                c_bounds%address)
        end if
        call report(context, status, stat, errmsg)
    end subroutine

    subroutine ekman_context_set_restart(context, path, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: path
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_text_setter), bind(C, name="ekman_context_set_restart") :: c_set_restart

        call report(context, c_set_restart(object_of(context), c_text(path)), stat, errmsg)
    end subroutine

    subroutine ekman_context_start(context, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_action), bind(C, name="ekman_context_start") :: c_start

        call report(context, c_start(object_of(context)), stat, errmsg)
    end subroutine

    subroutine step_int64(context, step, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer(int64), intent(in) :: step
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_int64_setter), bind(C, name="ekman_context_step") :: c_step

        call report(context, c_step(object_of(context), step), stat, errmsg)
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
        interface
            pure integer(c_int64_t) function c_current_step(context) &
                bind(C, name="ekman_context_current_step")
                import
                type(c_ptr), value :: context
            end function
        end interface

        ekman_context_current_step = c_current_step(object_of(context))
    end function

    ! Year, month, day, hour, minute and second.
    function ekman_context_date(context, stat, errmsg) result(date)
        type(ekman_context), intent(in) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: date(6)
        interface
            integer(c_int) function c_date(context, date) bind(C, name="ekman_context_date")
                import
                type(c_ptr), value :: context
                integer(c_int), intent(inout) :: date(6)
            end function
        end interface

        date = 0
        call report(context, c_date(object_of(context), date), stat, errmsg)
    end function

    logical function ekman_context_wants(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_question), bind(C, name="ekman_context_wants") :: c_wants

        ekman_context_wants = ask(c_wants, context, field, stat, errmsg)
    end function

    logical function ekman_context_uses(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_question), bind(C, name="ekman_context_uses") :: c_uses

        ekman_context_uses = ask(c_uses, context, field, stat, errmsg)
    end function

    logical function ekman_context_offers(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_question), bind(C, name="ekman_context_offers") :: c_offers

        ekman_context_offers = ask(c_offers, context, field, stat, errmsg)
    end function

    logical function ekman_context_renews(context, field, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: field
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_question), bind(C, name="ekman_context_renews") :: c_renews

        ekman_context_renews = ask(c_renews, context, field, stat, errmsg)
    end function

    logical function ask(question, context, field, stat, errmsg)
        procedure(c_question) :: question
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
        procedure(c_text_setter), bind(C, name="ekman_context_save") :: c_save

        call report(context, c_save(object_of(context), c_text(path)), stat, errmsg)
    end subroutine

    subroutine ekman_context_finish(context, stat, errmsg)
        type(ekman_context), intent(in) :: context
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_action), bind(C, name="ekman_context_finish") :: c_finish

        call report(context, c_finish(object_of(context)), stat, errmsg)
    end subroutine

end module

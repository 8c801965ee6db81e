! Plans: ekman/plan.h.
module ekman_plan_module
    use ekman_common_module
    use ekman_distribution_module
    use ekman_weights_module
    implicit none
    private
    public :: ekman_plan, ekman_plan_create, ekman_plan_create_copy, ekman_plan_destroy, &
              ekman_plan_reached
    public :: get_plan_cells

    type, extends(handle) :: ekman_plan
        private
        type(cell_shape) :: source, target
    end type

    interface ekman_plan_create
        module procedure create_from_weights, ekman_plan_create_copy
    end interface

contains

    subroutine create_from_weights(weights, source, target, plan, stat, errmsg)
        type(ekman_weights), intent(in) :: weights
        type(ekman_distribution), intent(in) :: source, target
        type(ekman_plan), intent(out) :: plan
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_plan_create(object_of(weights), object_of(source), object_of(target), made)
        call make_child(plan, made, weights, status, stat, errmsg)
        plan%source = cells_of(source)
        plan%target = cells_of(target)
    end subroutine

    subroutine ekman_plan_create_copy(source, target, plan, stat, errmsg)
        type(ekman_distribution), intent(in) :: source, target
        type(ekman_plan), intent(out) :: plan
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_plan_create_copy(object_of(source), object_of(target), made)
        call make_child(plan, made, source, status, stat, errmsg)
        plan%source = cells_of(source)
        plan%target = cells_of(target)
    end subroutine

    subroutine ekman_plan_destroy(plan)
        type(ekman_plan), intent(inout) :: plan

        call release(plan, c_plan_destroy)
    end subroutine

    subroutine ekman_plan_reached(plan, reached, stat, errmsg)
        type(ekman_plan), intent(in) :: plan
        logical, intent(out), contiguous, target :: reached(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), allocatable :: bytes(:)
        logical, pointer :: view(:)
        integer :: status

        allocate (bytes(plan%target%count))
        status = ekman_ok
        call check_cells(plan, "reached", reached, plan%target, status)
        if (status == ekman_ok) status = c_plan_reached(object_of(plan), bytes)
        view => flat(reached)
        if (status == ekman_ok) view = bytes /= 0
        call report(plan, status, stat, errmsg)
    end subroutine

    subroutine get_plan_cells(plan, source, target)
        type(ekman_plan), intent(in) :: plan
        type(cell_shape), intent(out) :: source, target

        source = plan%source
        target = plan%target
    end subroutine

end module

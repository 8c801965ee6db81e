! Plans: ekman/plan.h.
module ekman_plan_module
    use, intrinsic :: iso_c_binding
    use ekman_array_module
    use ekman_distribution_module
    use ekman_handle_module
    use ekman_status_module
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
        interface
            integer(c_int) function c_create(weights, source, target, plan) &
                bind(C, name="ekman_plan_create")
                import
                type(c_ptr), value :: weights, source, target
                type(c_ptr), intent(out) :: plan
            end function
        end interface
        type(c_ptr) :: made
        integer :: status

        status = c_create(object_of(weights), object_of(source), object_of(target), made)
        call keep(plan, made, source, target)
        call report(weights, status, stat, errmsg)
    end subroutine

    subroutine ekman_plan_create_copy(source, target, plan, stat, errmsg)
        type(ekman_distribution), intent(in) :: source, target
        type(ekman_plan), intent(out) :: plan
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_create_copy(source, target, plan) &
                bind(C, name="ekman_plan_create_copy")
                import
                type(c_ptr), value :: source, target
                type(c_ptr), intent(out) :: plan
            end function
        end interface
        type(c_ptr) :: made
        integer :: status

        status = c_create_copy(object_of(source), object_of(target), made)
        call keep(plan, made, source, target)
        call report(source, status, stat, errmsg)
    end subroutine

    subroutine keep(plan, made, source, target)
        type(ekman_plan), intent(inout) :: plan
        type(c_ptr), intent(in) :: made
        type(ekman_distribution), intent(in) :: source, target

        call make_child(plan, made, source)
        plan%source = cells_of(source)
        plan%target = cells_of(target)
    end subroutine

    subroutine ekman_plan_destroy(plan)
        type(ekman_plan), intent(inout) :: plan
        procedure(c_destructor), bind(C, name="ekman_plan_destroy") :: c_destroy

        call release(plan, c_destroy)
    end subroutine

    subroutine ekman_plan_reached(plan, reached, stat, errmsg)
        type(ekman_plan), intent(in) :: plan
        logical, intent(out), contiguous, target :: reached(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_reached(plan, reached) bind(C, name="ekman_plan_reached")
                import
                type(c_ptr), value :: plan
                integer(c_int8_t), intent(out) :: reached(*)
            end function
        end interface
        integer(c_int8_t), allocatable :: bytes(:)
        logical, pointer :: view(:)
        integer :: status

        allocate (bytes(plan%target%count))
        status = ekman_ok
        call check_cells(plan, "reached", reached, plan%target, status)
        if (status == ekman_ok) status = c_reached(object_of(plan), bytes)
        if (status == ekman_ok) then
            view => flat(reached)
            view = bytes /= 0
        end if
        call report(plan, status, stat, errmsg)
    end subroutine

    subroutine get_plan_cells(plan, source, target)
        type(ekman_plan), intent(in) :: plan
        type(cell_shape), intent(out) :: source, target

        source = plan%source
        target = plan%target
    end subroutine

end module

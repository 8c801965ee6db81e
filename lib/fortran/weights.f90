! Weights: ekman/weights.h, with indices from 1.
module ekman_weights_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use ekman_array_module
    use ekman_distribution_module
    use ekman_grid_module
    use ekman_handle_module
    use ekman_runtime_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_rule_sum, ekman_rule_mean, ekman_rule_half_mean, ekman_rule_vote
    public :: ekman_weights, ekman_weights_compute, ekman_weights_create, ekman_weights_read, &
              ekman_weights_write, ekman_weights_destroy

    type, extends(handle) :: ekman_weights
    end type

    enum, bind(C)
        enumerator :: ekman_rule_sum = 0
        enumerator :: ekman_rule_mean = 1
        enumerator :: ekman_rule_half_mean = 2
        enumerator :: ekman_rule_vote = 3
    end enum

    interface ekman_weights_create
        module procedure create_from_int64, create_from_integer
    end interface

    abstract interface
        integer(c_int) function c_between_grids(source, target, text, weights) bind(C)
            import
            type(c_ptr), value :: source, target
            character(kind=c_char), intent(in) :: text(*)
            type(c_ptr), intent(out) :: weights
        end function
    end interface

contains

    subroutine ekman_weights_compute(source, target, method, weights, stat, errmsg)
        type(ekman_grid), intent(in) :: source, target
        character(len=*), intent(in) :: method
        type(ekman_weights), intent(out) :: weights
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_between_grids), bind(C, name="ekman_weights_compute") :: c_compute
        type(c_ptr) :: made
        integer :: status

        status = c_compute(object_of(source), object_of(target), c_text(method), made)
        call make_child(weights, made, source)
        call report(source, status, stat, errmsg)
    end subroutine

    subroutine create_from_int64(runtime, source_size, target_size, sources, targets, values, &
                                 rule, weights, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer(int64), intent(in) :: source_size, target_size, sources(:), targets(:)
        real(real64), intent(in) :: values(:)
        integer, intent(in) :: rule
        type(ekman_weights), intent(out) :: weights
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_create(runtime, source_size, target_size, count, sources, &
                                             targets, values, rule, weights) &
                bind(C, name="ekman_weights_create")
                import
                type(c_ptr), value :: runtime
                integer(c_int64_t), value :: source_size, target_size, count
                integer(c_int64_t), intent(in) :: sources(*), targets(*)
                real(c_double), intent(in) :: values(*)
                integer(c_int), value :: rule
                type(c_ptr), intent(out) :: weights
            end function
        end interface
        type(cell_shape) :: links
        type(c_ptr) :: made
        integer :: status

        links%count = size(values, kind=int64)
        status = ekman_ok
        call check_cells(runtime, "sources", sources, links, status)
        call check_cells(runtime, "targets", targets, links, status)
        call check_indices(runtime, "sources", sources, source_size, status)
        call check_indices(runtime, "targets", targets, target_size, status)
        if (status /= ekman_ok) links%count = 0

        status = c_create(object_of(runtime), source_size, target_size, links%count, &
                          sources(:links%count) - 1, targets(:links%count) - 1, values, rule, made)
        call make_child(weights, made, runtime)
        call report(runtime, status, stat, errmsg)
    end subroutine

    subroutine create_from_integer(runtime, source_size, target_size, sources, targets, values, &
                                   rule, weights, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: source_size, target_size, sources(:), targets(:)
        real(real64), intent(in) :: values(:)
        integer, intent(in) :: rule
        type(ekman_weights), intent(out) :: weights
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call create_from_int64(runtime, int(source_size, int64), int(target_size, int64), &
                               int(sources, int64), int(targets, int64), values, rule, weights, &
                               stat, errmsg)
    end subroutine

    subroutine ekman_weights_read(source, target, path, weights, stat, errmsg)
        type(ekman_grid), intent(in) :: source, target
        character(len=*), intent(in) :: path
        type(ekman_weights), intent(out) :: weights
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_between_grids), bind(C, name="ekman_weights_read") :: c_read
        type(c_ptr) :: made
        integer :: status

        status = c_read(object_of(source), object_of(target), c_text(path), made)
        call make_child(weights, made, source)
        call report(source, status, stat, errmsg)
    end subroutine

    subroutine ekman_weights_write(weights, source, target, layout, path, stat, errmsg)
        type(ekman_weights), intent(in) :: weights
        type(ekman_grid), intent(in) :: source, target
        character(len=*), intent(in) :: layout, path
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_write(weights, source, target, layout, path) &
                bind(C, name="ekman_weights_write")
                import
                type(c_ptr), value :: weights, source, target
                character(kind=c_char), intent(in) :: layout(*), path(*)
            end function
        end interface

        call report(weights, c_write(object_of(weights), object_of(source), object_of(target), &
                                     c_text(layout), c_text(path)), stat, errmsg)
    end subroutine

    subroutine ekman_weights_destroy(weights)
        type(ekman_weights), intent(inout) :: weights
        procedure(c_destructor), bind(C, name="ekman_weights_destroy") :: c_destroy

        call release(weights, c_destroy)
    end subroutine

end module

! Weights: ekman/weights.h, with indices from 1.
module ekman_weights_module
    use ekman_common_module
    use ekman_distribution_module
    use ekman_grid_module
    use ekman_runtime_module
    implicit none
    private
    public :: ekman_weights, ekman_weights_compute, ekman_weights_create, ekman_weights_read, &
              ekman_weights_write, ekman_weights_destroy

    type, extends(handle) :: ekman_weights
    end type

    interface ekman_weights_create
        module procedure create_from_int64, create_from_integer
    end interface

contains

    subroutine ekman_weights_compute(source, target, method, weights, stat, errmsg)
        type(ekman_grid), intent(in) :: source, target
        character(len=*), intent(in) :: method
        type(ekman_weights), intent(out) :: weights
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_weights_compute(object_of(source), object_of(target), c_text(method), made)
        call make_child(weights, made, source, status, stat, errmsg)
    end subroutine

    subroutine create_from_int64(runtime, source_size, target_size, sources, targets, values, &
                                 rule, weights, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer(int64), intent(in) :: source_size, target_size, sources(:), targets(:)
        real(real64), intent(in), target :: values(:)
        integer, intent(in) :: rule
        type(ekman_weights), intent(out) :: weights
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(cell_shape) :: links
        type(c_array), target :: c_values
        type(c_ptr) :: made
        integer :: status

        links%count = size(values, kind=int64)
        status = ekman_ok
        call check_cells(runtime, "sources", sources, links, status)
        call check_cells(runtime, "targets", targets, links, status)
        call check_cells(runtime, "values", values, links, status, c_values)
        call check_indices(runtime, "sources", sources, source_size, status)
        call check_indices(runtime, "targets", targets, target_size, status)
        if (status /= ekman_ok) links%count = 0

        status = c_weights_create(object_of(runtime), source_size, target_size, links%count, &
                                  sources(:links%count) - 1, targets(:links%count) - 1, &
                                  c_values%address, rule, made)
        call make_child(weights, made, runtime, status, stat, errmsg)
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
        type(c_ptr) :: made
        integer :: status

        status = c_weights_read(object_of(source), object_of(target), c_text(path), made)
        call make_child(weights, made, source, status, stat, errmsg)
    end subroutine

    subroutine ekman_weights_write(weights, source, target, layout, path, stat, errmsg)
        type(ekman_weights), intent(in) :: weights
        type(ekman_grid), intent(in) :: source, target
        character(len=*), intent(in) :: layout, path
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(weights, c_weights_write(object_of(weights), object_of(source), &
                                             object_of(target), c_text(layout), c_text(path)), &
                    stat, errmsg)
    end subroutine

    subroutine ekman_weights_destroy(weights)
        type(ekman_weights), intent(inout) :: weights

        call release(weights, c_weights_destroy)
    end subroutine

end module

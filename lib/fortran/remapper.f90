! Remappers: ekman/remapper.h, with optional arguments in place of the struct of options.
! By default, a field has one level, levels are slowest and NaN is missing.
module ekman_remapper_module
    use ekman_common_module
    use ekman_distribution_module
    use ekman_grid_module
    implicit none
    private
    public :: ekman_remapper, ekman_remapper_create, ekman_remapper_destroy, ekman_remapper_run, &
              ekman_remapper_run_vector, ekman_remapper_write

    type, extends(handle) :: ekman_remapper
        private
        type(cell_shape) :: source, target
    end type

    type, bind(C) :: remapper_options
        type(c_ptr) :: method = c_null_ptr
        type(c_ptr) :: weights = c_null_ptr
        integer(c_int) :: normalize = ekman_normalize_covered
        integer(c_int) :: fill = ekman_fill_none
        logical(c_bool) :: has_min_coverage = .false.
        real(c_double) :: min_coverage = 0
        logical(c_bool) :: no_limit = .false.
    end type

    interface ekman_remapper_run
        module procedure run_real32, run_real64
    end interface

    interface ekman_remapper_run_vector
        module procedure run_vector_real32, run_vector_real64
    end interface

contains

    subroutine ekman_remapper_create(source, target, remapper, method, weights, normalize, fill, &
                                     min_coverage, stat, errmsg, no_limit)
        type(ekman_grid), intent(in) :: source, target
        type(ekman_remapper), intent(out) :: remapper
        character(len=*), intent(in), optional :: method, weights
        integer, intent(in), optional :: normalize, fill
        real(real64), intent(in), optional :: min_coverage
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        logical, intent(in), optional :: no_limit
        character(len=:), allocatable, target :: c_method, c_weights
        type(remapper_options), target :: options
        type(c_ptr) :: made
        integer :: status

        call c_text_if_present(method, c_method)
        call c_text_if_present(weights, c_weights)
        if (present(method)) options%method = c_loc(c_method)
        if (present(weights)) options%weights = c_loc(c_weights)
        if (present(normalize)) options%normalize = normalize
        if (present(fill)) options%fill = fill
        if (present(min_coverage)) options%min_coverage = min_coverage
        options%has_min_coverage = present(min_coverage)
        if (present(no_limit)) options%no_limit = logical(no_limit, c_bool)

        status = c_remapper_create(object_of(source), object_of(target), c_loc(options), &
                                   c_sizeof(options), made)
        call make_child(remapper, made, source, status, stat, errmsg)
        remapper%source = cells_of(ekman_grid_distribution(source))
        remapper%target = cells_of(ekman_grid_distribution(target))
    end subroutine

    subroutine ekman_remapper_destroy(remapper)
        type(ekman_remapper), intent(inout) :: remapper

        call release(remapper, c_remapper_destroy)
    end subroutine

    subroutine run_real32(remapper, source, target, levels, layout, missing, coverage, stat, errmsg)
        type(ekman_remapper), intent(in) :: remapper
        real(real32), intent(in), contiguous, target :: source(..)
        real(real32), intent(inout), contiguous, target :: target(..)
        integer, intent(in), optional :: levels, layout
        real(real32), intent(in), optional :: missing
        real(real32), intent(inout), target, optional :: coverage(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(remapper, run(remapper, ekman_float, source, target, levels, layout, &
                                  widened(missing), coverage), stat, errmsg)
    end subroutine

    subroutine run_real64(remapper, source, target, levels, layout, missing, coverage, stat, errmsg)
        type(ekman_remapper), intent(in) :: remapper
        real(real64), intent(in), contiguous, target :: source(..)
        real(real64), intent(inout), contiguous, target :: target(..)
        integer, intent(in), optional :: levels, layout
        real(real64), intent(in), optional :: missing
        real(real64), intent(inout), target, optional :: coverage(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(remapper, run(remapper, ekman_double, source, target, levels, layout, &
                                  widened(missing64=missing), coverage), stat, errmsg)
    end subroutine

    ! C is called even if an array is rejected, so that the call fails on every rank.
    integer function run(remapper, type, source, target, levels, layout, missing, coverage) &
        result(status)
        type(ekman_remapper), intent(in) :: remapper
        integer, intent(in) :: type
        type(*), intent(in), target :: source(..)
        type(*), intent(inout), target :: target(..)
        integer, intent(in), optional :: levels, layout
        real(real64), intent(in) :: missing
        type(*), intent(inout), target, optional :: coverage(..)
        type(field_shape) :: field
        type(c_array), target :: c_coverage

        field = field_of(remapper%target, levels, layout)
        status = ekman_ok
        call check_field(remapper, "source", source, field_of(remapper%source, levels, layout), &
                         status)
        call check_field(remapper, "target", target, field, status)
        call check_field(remapper, "coverage", coverage, field, status, c_coverage)
        status = c_remapper_run(object_of(remapper), type, field%levels, field%layout, missing, &
                                address_of(source), address_of(target), c_coverage%address)
        call put_back(c_coverage, coverage)
    end function

    ! `v_remapper` is for a staggered source, and leads from the grid of `source_v`.
    subroutine run_vector_real32(remapper, from, to, source_u, source_v, target_u, target_v, &
                                 levels, layout, missing, coverage, v_remapper, stat, errmsg)
        type(ekman_remapper), intent(in) :: remapper
        integer, intent(in) :: from, to
        real(real32), intent(in), contiguous, target :: source_u(..), source_v(..)
        real(real32), intent(inout), contiguous, target :: target_u(..), target_v(..)
        integer, intent(in), optional :: levels, layout
        real(real32), intent(in), optional :: missing
        real(real32), intent(inout), target, optional :: coverage(..)
        type(ekman_remapper), intent(in), optional :: v_remapper
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(remapper, run_vector(remapper, v_remapper, from, to, ekman_float, source_u, &
                                         source_v, target_u, target_v, levels, layout, &
                                         widened(missing), coverage), stat, errmsg)
    end subroutine

    subroutine run_vector_real64(remapper, from, to, source_u, source_v, target_u, target_v, &
                                 levels, layout, missing, coverage, v_remapper, stat, errmsg)
        type(ekman_remapper), intent(in) :: remapper
        integer, intent(in) :: from, to
        real(real64), intent(in), contiguous, target :: source_u(..), source_v(..)
        real(real64), intent(inout), contiguous, target :: target_u(..), target_v(..)
        integer, intent(in), optional :: levels, layout
        real(real64), intent(in), optional :: missing
        real(real64), intent(inout), target, optional :: coverage(..)
        type(ekman_remapper), intent(in), optional :: v_remapper
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(remapper, run_vector(remapper, v_remapper, from, to, ekman_double, source_u, &
                                         source_v, target_u, target_v, levels, layout, &
                                         widened(missing64=missing), coverage), stat, errmsg)
    end subroutine

    integer function run_vector(u, v_remapper, from, to, type, source_u, source_v, target_u, &
                                target_v, levels, layout, missing, coverage) result(status)
        type(ekman_remapper), intent(in) :: u
        type(ekman_remapper), intent(in), optional :: v_remapper
        integer, intent(in) :: from, to, type
        type(*), intent(in), target :: source_u(..), source_v(..)
        type(*), intent(inout), target :: target_u(..), target_v(..)
        integer, intent(in), optional :: levels, layout
        real(real64), intent(in) :: missing
        type(*), intent(inout), target, optional :: coverage(..)
        type(ekman_remapper) :: v
        type(field_shape) :: field
        type(c_array), target :: c_coverage

        v = u
        if (present(v_remapper)) v = v_remapper
        field = field_of(u%target, levels, layout)
        status = ekman_ok
        call check_field(u, "source_u", source_u, field_of(u%source, levels, layout), status)
        call check_field(v, "source_v", source_v, field_of(v%source, levels, layout), status)
        call check_field(u, "target_u", target_u, field, status)
        call check_field(u, "target_v", target_v, field, status)
        call check_field(u, "coverage", coverage, field, status, c_coverage)
        status = c_remapper_run_vector([object_of(u), object_of(v)], from, to, type, field%levels, &
                                       field%layout, missing, &
                                       [address_of(source_u), address_of(source_v)], &
                                       [address_of(target_u), address_of(target_v)], &
                                       c_coverage%address)
        call put_back(c_coverage, coverage)
    end function

    subroutine ekman_remapper_write(remapper, layout, path, stat, errmsg)
        type(ekman_remapper), intent(in) :: remapper
        character(len=*), intent(in) :: layout, path
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(remapper, c_remapper_write(object_of(remapper), c_text(layout), c_text(path)), &
                    stat, errmsg)
    end subroutine

end module

! Bases for vectors: ekman/basis.h. The number of levels is that of `xyz`, divided by three.
! Without the optional arguments, NaN is missing and levels are slowest.
module ekman_basis_module
    use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_array_module
    use ekman_distribution_module
    use ekman_grid_module
    use ekman_handle_module
    use ekman_status_module
    implicit none
    private
    public :: ekman_east_north, ekman_along_grid
    public :: ekman_basis, ekman_basis_create, ekman_basis_destroy, ekman_basis_to_cartesian, &
              ekman_basis_from_cartesian

    type, extends(handle) :: ekman_basis
        private
        type(cell_shape) :: cells
    end type

    enum, bind(C)
        enumerator :: ekman_east_north = 0
        enumerator :: ekman_along_grid = 1
    end enum

    interface ekman_basis_to_cartesian
        module procedure to_cartesian_real32, to_cartesian_real64
    end interface

    interface ekman_basis_from_cartesian
        module procedure from_cartesian_real32, from_cartesian_real64
    end interface

    abstract interface
        integer(c_int) function c_conversion(basis, type, levels, layout, missing, first, second, &
                                             third) bind(C)
            import
            type(c_ptr), value :: basis, first, second, third
            integer(c_int), value :: type, levels, layout
            real(c_double), value :: missing
        end function
    end interface

contains

    subroutine ekman_basis_create(grid, directions, basis, stat, errmsg)
        type(ekman_grid), intent(in) :: grid
        integer, intent(in) :: directions
        type(ekman_basis), intent(out) :: basis
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_create(grid, directions, basis) &
                bind(C, name="ekman_basis_create")
                import
                type(c_ptr), value :: grid
                integer(c_int), value :: directions
                type(c_ptr), intent(out) :: basis
            end function
        end interface
        type(c_ptr) :: made
        integer :: status

        status = c_create(object_of(grid), directions, made)
        call make_child(basis, made, grid)
        basis%cells = cells_of(ekman_grid_distribution(grid))
        call report(grid, status, stat, errmsg)
    end subroutine

    subroutine ekman_basis_destroy(basis)
        type(ekman_basis), intent(inout) :: basis
        procedure(c_destructor), bind(C, name="ekman_basis_destroy") :: c_destroy

        call release(basis, c_destroy)
    end subroutine

    subroutine to_cartesian_real32(basis, u, v, xyz, missing, layout, stat, errmsg)
        type(ekman_basis), intent(in) :: basis
        real(real32), intent(in), target, optional :: u(..), v(..)
        real(real32), intent(inout), contiguous, target :: xyz(..)
        real(real32), intent(in), optional :: missing
        integer, intent(in), optional :: layout
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(basis, convert(basis, .true., ekman_float, u, v, xyz, widened(missing), &
                                   layout), stat, errmsg)
    end subroutine

    subroutine to_cartesian_real64(basis, u, v, xyz, missing, layout, stat, errmsg)
        type(ekman_basis), intent(in) :: basis
        real(real64), intent(in), target, optional :: u(..), v(..)
        real(real64), intent(inout), contiguous, target :: xyz(..)
        real(real64), intent(in), optional :: missing
        integer, intent(in), optional :: layout
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(basis, convert(basis, .true., ekman_double, u, v, xyz, missing, layout), &
                    stat, errmsg)
    end subroutine

    subroutine from_cartesian_real32(basis, xyz, u, v, missing, layout, stat, errmsg)
        type(ekman_basis), intent(in) :: basis
        real(real32), intent(in), contiguous, target :: xyz(..)
        real(real32), intent(inout), target, optional :: u(..), v(..)
        real(real32), intent(in), optional :: missing
        integer, intent(in), optional :: layout
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(basis, convert(basis, .false., ekman_float, u, v, xyz, widened(missing), &
                                   layout), stat, errmsg)
    end subroutine

    subroutine from_cartesian_real64(basis, xyz, u, v, missing, layout, stat, errmsg)
        type(ekman_basis), intent(in) :: basis
        real(real64), intent(in), contiguous, target :: xyz(..)
        real(real64), intent(inout), target, optional :: u(..), v(..)
        real(real64), intent(in), optional :: missing
        integer, intent(in), optional :: layout
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(basis, convert(basis, .false., ekman_double, u, v, xyz, missing, layout), &
                    stat, errmsg)
    end subroutine

    real(real64) function widened(missing)
        real(real32), intent(in), optional :: missing

        widened = ieee_value(widened, ieee_quiet_nan)
        if (present(missing)) widened = real(missing, real64)
    end function

    integer function convert(basis, to_cartesian, type, u, v, xyz, missing, layout) result(status)
        type(ekman_basis), intent(in) :: basis
        logical, intent(in) :: to_cartesian
        integer, intent(in) :: type
        type(*), target, optional :: u(..), v(..)
        type(*), target :: xyz(..)
        real(real64), intent(in), optional :: missing
        integer, intent(in), optional :: layout
        procedure(c_conversion), bind(C, name="ekman_basis_to_cartesian") :: c_to_cartesian
        procedure(c_conversion), bind(C, name="ekman_basis_from_cartesian") :: c_from_cartesian
        type(field_shape) :: field
        type(c_array), target :: c_u, c_v
        real(real64) :: gap

        gap = ieee_value(gap, ieee_quiet_nan)
        if (present(missing)) gap = missing
        field%cells = basis%cells
        field%levels = max(int(size_of(xyz)/max(3*basis%cells%count, 1_int64)), 1)
        if (present(layout)) field%layout = layout

        status = ekman_ok
        call check_field(basis, "xyz", xyz, field_shape(field%cells, 3*field%levels, &
                                                        field%layout), status)
        call check_field(basis, "u", u, field, status, c_u)
        call check_field(basis, "v", v, field, status, c_v)
        if (status /= ekman_ok) return

        if (to_cartesian) then
            status = c_to_cartesian(object_of(basis), type, field%levels, field%layout, gap, &
                                    c_u%address, c_v%address, address_of(xyz))
        else
            status = c_from_cartesian(object_of(basis), type, field%levels, field%layout, gap, &
                                      address_of(xyz), c_u%address, c_v%address)
            call put_back(c_u, u)
            call put_back(c_v, v)
        end if
    end function

end module

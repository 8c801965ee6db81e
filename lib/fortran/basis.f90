! Bases for vectors: ekman/basis.h. The number of levels is that of `xyz`, divided by three.
! By default, NaN is missing and levels are slowest.
module ekman_basis_module
    use ekman_common_module
    use ekman_distribution_module
    use ekman_grid_module
    implicit none
    private
    public :: ekman_basis, ekman_basis_create, ekman_basis_destroy, ekman_basis_to_cartesian, &
              ekman_basis_from_cartesian

    type, extends(handle) :: ekman_basis
        private
        type(cell_shape) :: cells
    end type

    interface ekman_basis_to_cartesian
        module procedure to_cartesian_real32, to_cartesian_real64
    end interface

    interface ekman_basis_from_cartesian
        module procedure from_cartesian_real32, from_cartesian_real64
    end interface

contains

    subroutine ekman_basis_create(grid, directions, basis, stat, errmsg)
        type(ekman_grid), intent(in) :: grid
        integer, intent(in) :: directions
        type(ekman_basis), intent(out) :: basis
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_basis_create(object_of(grid), directions, made)
        call make_child(basis, made, grid, status, stat, errmsg)
        basis%cells = cells_of(ekman_grid_distribution(grid))
    end subroutine

    subroutine ekman_basis_destroy(basis)
        type(ekman_basis), intent(inout) :: basis

        call release(basis, c_basis_destroy)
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

        call report(basis, convert(basis, .true., ekman_double, u, v, xyz, &
                                   widened(missing64=missing), layout), stat, errmsg)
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

        call report(basis, convert(basis, .false., ekman_double, u, v, xyz, &
                                   widened(missing64=missing), layout), stat, errmsg)
    end subroutine

    integer function convert(basis, to_cartesian, type, u, v, xyz, missing, layout) result(status)
        type(ekman_basis), intent(in) :: basis
        logical, intent(in) :: to_cartesian
        integer, intent(in) :: type
        type(*), target, optional :: u(..), v(..)
        type(*), target :: xyz(..)
        real(real64), intent(in) :: missing
        integer, intent(in), optional :: layout
        type(field_shape) :: field
        type(c_array), target :: c_u, c_v

        field = field_of(basis%cells, layout=layout)
        field%levels = max(int(size_of(xyz)/max(3*basis%cells%count, 1_int64)), 1)
        status = ekman_ok
        call check_field(basis, "xyz", xyz, field_of(basis%cells, 3*field%levels, layout), status)
        call check_field(basis, "u", u, field, status, c_u)
        call check_field(basis, "v", v, field, status, c_v)
        if (status /= ekman_ok) return

        if (to_cartesian) then
            status = c_basis_to_cartesian(object_of(basis), type, field%levels, field%layout, &
                                          missing, c_u%address, c_v%address, address_of(xyz))
        else
            status = c_basis_from_cartesian(object_of(basis), type, field%levels, field%layout, &
                                            missing, address_of(xyz), c_u%address, c_v%address)
            call put_back(c_u, u)
            call put_back(c_v, v)
        end if
    end function

end module

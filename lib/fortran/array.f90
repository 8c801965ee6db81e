! Fortran's arrays on their way to C, which sees only an address and so cannot check them.
!
! The checks do nothing if `status` is a failure already, or if the array is absent.
module ekman_array_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_levels_slowest, ekman_levels_fastest, ekman_float, ekman_double
    public :: cell_shape, field_shape, most_dimensions
    public :: address_of, get_extents, flat, is_dense, check_cells, check_field

    integer, parameter :: most_dimensions = 15 ! of any Fortran array

    enum, bind(C)
        enumerator :: ekman_float = 0
        enumerator :: ekman_double = 1
    end enum

    enum, bind(C)
        enumerator :: ekman_levels_slowest = 0 ! field(cell, level)
        enumerator :: ekman_levels_fastest = 1 ! field(level, cell)
    end enum

    ! This rank's cells.
    type :: cell_shape
        integer(int64) :: count = 0
        integer(int64) :: row = 0 ! ni, if they are known to be a block of ni by nj
    end type

    type :: field_shape
        type(cell_shape) :: cells
        integer :: levels = 1
        integer :: layout = ekman_levels_slowest
    end type

    ! A view in one dimension of an array that is a contiguous target.
    interface flat
        module procedure flat_logical, flat_integer, flat_int64, flat_real32
    end interface

    interface
        logical(c_bool) function is_dense(array) bind(C, name="shim_is_dense")
            import
            type(*), intent(in) :: array(..)
        end function
    end interface

contains

    ! The address of a contiguous array. It is null if the array is absent or empty, or if `status`
    ! says that a check has failed.
    type(c_ptr) function address_of(array, status)
        type(*), intent(in), target, optional :: array(..)
        integer, intent(in), optional :: status

        address_of = c_null_ptr
        if (.not. present(array)) return
        if (present(status)) then
            if (status /= ekman_ok) return
        end if
        if (size(array, kind=int64) > 0) address_of = c_loc(array)
    end function

    ! Unlike shape(), it needs no temporary.
    pure subroutine get_extents(array, extents)
        type(*), intent(in) :: array(..)
        integer(int64), intent(out) :: extents(most_dimensions)
        integer :: dimension

        do dimension = 1, rank(array)
            extents(dimension) = size(array, dimension, int64)
        end do
    end subroutine

    function flat_logical(array) result(view)
        logical, intent(in), target :: array(..)
        logical, pointer :: view(:)
        logical, target, save :: nothing(0)

        view => nothing
        if (size(array) > 0) call c_f_pointer(c_loc(array), view, [size(array)])
    end function

    function flat_integer(array) result(view)
        integer, intent(in), target :: array(..)
        integer, pointer :: view(:)
        integer, target, save :: nothing(0)

        view => nothing
        if (size(array) > 0) call c_f_pointer(c_loc(array), view, [size(array)])
    end function

    function flat_int64(array) result(view)
        integer(int64), intent(in), target :: array(..)
        integer(int64), pointer :: view(:)
        integer(int64), target, save :: nothing(0)

        view => nothing
        if (size(array) > 0) call c_f_pointer(c_loc(array), view, [size(array)])
    end function

    function flat_real32(array) result(view)
        real(real32), intent(in), target :: array(..)
        real(real32), pointer :: view(:)
        real(real32), target, save :: nothing(0)

        view => nothing
        if (size(array) > 0) call c_f_pointer(c_loc(array), view, [size(array)])
    end function

    ! Refuses an array unless it has one value for each cell, or `width` consecutive ones.
    subroutine check_cells(owner, name, array, cells, status, width)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), optional :: array(..)
        type(cell_shape), intent(in) :: cells
        integer, intent(inout) :: status
        integer, intent(in), optional :: width
        type(field_shape) :: field

        field = field_shape(cells, layout=ekman_levels_fastest)
        if (present(width)) field%levels = width
        call check_field(owner, name, array, field, status)
    end subroutine

    subroutine check_field(owner, name, array, field, status)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), optional :: array(..)
        type(field_shape), intent(in) :: field
        integer, intent(inout) :: status
        integer(int64) :: extents(most_dimensions)

        if (status /= ekman_ok .or. .not. present(array)) return
        call get_extents(array, extents)
        if (fits(extents(:rank(array)), field)) return
        call refuse(owner, "'"//name//"' has the shape "//shape_text(extents(:rank(array)))// &
                    ", where "//shape_text(natural_shape(field))//" is needed", status)
    end subroutine

    ! An array fits if it is flat and of the right size, or if each of its dimensions belongs either
    ! to the cells or to the levels, in the right order. So a transposed one does not.
    pure logical function fits(extents, field)
        integer(int64), intent(in) :: extents(:)
        type(field_shape), intent(in) :: field
        integer(int64) :: strides(0:most_dimensions), first, last
        integer :: dimension

        fits = product(extents) == field%cells%count*field%levels
        if (.not. fits .or. size(extents) <= 1 .or. field%cells%count == 0) return

        strides = 1
        do dimension = 1, size(extents)
            strides(dimension) = strides(dimension - 1)*extents(dimension)
        end do
        first = merge(field%levels, 1, field%layout == ekman_levels_fastest)
        last = first*field%cells%count
        fits = any(strides == first) .and. any(strides == last)
        if (fits .and. field%cells%row > 0) then
            fits = all(strides <= first .or. strides == first*field%cells%row .or. strides >= last)
        end if
    end function

    pure function natural_shape(field) result(extents)
        type(field_shape), intent(in) :: field
        integer(int64), allocatable :: extents(:)

        extents = [field%cells%count]
        if (field%cells%row > 0) extents = [field%cells%row, field%cells%count/field%cells%row]
        if (field%levels == 1) return
        if (field%layout == ekman_levels_fastest) then
            extents = [int(field%levels, int64), extents]
        else
            extents = [extents, int(field%levels, int64)]
        end if
    end function

    pure function shape_text(extents) result(text)
        integer(int64), intent(in) :: extents(:)
        character(len=:), allocatable :: text
        integer :: dimension

        text = "("
        do dimension = 1, size(extents)
            if (dimension > 1) text = text//", "
            text = text//decimal(extents(dimension))
        end do
        text = text//")"
    end function

end module

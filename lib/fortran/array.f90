! Checks Fortran's arrays and passes them to C, which sees only an address and cannot check them.
!
! The checks do nothing if `status` is a failure already, or if the array is absent.
!
! A required argument is declared contiguous, and the compiler copies a section. An optional one is
! not, and goes through a c_array: with gfortran 12, a caller that passed on an absent argument of
! its own would crash while making the copy.
module ekman_array_module
    use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_c_module
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: cell_shape, field_shape, field_of, c_array, max_dimensions
    public :: address_of, widened, size_of, get_extents, flat, expose, put_back
    public :: check_cells, check_field

    integer, parameter :: max_dimensions = 15 ! of any Fortran array

    ! The shape of this rank's cells.
    type :: cell_shape
        integer(int64) :: count = 0
        integer(int64) :: row = 0 ! ni, if they are known to be a block of ni by nj
    end type

    type :: field_shape
        type(cell_shape) :: cells
        integer :: levels = 1
        integer :: layout = ekman_levels_slowest
    end type

    ! An array in the contiguous form that C needs. A variable of this type must be a target.
    type :: c_array
        type(c_ptr) :: address = c_null_ptr     ! null if the array is absent, empty or rejected
        real(real64), allocatable :: packed(:) ! a copy of any kind, if it is not contiguous
    end type

    ! Returns a one-dimensional view of an array that is a contiguous target.
    interface flat
        module procedure flat_logical, flat_integer, flat_int64, flat_real32
    end interface

contains

    pure type(field_shape) function field_of(cells, levels, layout) result(field)
        type(cell_shape), intent(in) :: cells
        integer, intent(in), optional :: levels, layout

        field%cells = cells
        if (present(levels)) field%levels = levels
        if (present(layout)) field%layout = layout
    end function

    ! Returns the address of a contiguous array. It is null if the array is absent or empty, or if
    ! `status` says that a check has failed.
    type(c_ptr) function address_of(array, status)
        type(*), intent(in), target, optional :: array(..)
        integer, intent(in), optional :: status

        address_of = c_null_ptr
        if (.not. present(array)) return
        if (present(status)) then
            if (status /= ekman_ok) return
        end if
        if (size_of(array) > 0) address_of = c_loc(array)
    end function

    ! Gives the address of an array, or of a packed copy if it is not contiguous.
    subroutine expose(owner, name, array, exposed, status)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), target :: array(..)
        type(c_array), intent(out), target :: exposed
        integer, intent(inout) :: status
        integer :: failure

        if (shim_is_dense(array)) then
            exposed%address = address_of(array)
            return
        end if
        allocate (exposed%packed(size_of(array)), stat=failure)
        if (failure == 0) then
            exposed%address = c_loc(exposed%packed)
            call shim_pack(array, exposed%address)
        else
            call reject(owner, "no memory to copy '"//trim(name)//"', which is not contiguous", &
                        status, as=ekman_error_memory)
        end if
    end subroutine

    ! Copies back what C has written to an exposed array, if that was packed.
    subroutine put_back(exposed, array)
        type(c_array), intent(in) :: exposed
        type(*), intent(inout), optional :: array(..)

        if (allocated(exposed%packed)) call shim_unpack(array, exposed%address)
    end subroutine

    ! Returns an optional missing value as C takes it. The default is NaN.
    real(real64) function widened(missing32, missing64)
        real(real32), intent(in), optional :: missing32
        real(real64), intent(in), optional :: missing64

        widened = ieee_value(widened, ieee_quiet_nan)
        if (present(missing32)) widened = real(missing32, real64)
        if (present(missing64)) widened = missing64
    end function

    ! With gfortran 12, size and shape of an empty array of assumed rank may be negative.
    pure integer(int64) function size_of(array)
        type(*), intent(in) :: array(..)
        integer(int64) :: extents(max_dimensions)

        call get_extents(array, extents)
        size_of = product(extents(:rank(array)))
    end function

    pure subroutine get_extents(array, extents)
        type(*), intent(in) :: array(..)
        integer(int64), intent(out) :: extents(max_dimensions)
        integer :: dimension

        do dimension = 1, rank(array)
            extents(dimension) = max(size(array, dimension, int64), 0_int64)
        end do
    end subroutine

    function flat_logical(array) result(view)
        logical, intent(in), target :: array(..)
        logical, pointer :: view(:)
        logical, target, save :: nothing(0)

        view => nothing
        if (size_of(array) > 0) call c_f_pointer(c_loc(array), view, [size_of(array)])
    end function

    function flat_integer(array) result(view)
        integer, intent(in), target :: array(..)
        integer, pointer :: view(:)
        integer, target, save :: nothing(0)

        view => nothing
        if (size_of(array) > 0) call c_f_pointer(c_loc(array), view, [size_of(array)])
    end function

    function flat_int64(array) result(view)
        integer(int64), intent(in), target :: array(..)
        integer(int64), pointer :: view(:)
        integer(int64), target, save :: nothing(0)

        view => nothing
        if (size_of(array) > 0) call c_f_pointer(c_loc(array), view, [size_of(array)])
    end function

    function flat_real32(array) result(view)
        real(real32), intent(in), target :: array(..)
        real(real32), pointer :: view(:)
        real(real32), target, save :: nothing(0)

        view => nothing
        if (size_of(array) > 0) call c_f_pointer(c_loc(array), view, [size_of(array)])
    end function

    ! Rejects an array unless it has one value for each cell, or `width` consecutive ones.
    subroutine check_cells(owner, name, array, cells, status, exposed, width)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), target, optional :: array(..)
        type(cell_shape), intent(in) :: cells
        integer, intent(inout) :: status
        type(c_array), intent(inout), target, optional :: exposed
        integer, intent(in), optional :: width

        call check_field(owner, name, array, field_of(cells, width, ekman_levels_fastest), status, &
                         exposed)
    end subroutine

    subroutine check_field(owner, name, array, field, status, exposed)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), target, optional :: array(..)
        type(field_shape), intent(in) :: field
        integer, intent(inout) :: status
        type(c_array), intent(inout), target, optional :: exposed
        integer(int64) :: extents(max_dimensions)

        if (status /= ekman_ok .or. .not. present(array)) return
        call get_extents(array, extents)
        if (.not. fits(extents(:rank(array)), field)) then
            call reject(owner, "'"//name//"' has the shape "//shape_text(extents(:rank(array)))// &
                        ", where "//shape_text(natural_shape(field))//" is needed", status)
        else if (present(exposed)) then
            call expose(owner, name, array, exposed, status)
        end if
    end subroutine

    ! An array fits if it is flat and of the right size, or if each of its dimensions belongs either
    ! to the cells or to the levels, in the right order. So a transposed one does not.
    pure logical function fits(extents, field)
        integer(int64), intent(in) :: extents(:)
        type(field_shape), intent(in) :: field
        integer(int64) :: strides(0:max_dimensions), first, last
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

! Fortran's arrays on their way to C, which sees only an address and so cannot check them.
!
! The checks do nothing if `status` is a failure already, or if the array is absent.
!
! A required argument is declared contiguous, and the compiler copies a section. An optional one is
! not, and goes through a c_array: with gfortran 12, a caller that passed on an absent argument of
! its own would crash while making the copy.
module ekman_array_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_levels_slowest, ekman_levels_fastest, ekman_float, ekman_double
    public :: cell_shape, field_shape, c_array, most_dimensions
    public :: address_of, size_of, get_extents, flat, is_dense, expose, put_back
    public :: check_cells, check_field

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

    ! An array as C needs it. A variable of this type must be a target.
    type :: c_array
        type(c_ptr) :: address = c_null_ptr     ! null if the array is absent, empty or refused
        real(real64), allocatable :: packed(:) ! if it is not contiguous; room for any kind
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
        subroutine shim_pack(array, packed) bind(C)
            import
            type(*), intent(in) :: array(..)
            type(c_ptr), value :: packed
        end subroutine
        subroutine shim_unpack(array, packed) bind(C)
            import
            type(*), intent(inout) :: array(..)
            type(c_ptr), value :: packed
        end subroutine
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
        if (size_of(array) > 0) address_of = c_loc(array)
    end function

    subroutine expose(owner, name, array, exposed, status)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), target :: array(..)
        type(c_array), intent(out), target :: exposed
        integer, intent(inout) :: status
        integer :: failure

        if (is_dense(array)) then
            exposed%address = address_of(array)
            return
        end if
        allocate (exposed%packed(size_of(array)), stat=failure)
        if (failure == 0) then
            exposed%address = c_loc(exposed%packed)
            call shim_pack(array, exposed%address)
        else
            call refuse(owner, "no memory to copy '"//trim(name)//"', which is not contiguous", &
                        status, as=ekman_error_memory)
        end if
    end subroutine

    ! Follows a call in which C has written to an exposed array.
    subroutine put_back(exposed, array)
        type(c_array), intent(in) :: exposed
        type(*), intent(inout), optional :: array(..)

        if (allocated(exposed%packed)) call shim_unpack(array, exposed%address)
    end subroutine

    ! With gfortran 12, size and shape of an empty array of assumed rank may be negative.
    pure integer(int64) function size_of(array)
        type(*), intent(in) :: array(..)
        integer(int64) :: extents(most_dimensions)

        call get_extents(array, extents)
        size_of = product(extents(:rank(array)))
    end function

    pure subroutine get_extents(array, extents)
        type(*), intent(in) :: array(..)
        integer(int64), intent(out) :: extents(most_dimensions)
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

    ! Refuses an array unless it has one value for each cell, or `width` consecutive ones.
    subroutine check_cells(owner, name, array, cells, status, exposed, width)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), target, optional :: array(..)
        type(cell_shape), intent(in) :: cells
        integer, intent(inout) :: status
        type(c_array), intent(inout), target, optional :: exposed
        integer, intent(in), optional :: width
        type(field_shape) :: field

        field = field_shape(cells, layout=ekman_levels_fastest)
        if (present(width)) field%levels = width
        call check_field(owner, name, array, field, status, exposed)
    end subroutine

    subroutine check_field(owner, name, array, field, status, exposed)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        type(*), intent(in), target, optional :: array(..)
        type(field_shape), intent(in) :: field
        integer, intent(inout) :: status
        type(c_array), intent(inout), target, optional :: exposed
        integer(int64) :: extents(most_dimensions)

        if (status /= ekman_ok .or. .not. present(array)) return
        call get_extents(array, extents)
        if (.not. fits(extents(:rank(array)), field)) then
            call refuse(owner, "'"//name//"' has the shape "//shape_text(extents(:rank(array)))// &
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

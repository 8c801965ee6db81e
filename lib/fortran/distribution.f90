! Distributions: ekman/distribution.h, with indices from 1 and logical arrays for the flags.
module ekman_distribution_module
    use ekman_common_module
    use ekman_runtime_module
    implicit none
    private
    public :: ekman_distribution, ekman_distribution_create, ekman_distribution_create_block, &
              ekman_distribution_destroy, ekman_distribution_global_size, &
              ekman_distribution_count, ekman_distribution_indices
    public :: cells_of, check_row_length, check_indices

    type, extends(handle) :: ekman_distribution
        private
        integer(int64) :: ni = 0, ni_glo = 0 ! if it was made as a block of a structured grid
    end type

    interface ekman_distribution_create
        module procedure create_from_int64, create_from_integer
    end interface

    interface ekman_distribution_create_block
        module procedure create_range_int64, create_range_integer, create_rectangle
    end interface

    interface ekman_distribution_indices
        module procedure indices_int64, indices_integer
    end interface

contains

    ! A cell is valid where `mask` is true, and is a halo cell where `copy` is.
    subroutine create_from_int64(runtime, global_size, indices, distribution, mask, copy, stat, &
                                 errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer(int64), intent(in) :: global_size
        integer(int64), intent(in), contiguous, target :: indices(..)
        type(ekman_distribution), intent(out) :: distribution
        logical, intent(in), optional :: mask(..), copy(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call create(runtime, global_size, flat(indices), row_length(shape(indices, int64)), &
                    distribution, mask, copy, stat, errmsg)
    end subroutine

    subroutine create_from_integer(runtime, global_size, indices, distribution, mask, copy, stat, &
                                   errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: global_size
        integer, intent(in), contiguous, target :: indices(..)
        type(ekman_distribution), intent(out) :: distribution
        logical, intent(in), optional :: mask(..), copy(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call create(runtime, int(global_size, int64), int(flat(indices), int64), &
                    row_length(shape(indices, int64)), distribution, mask, copy, stat, errmsg)
    end subroutine

    ! This rank holds the block of ni by nj cells that begins in column `first_i` of row `first_j`.
    subroutine create_rectangle(runtime, ni_glo, nj_glo, first_i, first_j, ni, nj, distribution, &
                                mask, copy, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: ni_glo, nj_glo, first_i, first_j, ni, nj
        type(ekman_distribution), intent(out) :: distribution
        logical, intent(in), optional :: mask(..), copy(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(int64), allocatable :: indices(:)
        integer :: status, i, j

        status = ekman_ok
        if (ni /= 0 .and. nj /= 0) then
            call check_range(runtime, "columns", int(first_i, int64), int(ni, int64), &
                             int(ni_glo, int64), status)
            call check_range(runtime, "rows", int(first_j, int64), int(nj, int64), &
                             int(nj_glo, int64), status)
        end if

        allocate (indices(merge(int(ni, int64)*nj, 0_int64, status == ekman_ok)))
        do concurrent(j=0:nj - 1, i=0:ni - 1, status == ekman_ok)
            indices(int(j, int64)*ni + i + 1) = (first_j + j - 1_int64)*ni_glo + first_i + i
        end do
        call create(runtime, int(ni_glo, int64)*nj_glo, indices, int(ni, int64), distribution, &
                    mask, copy, stat, errmsg)
        distribution%ni_glo = ni_glo
    end subroutine

    subroutine create(runtime, global_size, indices, ni, distribution, mask, copy, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer(int64), intent(in) :: global_size, indices(:), ni
        type(ekman_distribution), intent(out) :: distribution
        logical, intent(in), optional :: mask(..), copy(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), allocatable :: flags(:)
        type(c_ptr) :: made
        integer :: status

        status = ekman_ok
        call check_indices(runtime, "indices", indices, global_size, status)
        call make_flags(runtime, cell_shape(size(indices, kind=int64), ni), mask, copy, flags, &
                        status)
        status = c_distribution_create(object_of(runtime), global_size, size(indices, kind=int64), &
                                       max(indices, 1_int64) - 1, flags, made)
        call make_child(distribution, made, runtime, status, stat, errmsg)
        distribution%ni = ni
    end subroutine

    subroutine create_range_int64(runtime, global_size, first, count, distribution, mask, copy, &
                                  stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer(int64), intent(in) :: global_size, first, count
        type(ekman_distribution), intent(out) :: distribution
        logical, intent(in), optional :: mask(..), copy(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), allocatable :: flags(:)
        type(c_ptr) :: made
        integer :: status

        status = ekman_ok
        if (count /= 0) call check_range(runtime, "cells", first, count, global_size, status)
        call make_flags(runtime, cell_shape(count), mask, copy, flags, status)
        status = c_distribution_create_block(object_of(runtime), global_size, &
                                             max(first, 1_int64) - 1, count, flags, made)
        call make_child(distribution, made, runtime, status, stat, errmsg)
    end subroutine

    subroutine create_range_integer(runtime, global_size, first, count, distribution, mask, copy, &
                                    stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        integer, intent(in) :: global_size, first, count
        type(ekman_distribution), intent(out) :: distribution
        logical, intent(in), optional :: mask(..), copy(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call create_range_int64(runtime, int(global_size, int64), int(first, int64), &
                                int(count, int64), distribution, mask, copy, stat, errmsg)
    end subroutine

    subroutine ekman_distribution_destroy(distribution)
        type(ekman_distribution), intent(inout) :: distribution

        call release(distribution, c_distribution_destroy)
    end subroutine

    pure integer(int64) function ekman_distribution_global_size(distribution)
        type(ekman_distribution), intent(in) :: distribution

        ekman_distribution_global_size = c_distribution_global_size(object_of(distribution))
    end function

    pure integer function ekman_distribution_count(distribution)
        type(ekman_distribution), intent(in) :: distribution

        ekman_distribution_count = int(c_distribution_count(object_of(distribution)))
    end function

    subroutine indices_int64(distribution, indices, stat, errmsg)
        type(ekman_distribution), intent(in) :: distribution
        integer(int64), intent(out), contiguous, target :: indices(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(int64), pointer :: view(:)
        integer :: status

        status = ekman_ok
        call check_cells(distribution, "indices", indices, cells_of(distribution), status)
        view => flat(indices)
        if (status == ekman_ok) status = c_distribution_indices(object_of(distribution), view)
        if (status == ekman_ok) view = view + 1
        call report(distribution, status, stat, errmsg)
    end subroutine

    subroutine indices_integer(distribution, indices, stat, errmsg)
        type(ekman_distribution), intent(in) :: distribution
        integer, intent(out), contiguous, target :: indices(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(int64), allocatable :: wide(:)
        integer, pointer :: view(:)
        integer :: status

        status = ekman_ok
        call check_cells(distribution, "indices", indices, cells_of(distribution), status)
        if (ekman_distribution_global_size(distribution) > huge(0)) then
            call reject(distribution, "the indices of this distribution need int64", status)
        end if
        if (status == ekman_ok) then
            allocate (wide(size_of(indices)))
            call indices_int64(distribution, wide, status)
        end if
        view => flat(indices)
        if (status == ekman_ok) view = int(wide)
        call report(distribution, status, stat, errmsg)
    end subroutine

    pure type(cell_shape) function cells_of(distribution)
        type(ekman_distribution), intent(in) :: distribution

        cells_of = cell_shape(int(ekman_distribution_count(distribution), int64), distribution%ni)
    end function

    ! Rejects a grid whose number of columns is not the ni_glo of its distribution.
    subroutine check_row_length(distribution, ni_glo, status)
        type(ekman_distribution), intent(in) :: distribution
        integer(int64), intent(in) :: ni_glo
        integer, intent(inout) :: status

        if (distribution%ni_glo == 0 .or. distribution%ni_glo == ni_glo) return
        call reject(distribution, "the grid has "//decimal(ni_glo)// &
                    " columns, but its distribution has "//decimal(distribution%ni_glo), status)
    end subroutine

    ! C checks ranges too, but its messages count from 0.
    subroutine check_indices(owner, name, indices, global_size, status)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: name
        integer(int64), intent(in) :: indices(:), global_size
        integer, intent(inout) :: status
        integer(int64) :: position

        do position = 1, size(indices, kind=int64)
            if (indices(position) >= 1 .and. indices(position) <= global_size) cycle
            call reject(owner, name//"("//decimal(position)//") is "//decimal(indices(position)) &
                        //", which is not from 1 to "//decimal(global_size), status)
            return
        end do
    end subroutine

    subroutine check_range(owner, what, first, count, total, status)
        class(handle), intent(in) :: owner
        character(len=*), intent(in) :: what
        integer(int64), intent(in) :: first, count, total
        integer, intent(inout) :: status

        if (first >= 1 .and. count >= 0 .and. count <= total) then
            if (first - 1 <= total - count) return
        end if
        call reject(owner, "a block of "//decimal(count)//" "//what//" that begins at "// &
                    decimal(first)//" does not lie in 1 to "//decimal(total), status)
    end subroutine

    ! Indices with two dimensions are a block, and give its ni.
    pure integer(int64) function row_length(extents)
        integer(int64), intent(in) :: extents(:)

        row_length = 0
        if (size(extents) == 2) row_length = extents(1)
    end function

    ! Leaves `flags` unallocated if there are none.
    subroutine make_flags(runtime, cells, mask, copy, flags, status)
        type(ekman_runtime), intent(in) :: runtime
        type(cell_shape), intent(in) :: cells
        logical, intent(in), target, optional :: mask(..), copy(..)
        integer(c_int8_t), allocatable, intent(out) :: flags(:)
        integer, intent(inout) :: status
        type(c_array), target :: c_mask, c_copy
        logical, pointer :: values(:)

        call check_cells(runtime, "mask", mask, cells, status, c_mask)
        call check_cells(runtime, "copy", copy, cells, status, c_copy)
        if (status /= ekman_ok .or. .not. (present(mask) .or. present(copy))) return

        allocate (flags(cells%count), source=0_c_int8_t)
        if (c_associated(c_mask%address)) then
            call c_f_pointer(c_mask%address, values, [cells%count])
            where (.not. values) flags = int(ekman_cell_masked, c_int8_t)
        end if
        if (c_associated(c_copy%address)) then
            call c_f_pointer(c_copy%address, values, [cells%count])
            where (values) flags = flags + int(ekman_cell_copy, c_int8_t)
        end if
    end subroutine

end module

! The elements and attributes of a context: the part of ekman/context.h that mirrors the XML.
!
! A blank id stands for none. Values are as the XML has them, so `ibegin` counts from 0.
module ekman_configuration_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use ekman_array_module
    use ekman_context_module
    use ekman_handle_module
    use ekman_status_module
    use ekman_text_module
    implicit none
    private
    public :: ekman_context_has, ekman_context_add, ekman_context_set_attribute, &
              ekman_context_get_attribute

    interface ekman_context_set_attribute
        module procedure set_text, set_logical, set_integer, set_int64, set_real32, set_real64
    end interface

    ! An attribute that is not set is an error, unless the caller passes `found`. A number then
    ! keeps its value, and text or an array is left unallocated.
    interface ekman_context_get_attribute
        module procedure get_text, get_logical, get_integer, get_real32, get_real64, &
            get_logical_array, get_integer_array, get_real32_array, get_real64_array
    end interface

    abstract interface
        integer(c_int) function c_four_texts(context, first, second, third, fourth) bind(C)
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in), optional :: first(*), second(*), third(*), fourth(*)
        end function
    end interface

contains

    pure logical function ekman_context_has(context, element, id)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id
        interface
            pure logical(c_bool) function c_has(context, element, id) &
                bind(C, name="ekman_context_has")
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: element(*)
                character(kind=c_char), intent(in), optional :: id(*)
            end function
        end interface
        character(len=:), allocatable :: c_id

        call convert_id(id, c_id)
        ekman_context_has = c_has(object_of(context), c_text(element), c_id)
    end function

    subroutine ekman_context_add(context, parent_element, parent_id, element, id, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: parent_element, parent_id, element, id
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_four_texts), bind(C, name="ekman_context_add") :: c_add
        character(len=:), allocatable :: c_parent_id, c_id

        call convert_id(parent_id, c_parent_id)
        call convert_id(id, c_id)
        call report(context, c_add(object_of(context), c_text(parent_element), c_parent_id, &
                                   c_text(element), c_id), stat, errmsg)
    end subroutine

    ! Without a value, it unsets the attribute.
    subroutine set_text(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        character(len=*), intent(in), optional :: value
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_four_texts), bind(C, name="ekman_context_set_attribute") :: c_set_attribute
        character(len=:), allocatable :: c_id, c_value

        call convert_id(id, c_id)
        call c_text_if_present(value, c_value)
        call report(context, c_set_attribute(object_of(context), c_text(element), c_id, &
                                             c_text(name), c_value), stat, errmsg)
    end subroutine

    subroutine set_logical(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        logical, intent(in), contiguous, target :: value(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_numbers(context, element, id, name, shape(value, int64), &
                         merge(1.0_real64, 0.0_real64, flat(value)), stat, errmsg)
    end subroutine

    subroutine set_integer(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        integer, intent(in), contiguous, target :: value(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_numbers(context, element, id, name, shape(value, int64), &
                         real(flat(value), real64), stat, errmsg)
    end subroutine

    subroutine set_int64(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        integer(int64), intent(in), contiguous, target :: value(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_numbers(context, element, id, name, shape(value, int64), &
                         real(flat(value), real64), stat, errmsg)
    end subroutine

    subroutine set_real32(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real32), intent(in), contiguous, target :: value(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_numbers(context, element, id, name, shape(value, int64), &
                         real(flat(value), real64), stat, errmsg)
    end subroutine

    subroutine set_real64(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real64), intent(in), contiguous, target :: value(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call set_numbers(context, element, id, name, shape(value, int64), value, stat, errmsg)
    end subroutine

    ! `numbers` is contiguous.
    subroutine set_numbers(context, element, id, name, extents, numbers, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        integer(int64), intent(in) :: extents(:)
        real(real64), intent(in), target :: numbers(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_set_numbers(context, element, id, name, rank, shape, &
                                                  numbers) bind(C, name="ekman_context_set_numbers")
                import
                type(c_ptr), value :: context, numbers
                character(kind=c_char), intent(in) :: element(*), name(*)
                character(kind=c_char), intent(in), optional :: id(*)
                integer(c_int), value :: rank
                integer(c_int64_t), intent(in) :: shape(*)
            end function
        end interface
        character(len=:), allocatable :: c_id

        call convert_id(id, c_id)
        call report(context, c_set_numbers(object_of(context), c_text(element), c_id, &
                                           c_text(name), size(extents), max(extents, 0_int64), &
                                           address_of(numbers)), stat, errmsg)
    end subroutine

    subroutine get_text(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        character(len=:), allocatable, intent(out) :: value
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        interface
            integer(c_int) function c_get_attribute(context, element, id, name, text) &
                bind(C, name="ekman_context_get_attribute")
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: element(*), name(*)
                character(kind=c_char), intent(in), optional :: id(*)
                type(c_ptr), intent(inout) :: text
            end function
        end interface
        character(len=:), allocatable :: c_id
        type(c_ptr) :: text
        integer :: status

        call convert_id(id, c_id)
        text = c_null_ptr
        status = c_get_attribute(object_of(context), c_text(element), c_id, c_text(name), text)
        if (status == ekman_ok .and. c_associated(text)) value = text_from_c(text)

        if (present(found)) found = allocated(value)
        if (status == ekman_ok .and. .not. (allocated(value) .or. present(found))) then
            call lacks(context, element, id, name, "is not set", stat, errmsg)
        else
            call report(context, status, stat, errmsg)
        end if
    end subroutine

    subroutine get_logical(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        logical, intent(inout) :: value
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.true., whole=.true.)
        if (associated(numbers)) value = abs(numbers(1)) > 0
    end subroutine

    subroutine get_integer(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        integer, intent(inout) :: value
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.true., whole=.true.)
        if (associated(numbers)) value = nint(numbers(1))
    end subroutine

    subroutine get_real32(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real32), intent(inout) :: value
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.true., whole=.false.)
        if (associated(numbers)) value = real(numbers(1), real32)
    end subroutine

    subroutine get_real64(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real64), intent(inout) :: value
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.true., whole=.false.)
        if (associated(numbers)) value = numbers(1)
    end subroutine

    subroutine get_logical_array(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        logical, allocatable, intent(out) :: value(:)
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.false., whole=.true.)
        if (associated(numbers)) value = abs(numbers) > 0
    end subroutine

    subroutine get_integer_array(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        integer, allocatable, intent(out) :: value(:)
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.false., whole=.true.)
        if (associated(numbers)) value = nint(numbers)
    end subroutine

    subroutine get_real32_array(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real32), allocatable, intent(out) :: value(:)
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.false., whole=.false.)
        if (associated(numbers)) value = real(numbers, real32)
    end subroutine

    subroutine get_real64_array(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real64), allocatable, intent(out) :: value(:)
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        real(real64), pointer :: numbers(:)

        call get_numbers(context, element, id, name, numbers, found, stat, errmsg, &
                         single=.false., whole=.false.)
        if (associated(numbers)) value = numbers
    end subroutine

    ! `numbers` points nowhere unless they are set, and are `single` or `whole` where that is asked.
    subroutine get_numbers(context, element, id, name, numbers, found, stat, errmsg, single, whole)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        real(real64), pointer, intent(out) :: numbers(:)
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        logical, intent(in) :: single, whole
        interface
            integer(c_int) function c_get_numbers(context, element, id, name, count, numbers) &
                bind(C, name="ekman_context_get_numbers")
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: element(*), name(*)
                character(kind=c_char), intent(in), optional :: id(*)
                integer(c_int64_t), intent(out) :: count
                type(c_ptr), intent(out) :: numbers
            end function
        end interface
        character(len=:), allocatable :: c_id, problem
        integer(int64) :: count
        type(c_ptr) :: address
        integer :: status

        call convert_id(id, c_id)
        status = c_get_numbers(object_of(context), c_text(element), c_id, c_text(name), count, &
                               address)
        numbers => null()
        if (status == ekman_ok) then
            if (count > 0) call c_f_pointer(address, numbers, [count])
            call judge(numbers, present(found), single, whole, problem)
        end if

        if (allocated(problem)) then
            numbers => null()
            call lacks(context, element, id, name, problem, stat, errmsg)
        else
            call report(context, status, stat, errmsg)
        end if
        if (present(found)) found = associated(numbers)
    end subroutine

    subroutine judge(numbers, may_be_unset, single, whole, problem)
        real(real64), pointer, intent(in) :: numbers(:)
        logical, intent(in) :: may_be_unset, single, whole
        character(len=:), allocatable, intent(out) :: problem

        if (.not. associated(numbers)) then
            if (.not. may_be_unset) problem = "is not set"
        else if (single .and. size(numbers) > 1) then
            problem = "has "//decimal(size(numbers, kind=int64))//" values, and needs an array"
        else if (whole) then
            if (all(abs(numbers) <= huge(0) .and. abs(numbers - aint(numbers)) <= 0)) return
            problem = "needs a real variable"
        end if
    end subroutine

    ! A question without an answer harms nothing, so it is not recorded for the other ranks.
    subroutine lacks(context, element, id, name, problem, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name, problem
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: subject

        subject = trim(element)
        if (id /= "") subject = subject//" '"//trim(id)//"'"
        call conclude(ekman_error_argument, "'"//trim(name)//"' of "//subject//" "//problem, &
                      on_first_rank(context), stat, errmsg)
    end subroutine

    pure subroutine convert_id(id, converted)
        character(len=*), intent(in) :: id
        character(len=:), allocatable, intent(out) :: converted

        if (id /= "") converted = c_text(id)
    end subroutine

end module

! The elements and attributes of a context: the part of ekman/context.h that mirrors the XML.
!
! A blank id means no id. Values are as the XML has them, so `ibegin` counts from 0.
module ekman_configuration_module
    use ekman_common_module
    use ekman_context_module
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

    ! What the caller's variable can hold. A logical one counts as an integer.
    integer, parameter :: one_integer = 1, one_real = 2, integers = 3, reals = 4

contains

    pure logical function ekman_context_has(context, element, id)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id
        character(len=:), allocatable :: c_id

        call convert_id(id, c_id)
        ekman_context_has = c_context_has(object_of(context), c_text(element), c_id)
    end function

    subroutine ekman_context_add(context, parent_element, parent_id, element, id, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: parent_element, parent_id, element, id
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: c_parent_id, c_id

        call convert_id(parent_id, c_parent_id)
        call convert_id(id, c_id)
        call report(context, c_context_add(object_of(context), c_text(parent_element), &
                                           c_parent_id, c_text(element), c_id), stat, errmsg)
    end subroutine

    ! Without a value, the attribute is unset.
    subroutine set_text(context, element, id, name, value, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        character(len=*), intent(in), optional :: value
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: c_id, c_value

        call convert_id(id, c_id)
        call c_text_if_present(value, c_value)
        call report(context, c_context_set_attribute(object_of(context), c_text(element), c_id, &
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
        character(len=:), allocatable :: c_id

        call convert_id(id, c_id)
        call report(context, c_context_set_numbers(object_of(context), c_text(element), c_id, &
                                                   c_text(name), size(extents), &
                                                   max(extents, 0_int64), address_of(numbers)), &
                    stat, errmsg)
    end subroutine

    subroutine get_text(context, element, id, name, value, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        character(len=:), allocatable, intent(out) :: value
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: c_id
        type(c_ptr) :: text
        integer :: status

        call convert_id(id, c_id)
        text = c_null_ptr
        status = c_context_get_attribute(object_of(context), c_text(element), c_id, c_text(name), &
                                         text)
        if (status == ekman_ok .and. c_associated(text)) value = text_from_c(text)

        if (present(found)) found = allocated(value)
        if (status == ekman_ok .and. .not. (allocated(value) .or. present(found))) then
            call report_problem(context, element, id, name, "is not set", stat, errmsg)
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

        call get_numbers(context, element, id, name, one_integer, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, one_integer, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, one_real, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, one_real, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, integers, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, integers, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, reals, numbers, found, stat, errmsg)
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

        call get_numbers(context, element, id, name, reals, numbers, found, stat, errmsg)
        if (associated(numbers)) value = numbers
    end subroutine

    ! `numbers` is associated only if they are set, and a variable of this `form` can hold them.
    subroutine get_numbers(context, element, id, name, form, numbers, found, stat, errmsg)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: element, id, name
        integer, intent(in) :: form
        real(real64), pointer, intent(out) :: numbers(:)
        logical, intent(out), optional :: found
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=:), allocatable :: c_id, problem
        integer(int64) :: count(1)
        type(c_ptr) :: address
        integer :: status

        call convert_id(id, c_id)
        status = c_context_get_numbers(object_of(context), c_text(element), c_id, c_text(name), &
                                       count, address)
        numbers => null()
        if (status == ekman_ok) then
            if (count(1) > 0) call c_f_pointer(address, numbers, count)
            if (count(1) == 0) then
                if (.not. present(found)) problem = "is not set"
            else if (count(1) > 1 .and. any(form == [one_integer, one_real])) then
                problem = "has "//decimal(count(1))//" values, and needs an array"
            else if (any(form == [one_integer, integers])) then
                if (.not. all(is_integer(numbers))) problem = "needs a real variable"
            end if
        end if

        if (allocated(problem)) then
            numbers => null()
            call report_problem(context, element, id, name, problem, stat, errmsg)
        else
            call report(context, status, stat, errmsg)
        end if
        if (present(found)) found = associated(numbers)
    end subroutine

    elemental logical function is_integer(number)
        real(real64), intent(in) :: number

        is_integer = abs(number) <= huge(0) .and. abs(number - aint(number)) <= 0
    end function

    ! A failed query changes nothing, so it is not recorded for the other ranks.
    subroutine report_problem(context, element, id, name, problem, stat, errmsg)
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

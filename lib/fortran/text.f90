! Converts text between Fortran and C, and formats numbers for messages.
module ekman_text_module
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: int64
    implicit none
    private
    public :: c_text, put_c_text, c_text_if_present, text_from_c, decimal

contains

    pure function c_text(text)
        character(len=*), intent(in) :: text
        character(len=len_trim(text) + 1) :: c_text

        call put_c_text(text, c_text)
    end function

    ! Unlike c_text, this does not allocate. `converted` must be long enough for the final null.
    pure subroutine put_c_text(text, converted)
        character(len=*), intent(in) :: text
        character(len=*), intent(out) :: converted

        converted = text
        converted(len_trim(text) + 1:) = c_null_char
    end subroutine

    ! Leaves `converted` unallocated if there is no text, so that C's optional argument is null.
    pure subroutine c_text_if_present(text, converted)
        character(len=*), intent(in), optional :: text
        character(len=:), allocatable, intent(out) :: converted

        if (present(text)) converted = c_text(text)
    end subroutine

    function text_from_c(address) result(text)
        type(c_ptr), intent(in) :: address
        character(len=:), allocatable :: text
        interface
            integer(c_size_t) function strlen(text) bind(C)
                import
                type(c_ptr), value :: text
            end function
        end interface
        character(kind=c_char), pointer :: characters(:)

        call c_f_pointer(address, characters, [strlen(address)])
        allocate (character(len=size(characters)) :: text)
        if (len(text) > 0) text = transfer(characters, text)
    end function

    pure function decimal(number) result(text)
        integer(int64), intent(in) :: number
        character(len=:), allocatable :: text
        character(len=range(number) + 2) :: digits

        write (digits, "(i0)") number
        text = trim(digits)
    end function

end module

! What the Fortran tests share: starting and ending MPI, and saying what was expected.
module checks
    use, intrinsic :: iso_fortran_env, only: error_unit, real64
    use mpi_f08
    implicit none
    private
    public :: begin_checks, end_checks, expect, expect_failure, near, share

    integer, public, protected :: rank, ranks

    ! For the call before an expect_failure.
    integer, public :: stat
    character(len=300), public :: errmsg = ""

    real(real64), parameter :: rounding = 1e-12_real64 ! of short sums of numbers up to a thousand
    integer :: failures = 0

contains

    subroutine begin_checks()
        call MPI_Init()
        call MPI_Comm_rank(MPI_COMM_WORLD, rank)
        call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    end subroutine

    subroutine end_checks()
        call MPI_Finalize()
        if (failures > 0) error stop 1
    end subroutine

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(len=*), intent(in) :: what

        if (holds) return
        write (error_unit, "(a, i0, 2a)") "rank ", rank, " expected: ", what
        failures = failures + 1
    end subroutine

    subroutine expect_failure(words)
        character(len=*), intent(in) :: words

        call expect(stat /= 0 .and. index(errmsg, words) > 0, &
                    "a failure with <"//words//">, not <"//trim(errmsg)//">")
        errmsg = ""
    end subroutine

    elemental logical function near(found, expected)
        real(real64), intent(in) :: found, expected

        near = abs(found - expected) <= rounding
    end function

    ! This rank's part of 1 to `total`.
    subroutine share(total, first, count)
        integer, intent(in) :: total
        integer, intent(out) :: first, count

        first = total*rank/ranks + 1
        count = total*(rank + 1)/ranks - first + 1
    end subroutine

end module

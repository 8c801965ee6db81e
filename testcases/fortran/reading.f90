! One context writes a file, and another receives its records into arrays of several kinds.
program reading
    use, intrinsic :: iso_fortran_env, only: real32, real64
    use checks
    use ekman
    use mpi_f08, only: MPI_Barrier, MPI_Comm, MPI_COMM_WORLD
    implicit none

    integer, parameter :: ni = 4, nj_glo = 5, levels = 2, steps = 2
    type(ekman_world) :: world
    type(ekman_context) :: context
    type(MPI_Comm) :: comm
    integer :: first_row, nj, step

    call begin_checks()
    call share(nj_glo, first_row, nj)
    call ekman_world_create(MPI_COMM_WORLD, "tests", "iodef.xml", world, comm)

    call describe("writer")
    call ekman_context_start(context)
    do step = 1, steps
        call ekman_context_step(context, step)
        call ekman_send(context, "heat", heat(step))
    end do
    call ekman_context_finish(context)
    call ekman_destroy(context)
    call MPI_Barrier(comm)

    call describe("reader")
    call ekman_context_set_halo(context, "haloed", 1, 1, 1, 1)
    call ekman_context_start(context)
    do step = 1, steps
        call ekman_context_step(context, step)
        call arrays_of_any_kind_are_filled()
    end do
    call a_step_without_a_record_is_rejected()

    call ekman_destroy(context)
    call ekman_destroy(world)
    call end_checks()

contains

    function heat(at) result(values)
        integer, intent(in) :: at
        real(real64) :: values(ni, nj, levels)
        integer :: i, j, k

        do concurrent(i=1:ni, j=1:nj, k=1:levels)
            values(i, j, k) = i + 10*(first_row + j) + 100*k + 0.25_real64*at
        end do
    end function

    subroutine describe(id)
        character(len=*), intent(in) :: id

        call ekman_context_create(world, id, comm, context)
        call ekman_context_set_attribute(context, "domain_group", "rows", "jbegin", first_row - 1)
        call ekman_context_set_attribute(context, "domain_group", "rows", "nj", nj)
    end subroutine

    subroutine arrays_of_any_kind_are_filled()
        real(real64) :: haloed(0:ni + 1, 0:nj + 1, levels), pairs(2, ni, nj, levels)
        real(real32) :: singles(ni, nj, levels)

        haloed = -1
        call ekman_recv(context, "haloed", haloed)
        call expect(all(near(haloed(1:ni, 1:nj, :), heat(step))), "the record within a halo")
        call expect(count(haloed < 0) == size(haloed) - size(singles), "the halo as it was")

        call ekman_recv(context, "plain", singles)
        call expect(all(near(real(singles, real64), heat(step))), "the record as real32")

        pairs = -1
        call ekman_recv(context, "plain", pairs(2, :, :, :))
        call expect(all(near(pairs(2, :, :, :), heat(step))), "the record in a section")
        call expect(all(pairs(1, :, :, :) < 0), "the rest of its array as it was")
    end subroutine

    subroutine a_step_without_a_record_is_rejected()
        real(real64) :: values(ni, nj, levels)

        call expect(ekman_context_offers(context, "plain"), "the last record on offer")
        call ekman_context_step(context, steps + 1)
        call expect(.not. ekman_context_offers(context, "plain"), "no record after the last")
        call ekman_recv(context, "plain", values, stat, errmsg)
        call expect_failure("heat.nc has heat from")
        call ekman_context_finish(context, stat, errmsg)
        call expect_failure("heat.nc has heat from")
    end subroutine

end program

! Sends arrays of each form that models have, for test_programs.py to find in the file.
!
! Cell (i, j) of 4 by 2 has the value i + 10j + 100k + 1000n on level k in step n. The domains go by
! rows, which leaves one of three ranks empty. The run is saved after step 3 and continued.
program output
    use, intrinsic :: iso_fortran_env, only: real32, real64
    use checks
    use ekman
    use mpi_f08, only: MPI_Comm, MPI_COMM_WORLD
    implicit none

    real(real64), parameter :: skip = -1

    type(ekman_world) :: world
    type(ekman_context) :: context
    integer :: first_j, nj, i, j, k

    call begin_checks()
    call share(2, first_j, nj)

    call describe()
    call ekman_context_start(context)
    call run(3)
    call expect(all(ekman_context_date(context) == [2000, 3, 1, 1, 0, 0]), "the date of step 3")
    call expect(ekman_context_uses(context, "single"), "a field in use")
    call expect(.not. ekman_context_uses(context, "unused"), "a field that no file has")
    call ekman_context_save(context, "restart.nc")
    call finish()

    call describe()
    call ekman_context_set_attribute(context, "file", "fields", "name", "continued")
    call ekman_context_set_restart(context, "restart.nc")
    call ekman_context_start(context)
    call expect(ekman_context_current_step(context) == 3, "the step that was saved")
    call run(4)
    call finish()

    call describe()
    call ekman_context_set_attribute(context, "file", "fields", "name", "mistaken")
    call ekman_context_start(context)
    call a_section_that_is_not_wanted_has_its_shape_checked()
    call ekman_destroy(world)
    call end_checks()

contains

    subroutine describe()
        type(MPI_Comm) :: comm
        type(ekman_distribution) :: rows
        type(ekman_grid) :: grid

        call ekman_world_create(MPI_COMM_WORLD, "tests", "iodef.xml", world, comm)
        call ekman_world_set_listener(world)
        call ekman_context_create(world, "tests", comm, context)
        call ekman_distribution_create_block(ekman_context_runtime(context), 4, 2, 1, first_j, 4, &
                                             nj, rows)
        call ekman_grid_create_rectilinear(rows, grid, real([45, 135, 225, 315], real64), &
                                           real([-45, 45], real64))
        call ekman_context_set_domain(context, "plain", grid)
        call ekman_context_set_domain(context, "haloed", grid)
        call ekman_context_set_halo(context, "haloed", 1, 2, 0, 1)
        call ekman_context_set_domain(context, "land", grid)
        call ekman_context_set_points(context, "land", [([4*j, 0, 4*j - 3], j=1, nj)])
        call ekman_context_set_axis(context, "depth", real([5, 15, 30], real64), &
                                    real(reshape([0, 10, 10, 20, 20, 40], [2, 3]), real64))
    end subroutine

    subroutine run(last)
        integer, intent(in) :: last
        real(real64) :: values(4, nj, 3), haloed(0:6, nj + 1), interleaved(2, 4, nj, 3)
        real(real32) :: padded(5, nj, 3)
        integer :: n

        do n = int(ekman_context_current_step(context)) + 1, last
            call ekman_context_step(context, n)
            call expect(ekman_context_wants(context, "single") .eqv. mod(n, 2) == 0, &
                        "a field wanted in every other step")
            values = reshape([(((i + 10*j + 100*k + 1000*n, i=1, 4), j=first_j, first_j + nj - 1), &
                               k=1, 3)], shape(values))
            haloed = skip
            haloed(1:4, :nj) = values(:, :, 1)
            interleaved = skip
            interleaved(2, :, :, 3:1:-1) = values
            padded = real(skip, real32)
            padded(:4, :, :) = real(values, real32)

            call ekman_send(context, "with_halo  ", haloed)
            call ekman_send(context, "on_land", [(values(4, j, 1), skip, values(1, j, 1), j=1, nj)])
            call ekman_send(context, "single", padded(:4, :, :))
            call ekman_send(context, "strided", interleaved(2, :, :, 3:1:-1))
            call ekman_send(context, "number", real(n, real32))
            call ekman_send(context, "unused", interleaved(1, :, :, 1))
        end do
    end subroutine

    subroutine finish()
        call ekman_context_finish(context)
        call ekman_world_finish(world)
        call ekman_destroy(world)
    end subroutine

    subroutine a_section_that_is_not_wanted_has_its_shape_checked()
        real(real64) :: values(10, 2, 3)

        values = skip
        call ekman_context_step(context, 1)
        call ekman_send(context, "strided", values(::2, :, :), stat, errmsg)
        call expect_failure("strided")
    end subroutine

end program

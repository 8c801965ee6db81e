! Two contexts take turns, and the budget between them follows the areas that they give.
program coupling
    use, intrinsic :: iso_fortran_env, only: real64
    use checks
    use ekman
    use mpi_f08, only: MPI_Comm, MPI_COMM_WORLD
    implicit none

    type(ekman_world) :: world
    type(ekman_context) :: river, sea
    type(MPI_Comm) :: comm
    real(real64), allocatable :: runoff(:, :)
    integer :: first_j, nj

    call begin_checks()
    call share(2, first_j, nj)
    call ekman_world_create(MPI_COMM_WORLD, "tests", "coupling.xml", world, comm)
    call ekman_world_set_listener(world)
    call start("river", 6.0_real64, river)
    call start("sea", 2.0_real64, sea)
    call ekman_world_connect(world)

    allocate (runoff(4, nj), source=5.0_real64)
    call ekman_context_step(river, 1)
    call ekman_send(river, "runoff", runoff)
    call ekman_context_step(sea, 1)
    call ekman_recv(sea, "runoff", runoff)
    call expect(all(near(runoff, 15.0_real64)), "the same water on a third of the area")

    call ekman_world_connect(world, stat, errmsg)
    call expect_failure("connects only once")
    call ekman_context_finish(river)
    call ekman_context_finish(sea)
    call ekman_world_finish(world)
    call ekman_destroy(world)
    call end_checks()

contains

    subroutine start(id, area, context)
        character(len=*), intent(in) :: id
        real(real64), intent(in) :: area
        type(ekman_context), intent(out) :: context
        type(ekman_distribution) :: rows
        type(ekman_grid) :: grid

        call ekman_context_create(world, id, comm, context)
        call ekman_distribution_create_block(ekman_context_runtime(context), 4, 2, 1, first_j, 4, &
                                             nj, rows)
        call ekman_grid_create_rectilinear(rows, grid, real([45, 135, 225, 315], real64), &
                                           real([-45, 45], real64))
        call ekman_context_set_domain(context, "cells", grid)
        call ekman_context_set_areas(context, "cells", spread(spread(area, 1, 4), 2, nj))
        call ekman_context_start(context)
    end subroutine

end program

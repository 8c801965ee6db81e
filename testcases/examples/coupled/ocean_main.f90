! The ocean as a program of its own.
program ocean_main
    use ekman
    use mpi_f08
    use slab_ocean
    implicit none

    type(ekman_world) :: world
    type(MPI_Comm) :: comm
    type(ocean_model) :: ocean

    call MPI_Init()
    call ekman_world_create(MPI_COMM_WORLD, "ocean", "iodef.xml", world, comm)

    call ocean_start(ocean, world, comm)
    call ekman_world_connect(world)
    call ocean_begin(ocean)
    do while (.not. ocean_is_done(ocean))
        call ocean_step(ocean)
    end do
    call ocean_finish(ocean)

    call ekman_world_finish(world)
    call ekman_destroy(world)
    call MPI_Finalize()
end program

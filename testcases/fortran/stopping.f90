! Makes a mistake without passing `stat`, for test_programs.py to see how the job ends.
! Usage: stopping serial|collective|last-rank
program stopping
    use checks
    use ekman
    use mpi_f08, only: MPI_Barrier, MPI_COMM_WORLD
    implicit none

    type(ekman_runtime) :: runtime
    type(ekman_grid) :: grid
    character(len=20) :: how

    call get_command_argument(1, how)
    if (how == "serial") then
        call ekman_runtime_create_serial(runtime)
    else
        call begin_checks()
        call ekman_runtime_create(MPI_COMM_WORLD, runtime)
    end if

    if (how == "last-rank") then
        if (rank == ranks - 1) call ekman_runtime_set_threads(runtime, -5)
        call MPI_Barrier(MPI_COMM_WORLD)
    else
        call ekman_grid_open(runtime, "no such grid", grid)
    end if
    print "(a)", "went on"
end program

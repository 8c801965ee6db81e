! Both models in one program.
! Usage: coupled_climate               they take turns on all the ranks
!        coupled_climate OCEAN_RANKS   the ocean has the first ranks, and the atmosphere the rest
program climate_main
    use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_int, c_ptr
    use ekman
    use mpi_f08
    use slab_ocean
    implicit none

    interface ! atmosphere.h
        type(c_ptr) function atmosphere_start(world, comm) bind(C)
            import
            type(c_ptr), value :: world
            integer(c_int), value :: comm
        end function
        subroutine atmosphere_begin(air) bind(C)
            import
            type(c_ptr), value :: air
        end subroutine
        subroutine atmosphere_step(air) bind(C)
            import
            type(c_ptr), value :: air
        end subroutine
        logical(c_bool) function atmosphere_is_done(air) bind(C)
            import
            type(c_ptr), value :: air
        end function
        real(c_double) function atmosphere_time(air) bind(C)
            import
            type(c_ptr), value :: air
        end function
        subroutine atmosphere_finish(air) bind(C)
            import
            type(c_ptr), value :: air
        end subroutine
    end interface

    type(ekman_world) :: world
    type(MPI_Comm) :: comm
    type(ocean_model) :: ocean
    type(c_ptr) :: air
    character(len=:), allocatable :: model
    logical :: has_ocean, has_air

    call MPI_Init()
    model = model_of_this_rank()
    has_ocean = model /= "atmosphere"
    has_air = model /= "ocean"
    call ekman_world_create(MPI_COMM_WORLD, model, "iodef.xml", world, comm)

    if (has_ocean) call ocean_start(ocean, world, comm)
    if (has_air) air = atmosphere_start(ekman_c_pointer(world), comm%MPI_VAL)
    call ekman_world_connect(world)
    if (has_ocean) call ocean_begin(ocean)
    if (has_air) call atmosphere_begin(air)

    ! The one that is behind steps next. With a lag both ways, what it needs has then been sent.
    do while (min(ocean_turn(), air_turn()) < huge(0.0_c_double))
        if (ocean_turn() <= air_turn()) then
            call ocean_step(ocean)
        else
            call atmosphere_step(air)
        end if
    end do

    if (has_ocean) call ocean_finish(ocean)
    if (has_air) call atmosphere_finish(air)
    call ekman_world_finish(world)
    call ekman_destroy(world)
    call MPI_Finalize()

contains

    function model_of_this_rank() result(name)
        character(len=:), allocatable :: name
        character(len=32) :: argument
        integer :: rank, ocean_ranks, status

        name = "climate"
        if (command_argument_count() == 0) return

        call get_command_argument(1, argument)
        read (argument, *, iostat=status) ocean_ranks
        if (status /= 0) error stop "Usage: coupled_climate [OCEAN_RANKS]"
        call MPI_Comm_rank(MPI_COMM_WORLD, rank)
        name = "atmosphere"
        if (rank < ocean_ranks) name = "ocean"
    end function

    ! The time from which a model has yet to step on this rank, or huge if it never will.
    real(c_double) function ocean_turn() result(time)
        time = huge(time)
        if (.not. has_ocean) return
        if (.not. ocean_is_done(ocean)) time = ocean_time(ocean)
    end function

    real(c_double) function air_turn() result(time)
        time = huge(time)
        if (.not. has_air) return
        if (.not. atmosphere_is_done(air)) time = atmosphere_time(air)
    end function

end program

! A slab ocean with sea ice. It receives heat_flux, and sends sst and ice_fraction.
!
! Its one variable is the heat that a column holds above the freezing point. Where that is negative
! the water is freezing, and the lack is ice. Diffusion stands in for currents and for drifting ice.
module slab_ocean
    use, intrinsic :: iso_fortran_env, only: dp => real64
    use ekman
    use mpi_f08
    use tripolar
    implicit none
    private
    public :: ocean_model, ocean_start, ocean_begin, ocean_is_done, ocean_time, ocean_step, &
              ocean_finish

    real(dp), parameter :: freezing = -1.8_dp       ! degC
    real(dp), parameter :: heat_capacity = 2e8_dp   ! J m-2 K-1, of 50 m of water
    real(dp), parameter :: heat_of_fusion = 3e8_dp  ! J m-3
    real(dp), parameter :: half_cover = 0.15_dp     ! m3 m-2, the ice that covers half of a cell
    real(dp), parameter :: diffusivity = 1e4_dp     ! m2 s-1

    type :: ocean_model
        private
        type(ekman_context) :: context
        type(MPI_Comm) :: comm
        type(tripolar_grid) :: grid
        integer :: rank, last_step, ledger
        real(dp) :: time_step                   ! s
        real(dp), allocatable :: heat(:, :)      ! J m-2
        real(dp), allocatable :: heat_flux(:, :) ! W m-2, downward
    end type

contains

    ! Sets the ocean up as its context in the XML says. The caller then connects the world.
    subroutine ocean_start(ocean, world, comm)
        type(ocean_model), intent(out) :: ocean
        type(ekman_world), intent(in) :: world
        type(MPI_Comm), intent(in) :: comm
        integer :: ni, nj
        real(dp) :: last_day
        logical :: continued

        ocean%comm = comm
        call MPI_Comm_rank(comm, ocean%rank)
        call ekman_context_create(world, "ocean", comm, ocean%context)

        associate (context => ocean%context)
            call ekman_context_get_attribute(context, "calendar", "", "timestep", ocean%time_step)
            call ekman_context_get_attribute(context, "variable", "columns", "value", ni)
            call ekman_context_get_attribute(context, "variable", "rows", "value", nj)
            call ekman_context_get_attribute(context, "variable", "last_day", "value", last_day)
            call ekman_context_get_attribute(context, "variable", "continued", "value", continued)
            ocean%last_step = nint(last_day*86400/ocean%time_step)

            call tripolar_create(context, "tripolar", comm, ni, nj, ocean%grid)
            call check_stability(ocean%grid, ocean%time_step)
            if (continued) call ekman_context_set_restart(context, "ocean_restart.nc")
            call ekman_context_start(context)
        end associate

        allocate (ocean%heat, ocean%heat_flux, mold=ocean%grid%lat)
        ocean%heat = first_of_january(ocean%grid%lat)
        ocean%heat_flux = 0 ! as it stays on land and in the halo
        if (continued) call load_state(ocean)
        if (ocean%rank == 0) open (newunit=ocean%ledger, file="ocean_heat.txt", status="replace")
    end subroutine

    ! Once the world is connected: the atmosphere needs a surface before the ocean has stepped.
    subroutine ocean_begin(ocean)
        type(ocean_model), intent(in) :: ocean

        call send_surface(ocean)
    end subroutine

    subroutine ocean_step(ocean)
        type(ocean_model), intent(inout) :: ocean

        call ekman_context_step(ocean%context, ekman_context_current_step(ocean%context) + 1)
        call ekman_recv(ocean%context, "heat_flux", ocean%heat_flux)

        call ekman_exchange_run(ocean%grid%halo_update, ocean%heat)
        call diffuse(ocean%grid, ocean%time_step, ocean%heat)
        ocean%heat = ocean%heat + ocean%time_step*ocean%heat_flux

        call send_surface(ocean)
        call keep_ledger(ocean)
    end subroutine

    logical function ocean_is_done(ocean)
        type(ocean_model), intent(in) :: ocean

        ocean_is_done = ekman_context_current_step(ocean%context) >= ocean%last_step
    end function

    ! In seconds since the start of the first run.
    real(dp) function ocean_time(ocean)
        type(ocean_model), intent(in) :: ocean

        ocean_time = ocean%time_step*real(ekman_context_current_step(ocean%context), dp)
    end function

    ! Ekman saves what is on its way to files and to the atmosphere, and the ocean its own state.
    subroutine ocean_finish(ocean)
        type(ocean_model), intent(in) :: ocean

        call save_state(ocean)
        call ekman_context_save(ocean%context, "ocean_restart.nc")
        call ekman_context_finish(ocean%context)
        if (ocean%rank == 0) close (ocean%ledger)
    end subroutine

    elemental real(dp) function first_of_january(lat) result(heat)
        real(dp), intent(in) :: lat

        heat = heat_capacity*(35*exp(-abs((lat + 2)/56)**2.6_dp) - 6)
    end function

    subroutine send_surface(ocean)
        type(ocean_model), intent(in) :: ocean

        associate (ice => max(-ocean%heat, 0.0_dp)/heat_of_fusion)
            call ekman_send(ocean%context, "sst", freezing + max(ocean%heat, 0.0_dp)/heat_capacity)
            call ekman_send(ocean%context, "ice_fraction", ice/(ice + half_cover))
        end associate
    end subroutine

    subroutine diffuse(grid, time_step, heat)
        type(tripolar_grid), intent(in) :: grid
        real(dp), intent(in) :: time_step
        real(dp), intent(inout) :: heat(0:, grid%first - 1:)
        real(dp) :: old(0:grid%ni + 1, grid%first - 1:grid%last + 1)
        integer :: i, j

        old = heat
        do concurrent(j=grid%first:grid%last, i=1:grid%ni, grid%sea(i, j))
            heat(i, j) = old(i, j) + time_step*diffusivity/grid%area(i, j)* &
                (grid%east_gate(i, j)*(old(i + 1, j) - old(i, j)) + &
                 grid%east_gate(i - 1, j)*(old(i - 1, j) - old(i, j)) + &
                 grid%north_gate(i, j)*(old(i, j + 1) - old(i, j)) + &
                 grid%north_gate(i, j - 1)*(old(i, j - 1) - old(i, j)))
        end do
    end subroutine

    subroutine check_stability(grid, time_step)
        type(tripolar_grid), intent(in) :: grid
        real(dp), intent(in) :: time_step
        real(dp) :: gates
        integer :: i, j

        do j = grid%first, grid%last
            do i = 1, grid%ni
                gates = sum(grid%east_gate(i - 1:i, j)) + sum(grid%north_gate(i, j - 1:j))
                if (time_step*diffusivity*gates > grid%area(i, j)) then
                    error stop "ocean: the time step is too long for so fine a grid"
                end if
            end do
        end do
    end subroutine

    ! A line for each step: its end in seconds, the joules gained in it, and those held after it.
    subroutine keep_ledger(ocean)
        type(ocean_model), intent(in) :: ocean
        real(dp) :: here(2), everywhere(2)

        associate (area => ocean%grid%area)
            here = [ocean%time_step*sum(area*ocean%heat_flux), sum(area*ocean%heat)]
        end associate
        call MPI_Reduce(here, everywhere, 2, MPI_DOUBLE_PRECISION, MPI_SUM, 0, ocean%comm)
        if (ocean%rank == 0) write (ocean%ledger, "(f12.0, 2es25.16)") ocean_time(ocean), everywhere
    end subroutine

    ! The state is stored as one global array, so any ranks can continue from it.
    subroutine save_state(ocean)
        type(ocean_model), intent(in) :: ocean
        real(dp) :: rows(ocean%grid%ni, ocean%grid%first:ocean%grid%last)
        type(MPI_File) :: file

        rows = ocean%heat(1:ocean%grid%ni, ocean%grid%first:ocean%grid%last)
        file = open_state(ocean, ior(MPI_MODE_WRONLY, MPI_MODE_CREATE))
        call MPI_File_write(file, rows, size(rows), MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE)
        call MPI_File_close(file)
    end subroutine

    subroutine load_state(ocean)
        type(ocean_model), intent(inout) :: ocean
        real(dp) :: rows(ocean%grid%ni, ocean%grid%first:ocean%grid%last)
        type(MPI_File) :: file
        type(MPI_Status) :: status
        integer :: count

        file = open_state(ocean, MPI_MODE_RDONLY)
        call MPI_File_read(file, rows, size(rows), MPI_DOUBLE_PRECISION, status)
        call MPI_Get_count(status, MPI_DOUBLE_PRECISION, count)
        call MPI_File_close(file)
        if (count /= size(rows)) error stop "ocean: the file of its state is too short"
        ocean%heat(1:ocean%grid%ni, ocean%grid%first:ocean%grid%last) = rows
    end subroutine

    ! Opens the state of the current step, at this rank's first row.
    type(MPI_File) function open_state(ocean, mode) result(file)
        type(ocean_model), intent(in) :: ocean
        integer, intent(in) :: mode
        character(len=40) :: path
        integer :: error

        write (path, "(a, i0, a)") "ocean_state_", ekman_context_current_step(ocean%context), ".bin"
        call MPI_File_open(ocean%comm, trim(path), mode, MPI_INFO_NULL, file, error)
        if (error /= MPI_SUCCESS) error stop "ocean: cannot open "//trim(path)
        call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
        call MPI_File_seek(file, 8_MPI_OFFSET_KIND*ocean%grid%ni*(ocean%grid%first - 1), &
                           MPI_SEEK_SET)
    end function

end module

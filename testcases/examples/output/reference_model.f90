! A small model that hands its fields to Ekman. iodef.xml says what becomes of them.
! Usage: reference_model STEPS
!
! It has three domains, each dealt out in its own way, and describes only those that the XML names.
! No call passes `stat`, so any failure ends the job with a message.
program reference_model
    use, intrinsic :: iso_fortran_env, only: dp => real64
    use ekman
    use mpi_f08
    implicit none

    real(dp), parameter :: lev(0:4) = [1000, 850, 600, 400, 150]

    type(ekman_world) :: world
    type(ekman_context) :: context
    type(MPI_Comm) :: comm
    integer :: rank, ranks, steps, n

    ! This rank's part of each domain. The formulas count from 0, and Ekman from 1.
    integer :: first_row, last_row       ! of rect, which is 12 by 6
    integer :: first_column, last_column ! of curv, which is 8 by 5
    integer, allocatable :: cells(:)     ! of unst, which has 20

    steps = steps_from_command_line()
    call MPI_Init()
    call ekman_world_create(MPI_COMM_WORLD, "model", "iodef.xml", world, comm)
    call ekman_context_create(world, "model", comm, context)

    ! The model's own communicator leaves out any I/O servers.
    call MPI_Comm_rank(comm, rank)
    call MPI_Comm_size(comm, ranks)
    first_row = 6*rank/ranks
    last_row = 6*(rank + 1)/ranks - 1
    first_column = 8*rank/ranks
    last_column = 8*(rank + 1)/ranks - 1
    cells = [(n, n=rank, 19, ranks)]

    if (ekman_context_has(context, "domain", "rect")) call describe_rect()
    if (ekman_context_has(context, "domain", "curv")) call describe_curv()
    if (ekman_context_has(context, "domain", "unst")) call describe_unst()
    if (ekman_context_has(context, "axis", "lev")) call ekman_context_set_axis(context, "lev", lev)
    call ekman_context_start(context)

    do n = 1, steps
        call ekman_context_step(context, n)
        call send_atmosphere(n)
        call send_ocean(n)
        call send("wind", 8 + 0.3_dp*cells + 4*cos(1.1_dp*cells + 0.8_dp*n))
        call send("co2", 400 + 0.1_dp*n + sin(0.9_dp*n))
    end do

    call ekman_context_finish(context)
    call ekman_world_finish(world)
    call ekman_destroy(world) ! and with it the context and the grids
    call MPI_Finalize()

contains

    ! A longitude-latitude grid, dealt out by rows. Every rank gives the whole of both axes.
    subroutine describe_rect()
        type(ekman_distribution) :: distribution
        type(ekman_grid) :: grid
        integer :: i, j

        call ekman_distribution_create_block(ekman_context_runtime(context), 12, 6, &
                                             first_i=1, first_j=first_row + 1, ni=12, &
                                             nj=last_row - first_row + 1, distribution=distribution)
        call ekman_grid_create_rectilinear(distribution, grid, &
                                           lon=[(30.0_dp*i + 15, i=0, 11)], &
                                           lat=[(30.0_dp*j - 75, j=0, 5)], &
                                           lon_bounds=[(30.0_dp*[i, i + 1], i=0, 11)], &
                                           lat_bounds=[(30.0_dp*[j, j + 1] - 90, j=0, 5)])
        call ekman_context_set_domain(context, "rect", grid)
    end subroutine

    ! A sheared grid with land, dealt out by columns.
    subroutine describe_curv()
        real(dp), dimension(4, first_column:last_column, 0:4) :: corner_lon, corner_lat
        logical :: sea(first_column:last_column, 0:4)
        type(ekman_distribution) :: distribution
        type(ekman_grid) :: grid
        integer :: i, j

        do j = 0, 4
            do i = first_column, last_column
                associate (p => i + [0, 1, 1, 0], q => j + [0, 0, 1, 1])
                    corner_lon(:, i, j) = 11 + 5*p + 1.5_dp*q
                    corner_lat(:, i, j) = 21 + 4*q + 0.5_dp*p
                end associate
                sea(i, j) = mod(i + 3*j, 7) /= 2
            end do
        end do

        call ekman_distribution_create_block(ekman_context_runtime(context), 8, 5, &
                                             first_i=first_column + 1, first_j=1, ni=size(sea, 1), &
                                             nj=5, distribution=distribution, mask=sea)
        call ekman_grid_create_curvilinear(distribution, 8, 5, grid, sum(corner_lon, 1)/4, &
                                           sum(corner_lat, 1)/4, corner_lon, corner_lat)
        call ekman_context_set_domain(context, "curv", grid)
    end subroutine

    ! Five strips of four triangles, dealt out in turn.
    subroutine describe_unst()
        integer, parameter :: strip_lon(3, 0:3) = &
            reshape([0, 72, 36, 0, 36, 72, 36, 108, 72, 36, 72, 108], [3, 4])
        integer, parameter :: strip_lat(3, 0:3) = &
            reshape([27, 27, 90, 27, -27, 27, -27, -27, 27, -27, -90, -27], [3, 4])
        real(dp), dimension(3, size(cells)) :: corner_lon, corner_lat
        type(ekman_distribution) :: distribution
        type(ekman_grid) :: grid
        integer :: c

        do c = 1, size(cells)
            corner_lon(:, c) = strip_lon(:, mod(cells(c), 4)) + 72*(cells(c)/4) - 175
            corner_lat(:, c) = strip_lat(:, mod(cells(c), 4))
        end do

        call ekman_distribution_create(ekman_context_runtime(context), 20, cells + 1, distribution)
        call ekman_grid_create_unstructured(distribution, grid, sum(corner_lon, 1)/3, &
                                            sum(corner_lat, 1)/3, corner_lon, corner_lat)
        call ekman_context_set_domain(context, "unst", grid)
    end subroutine

    subroutine send_atmosphere(n)
        integer, intent(in) :: n
        real(dp), parameter :: missing = 1e20_dp
        real(dp), dimension(0:11, first_row:last_row) :: tas, pr, ice
        real(dp), dimension(0:11, first_row:last_row, 0:4) :: ta, pres
        integer :: i, j, k

        do j = first_row, last_row
            do i = 0, 11
                tas(i, j) = 280 + 2*j + 0.25_dp*i + 10*sin(0.5_dp*i + 0.3_dp*j + 0.7_dp*n)
                pr(i, j) = 1 + mod(3*i + 5*j + mod(n, 11)**2, 11)
                ice(i, j) = 2 + 0.1_dp*j + cos(0.4_dp*i + 0.9_dp*n)
                if (mod(i + 2*j + n, 5) == 0 .or. (i < 4 .and. j < 3)) ice(i, j) = missing
                ta(i, j, :) = [(tas(i, j) - 3*k**2 + 2*cos(k + 0.4_dp*n), k=0, 4)]
                pres(i, j, :) = lev*(1 + 0.05_dp*sin(0.6_dp*i + 0.8_dp*j + 0.5_dp*n))
            end do
        end do

        call send("tas", tas)
        call send("pr", pr)
        call send("ice", ice)
        call send("ta", ta)
        call send("pres", pres)
    end subroutine

    subroutine send_ocean(n)
        integer, intent(in) :: n
        real(dp) :: sst(first_column:last_column, 0:4)
        integer :: i, j

        do j = 0, 4
            do i = first_column, last_column
                sst(i, j) = 15 + 0.5_dp*i - j + 3*sin(0.3_dp*i*j + 0.6_dp*n)
            end do
        end do
        call send("sst", sst)
    end subroutine

    ! Every rank sends, also one without cells. An id that the XML lacks would be an error.
    subroutine send(field, values)
        character(len=*), intent(in) :: field
        real(dp), intent(in) :: values(..)

        if (ekman_context_has(context, "field", field)) call ekman_send(context, field, values)
    end subroutine

    integer function steps_from_command_line() result(steps)
        character(len=32) :: argument
        integer :: status

        call get_command_argument(1, argument)
        read (argument, *, iostat=status) steps
        if (status /= 0) error stop "Usage: reference_model STEPS"
    end function

end program

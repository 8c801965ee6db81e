! The ocean's grid: tripolar, dealt out by rows, with a halo of one cell all round.
module tripolar
    use, intrinsic :: iso_c_binding, only: c_bool, c_double
    use, intrinsic :: iso_fortran_env, only: dp => real64
    use ekman
    use mpi_f08
    implicit none
    private
    public :: tripolar_grid, tripolar_create

    real(dp), parameter :: earth_radius = 6.371e6_dp
    real(dp), parameter :: radians = acos(-1.0_dp)/180

    ! Rows are parallels up to `cap_lat`. The cap's two poles lie on its rim, in Siberia and Canada.
    real(dp), parameter :: cap_lat = 65, first_pole_lon = 80

    ! Arrays have the bounds (0:ni + 1, first - 1:last + 1), where this rank has rows first to last.
    type :: tripolar_grid
        integer :: ni, nj, first, last
        logical, allocatable :: sea(:, :)
        real(dp), allocatable :: lat(:, :)
        real(dp), allocatable :: area(:, :) ! in square metres; 0 on land and in the halo
        ! The length of a cell's eastern or northern side, over the distance between the centres
        ! that it parts. It is 0 at a coast.
        real(dp), allocatable :: east_gate(:, :), north_gate(:, :)
        type(ekman_exchange) :: halo_update
    end type

    interface
        logical(c_bool) function ocean_is_land(lon, lat) bind(C) ! in ../regrid/ocean.c
            import
            real(c_double), value :: lon, lat
        end function
    end interface

contains

    ! Makes a grid of ni by nj cells, and gives it to the context as its `domain`.
    subroutine tripolar_create(context, domain, comm, ni, nj, grid)
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: domain
        type(MPI_Comm), intent(in) :: comm
        integer, intent(in) :: ni, nj
        type(tripolar_grid), intent(out) :: grid
        integer :: rank, ranks

        if (ni < 4 .or. mod(ni, 2) /= 0 .or. nj < 4) then
            error stop "ocean: the grid needs an even number of columns, and at least 4x4 cells"
        end if
        call MPI_Comm_rank(comm, rank)
        call MPI_Comm_size(comm, ranks)
        grid%ni = ni
        grid%nj = nj
        grid%first = nj*rank/ranks + 1
        grid%last = nj*(rank + 1)/ranks

        call find_coasts(grid)
        call describe(grid, context, domain)
        call plan_halo_update(grid, ekman_context_runtime(context))
    end subroutine

    subroutine find_coasts(grid)
        type(tripolar_grid), intent(inout) :: grid
        real(dp) :: place(2)
        integer :: i, j, cell(2)

        allocate (grid%sea(0:grid%ni + 1, grid%first - 1:grid%last + 1))
        allocate (grid%lat(0:grid%ni + 1, grid%first - 1:grid%last + 1), source=0.0_dp)
        allocate (grid%area, grid%east_gate, grid%north_gate, source=grid%lat)

        do j = grid%first - 1, grid%last + 1
            do i = 0, grid%ni + 1
                cell = original(grid, i, j)
                place = lon_lat(centre(grid, cell(1), cell(2)))
                grid%lat(i, j) = place(2)
                grid%sea(i, j) = .not. ocean_is_land(place(1), place(2))
            end do
        end do

        do j = grid%first - 1, grid%last
            do i = 0, grid%ni
                if (all(grid%sea(i:i + 1, j))) grid%east_gate(i, j) = &
                    norm2(corner(grid, i, j) - corner(grid, i, j - 1))/ &
                    norm2(centre(grid, i + 1, j) - centre(grid, i, j))
                if (all(grid%sea(i, j:j + 1))) grid%north_gate(i, j) = &
                    norm2(corner(grid, i, j) - corner(grid, i - 1, j))/ &
                    norm2(centre(grid, i, j + 1) - centre(grid, i, j))
            end do
        end do
    end subroutine

    ! All that Ekman needs to know of a grid: which cells this rank has, their corners and the mask.
    subroutine describe(grid, context, domain)
        type(tripolar_grid), intent(inout) :: grid
        type(ekman_context), intent(in) :: context
        character(len=*), intent(in) :: domain
        real(dp), allocatable :: corners(:, :, :, :), areas(:, :)
        type(ekman_distribution) :: rows
        type(ekman_grid) :: cells
        integer :: i, j

        associate (ni => grid%ni, first => grid%first, last => grid%last)
            allocate (corners(2, 4, ni, first:last), areas(ni, first:last))
            do j = first, last
                do i = 1, ni
                    corners(:, 1, i, j) = lon_lat(corner(grid, i - 1, j - 1))
                    corners(:, 2, i, j) = lon_lat(corner(grid, i, j - 1))
                    corners(:, 3, i, j) = lon_lat(corner(grid, i, j))
                    corners(:, 4, i, j) = lon_lat(corner(grid, i - 1, j))
                end do
            end do

            call ekman_distribution_create_block(ekman_context_runtime(context), ni, grid%nj, &
                                                 first_i=1, first_j=first, ni=ni, &
                                                 nj=last - first + 1, distribution=rows, &
                                                 mask=grid%sea(1:ni, first:last))
            call ekman_grid_create_curvilinear(rows, ni, grid%nj, cells, &
                                               corner_lon=corners(1, :, :, :), &
                                               corner_lat=corners(2, :, :, :))
            call ekman_context_set_domain(context, domain, cells)
            call ekman_context_set_halo(context, domain, 1, 1, 1, 1)

            call ekman_grid_areas(cells, areas)
            where (grid%sea(1:ni, first:last)) grid%area(1:ni, first:last) = earth_radius**2*areas
        end associate
    end subroutine

    ! A copy from a distribution to itself fills each halo cell from the owner of its index.
    subroutine plan_halo_update(grid, runtime)
        type(tripolar_grid), intent(inout) :: grid
        type(ekman_runtime), intent(in) :: runtime
        integer :: indices(0:grid%ni + 1, grid%first - 1:grid%last + 1)
        logical :: is_halo(0:grid%ni + 1, grid%first - 1:grid%last + 1)
        type(ekman_distribution) :: with_halo
        type(ekman_plan) :: plan
        integer :: i, j, cell(2)

        do j = grid%first - 1, grid%last + 1
            do i = 0, grid%ni + 1
                cell = original(grid, i, j)
                indices(i, j) = (cell(2) - 1)*grid%ni + cell(1)
            end do
        end do
        is_halo = .true.
        is_halo(1:grid%ni, grid%first:grid%last) = .false.

        call ekman_distribution_create(runtime, grid%ni*grid%nj, indices, with_halo, copy=is_halo)
        call ekman_plan_create_copy(with_halo, with_halo, plan)
        call ekman_exchange_create(plan, dp, grid%halo_update)
    end subroutine

    ! The cell that (i, j) stands for: rows go round, and the last one is folded onto itself.
    pure function original(grid, i, j) result(cell)
        type(tripolar_grid), intent(in) :: grid
        integer, intent(in) :: i, j
        integer :: cell(2)

        cell = [modulo(i - 1, grid%ni) + 1, max(j, 1)]
        if (j > grid%nj) cell = [grid%ni + 1 - cell(1), grid%nj]
    end function

    ! The north-eastern corner of cell (i, j), as a unit vector.
    pure function corner(grid, i, j)
        type(tripolar_grid), intent(in) :: grid
        integer, intent(in) :: i, j
        real(dp) :: corner(3)

        corner = point(grid, real(modulo(i, grid%ni), dp), real(j, dp))
    end function

    pure function centre(grid, i, j)
        type(tripolar_grid), intent(in) :: grid
        integer, intent(in) :: i, j
        real(dp) :: centre(3)

        centre = point(grid, i - 0.5_dp, j - 0.5_dp)
    end function

    ! The point that lies x columns east of the first pole, and y rows north of the South Pole.
    pure function point(grid, x, y)
        type(tripolar_grid), intent(in) :: grid
        real(dp), intent(in) :: x, y
        real(dp) :: point(3), lon, lat, arch, u, v
        integer :: cap_rows

        cap_rows = max(1, nint(grid%nj*(90 - cap_lat)/180))
        lon = 360*radians*x/grid%ni
        if (y <= grid%nj - cap_rows) then
            lat = radians*(-90 + (90 + cap_lat)*y/(grid%nj - cap_rows))
            point = [cos(lat)*cos(lon), cos(lat)*sin(lon), sin(lat)]
        else
            ! In the stereographic plane (u, v), the cap's rows are arcs from one pole to the other.
            arch = 90*radians*(grid%nj - y)/cap_rows
            associate (scale => tan(radians*(90 - cap_lat)/2)/(1 + abs(sin(lon))*cos(arch)))
                u = scale*cos(lon)
                v = scale*sin(lon)*sin(arch)
            end associate
            point = [2*u, 2*v, 1 - u**2 - v**2]/(1 + u**2 + v**2)
        end if
    end function

    pure function lon_lat(vector)
        real(dp), intent(in) :: vector(3)
        real(dp) :: lon_lat(2)

        lon_lat = [first_pole_lon + atan2(vector(2), vector(1))/radians, &
                   atan2(vector(3), hypot(vector(1), vector(2)))/radians]
    end function

end module

! Grids: ekman/grid.h. Coordinates may be flat or in their natural shapes, such as lon(ni, nj) and
! corner_lon(4, ni, nj).
module ekman_grid_module
    use ekman_common_module
    use ekman_distribution_module
    use ekman_runtime_module
    implicit none
    private
    public :: ekman_grid, ekman_grid_open, ekman_grid_create_rectilinear, &
              ekman_grid_create_curvilinear, ekman_grid_create_unstructured, ekman_grid_destroy, &
              ekman_grid_distribution, ekman_grid_centres, ekman_grid_areas, ekman_grid_summary

    type, extends(handle) :: ekman_grid
        private
        type(ekman_distribution) :: original ! it may be destroyed, so only its shape is used
    end type

    type :: c_mesh
        type(c_array) :: lon, lat, corner_lon, corner_lat
    end type

contains

    subroutine ekman_grid_open(runtime, name, grid, stat, errmsg)
        type(ekman_runtime), intent(in) :: runtime
        character(len=*), intent(in) :: name
        type(ekman_grid), intent(out) :: grid
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: made
        integer :: status

        status = c_grid_open(object_of(runtime), c_text(name), made)
        call make_child(grid, made, runtime, status, stat, errmsg)
    end subroutine

    ! The axes are whole on every rank, and their bounds have the shape (2, n).
    subroutine ekman_grid_create_rectilinear(distribution, grid, lon, lat, lon_bounds, lat_bounds, &
                                             stat, errmsg)
        type(ekman_distribution), intent(in) :: distribution
        type(ekman_grid), intent(out) :: grid
        real(real64), intent(in), contiguous, target :: lon(:), lat(:)
        real(real64), intent(in), target, optional :: lon_bounds(..), lat_bounds(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(cell_shape) :: columns, rows
        type(c_array), target :: c_lon_bounds, c_lat_bounds
        type(c_ptr) :: made
        integer :: status

        columns%count = size(lon)
        rows%count = size(lat)
        status = ekman_ok
        call check_row_length(distribution, columns%count, status)
        call check_cells(distribution, "lon_bounds", lon_bounds, columns, status, c_lon_bounds, 2)
        call check_cells(distribution, "lat_bounds", lat_bounds, rows, status, c_lat_bounds, 2)
        status = c_grid_create_rectilinear(object_of(distribution), columns%count, rows%count, &
                                           address_of(lon), address_of(lat), c_lon_bounds%address, &
                                           c_lat_bounds%address, made)
        call make_child(grid, made, distribution, status, stat, errmsg)
        grid%original = distribution
    end subroutine

    subroutine ekman_grid_create_curvilinear(distribution, ni_glo, nj_glo, grid, lon, lat, &
                                             corner_lon, corner_lat, stat, errmsg)
        type(ekman_distribution), intent(in) :: distribution
        integer, intent(in) :: ni_glo, nj_glo
        type(ekman_grid), intent(out) :: grid
        real(real64), intent(in), target, optional :: lon(..), lat(..)
        real(real64), intent(in), target, optional :: corner_lon(..), corner_lat(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_mesh), target :: mesh
        type(c_ptr) :: made
        integer :: status

        status = ekman_ok
        call check_row_length(distribution, int(ni_glo, int64), status)
        call check_mesh(distribution, 4, lon, lat, corner_lon, corner_lat, mesh, status)
        status = c_grid_create_curvilinear(object_of(distribution), int(ni_glo, int64), &
                                           int(nj_glo, int64), mesh%lon%address, mesh%lat%address, &
                                           mesh%corner_lon%address, mesh%corner_lat%address, made)
        call make_child(grid, made, distribution, status, stat, errmsg)
        grid%original = distribution
    end subroutine

    subroutine ekman_grid_create_unstructured(distribution, grid, lon, lat, corner_lon, &
                                              corner_lat, stat, errmsg)
        type(ekman_distribution), intent(in) :: distribution
        type(ekman_grid), intent(out) :: grid
        real(real64), intent(in), target, optional :: lon(..), lat(..)
        real(real64), intent(in), target, optional :: corner_lon(..), corner_lat(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_mesh), target :: mesh
        type(c_ptr) :: made
        integer :: status, corners

        corners = 0
        if (present(corner_lon)) then
            corners = int(size_of(corner_lon)/max(ekman_distribution_count(distribution), 1))
            corners = max(corners, 3)
        end if
        status = ekman_ok
        call check_mesh(distribution, corners, lon, lat, corner_lon, corner_lat, mesh, status)
        status = c_grid_create_unstructured(object_of(distribution), corners, mesh%lon%address, &
                                            mesh%lat%address, mesh%corner_lon%address, &
                                            mesh%corner_lat%address, made)
        call make_child(grid, made, distribution, status, stat, errmsg)
        grid%original = distribution
    end subroutine

    subroutine check_mesh(distribution, corners, lon, lat, corner_lon, corner_lat, mesh, status)
        type(ekman_distribution), intent(in) :: distribution
        integer, intent(in) :: corners
        real(real64), intent(in), target, optional :: lon(..), lat(..)
        real(real64), intent(in), target, optional :: corner_lon(..), corner_lat(..)
        type(c_mesh), intent(out), target :: mesh
        integer, intent(inout) :: status
        type(cell_shape) :: cells

        cells = cells_of(distribution)
        call check_cells(distribution, "lon", lon, cells, status, mesh%lon)
        call check_cells(distribution, "lat", lat, cells, status, mesh%lat)
        call check_cells(distribution, "corner_lon", corner_lon, cells, status, mesh%corner_lon, &
                         corners)
        call check_cells(distribution, "corner_lat", corner_lat, cells, status, mesh%corner_lat, &
                         corners)
    end subroutine

    subroutine ekman_grid_destroy(grid)
        type(ekman_grid), intent(inout) :: grid

        call release(grid, c_grid_destroy)
    end subroutine

    ! The result belongs to the grid and lasts as long as it. Destroying the result has no effect.
    type(ekman_distribution) function ekman_grid_distribution(grid) result(distribution)
        type(ekman_grid), intent(in) :: grid

        distribution = grid%original
        call borrow(distribution, c_grid_distribution(object_of(grid)), grid)
    end function

    subroutine ekman_grid_centres(grid, lon, lat, stat, errmsg)
        type(ekman_grid), intent(in) :: grid
        real(real64), intent(out), contiguous, target :: lon(..), lat(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: status

        status = ekman_ok
        call check_cells(grid, "lon", lon, cells_of(ekman_grid_distribution(grid)), status)
        call check_cells(grid, "lat", lat, cells_of(ekman_grid_distribution(grid)), status)
        if (status == ekman_ok) then
            status = c_grid_centres(object_of(grid), address_of(lon), address_of(lat))
        end if
        call report(grid, status, stat, errmsg)
    end subroutine

    subroutine ekman_grid_areas(grid, areas, stat, errmsg)
        type(ekman_grid), intent(in) :: grid
        real(real64), intent(out), contiguous, target :: areas(..)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: status

        status = ekman_ok
        call check_cells(grid, "areas", areas, cells_of(ekman_grid_distribution(grid)), status)
        if (status == ekman_ok) status = c_grid_areas(object_of(grid), address_of(areas))
        call report(grid, status, stat, errmsg)
    end subroutine

    function ekman_grid_summary(grid) result(text)
        type(ekman_grid), intent(in) :: grid
        character(len=:), allocatable :: text

        text = text_from_c(c_grid_summary(object_of(grid)))
    end function

end module

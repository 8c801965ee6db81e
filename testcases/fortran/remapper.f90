! Remaps the arrays that test_programs.py has written, and runs the command on the same values.
! Each result is a file of real64 values, by level and cell, which the script compares.
program remapper
    use, intrinsic :: iso_fortran_env, only: real32, real64
    use checks
    use ekman
    use mpi_f08
    implicit none

    integer, parameter :: levels = 2
    real(real64), parameter :: missing = 1e20_real64
    type(ekman_runtime) :: runtime
    type(ekman_grid) :: ocean, lonlat
    type(ekman_remapper) :: computed, saved
    integer, allocatable :: sources(:), targets(:)
    real(real64), allocatable :: u(:, :), v(:, :)

    call begin_checks()
    call ekman_runtime_create(MPI_COMM_WORLD, runtime)
    call ekman_grid_open(runtime, "grid.nc", ocean)
    call ekman_grid_open(runtime, "r24x12", lonlat)
    sources = indices_of(ocean)
    targets = indices_of(lonlat)
    u = read_field("u.bin")
    v = read_field("v.bin")

    call ekman_remapper_create(ocean, lonlat, computed, method="conservative2  ", &
                               normalize=ekman_normalize_cell, min_coverage=0.25_real64, &
                               no_limit=.true.)
    call remap_a_scalar_in_real64()
    call regrid("double.nc", "scalar.nc", [character(13) :: "method", "conservative2", &
                                           "normalize", "cell", "min-coverage", "0.25", &
                                           "no-limit", ""])

    call ekman_remapper_write(computed, "esmf", "map.nc")
    call ekman_destroy(computed)
    call ekman_remapper_create(ocean, lonlat, saved, weights="map.nc", fill=ekman_fill_nearest)
    call remap_a_vector_in_real32_with_levels_fastest()
    call regrid("float.nc", "vector.nc", [character(8) :: "weights", "map.nc", "fill", "nearest", &
                                          "vector", "u,v:grid"])

    call ekman_destroy(runtime)
    call end_checks()

contains

    ! The coverage is a section that is not contiguous.
    subroutine remap_a_scalar_in_real64()
        real(real64) :: found(size(targets), levels), coverage(2, size(targets), levels)

        call ekman_remapper_run(computed, u, found, levels=levels, missing=missing, &
                                coverage=coverage(2, :, :))
        call write_field("scalar_u.bin", found)
        call write_field("scalar_u_coverage.bin", coverage(2, :, :))
    end subroutine

    subroutine remap_a_vector_in_real32_with_levels_fastest()
        real(real32) :: east(levels, size(targets)), north(levels, size(targets))

        call ekman_remapper_run_vector(saved, ekman_along_grid, ekman_east_north, &
                                       real(transpose(u), real32), real(transpose(v), real32), &
                                       east, north, levels=levels, layout=ekman_levels_fastest, &
                                       missing=real(missing, real32))
        call write_field("vector_u.bin", real(transpose(east), real64))
        call write_field("vector_v.bin", real(transpose(north), real64))
    end subroutine

    ! `flags` holds pairs of an option and its value.
    subroutine regrid(input, output, flags)
        character(len=*), intent(in) :: input, output, flags(:)
        type(ekman_job) :: job
        integer :: i

        call ekman_job_create(runtime, "regrid", job)
        call ekman_job_set(job, "input", input)
        call ekman_job_set(job, "output", output)
        call ekman_job_set(job, "from", "grid.nc")
        call ekman_job_set(job, "to", "r24x12")
        call ekman_job_set(job, "write-coverage")
        do i = 1, size(flags), 2
            if (flags(i + 1) == "") then
                call ekman_job_set(job, flags(i))
            else
                call ekman_job_set(job, flags(i), flags(i + 1))
            end if
        end do
        call ekman_job_run(job)
    end subroutine

    function indices_of(grid) result(indices)
        type(ekman_grid), intent(in) :: grid
        integer, allocatable :: indices(:)

        allocate (indices(ekman_distribution_count(ekman_grid_distribution(grid))))
        call ekman_distribution_indices(ekman_grid_distribution(grid), indices)
    end function

    function read_field(path) result(field)
        character(len=*), intent(in) :: path
        real(real64), allocatable :: field(:, :), whole(:, :)
        integer :: unit

        allocate (whole(ekman_distribution_global_size(ekman_grid_distribution(ocean)), levels))
        open (newunit=unit, file=path, access="stream", action="read")
        read (unit) whole
        close (unit)
        field = whole(sources, :)
    end function

    subroutine write_field(path, field)
        character(len=*), intent(in) :: path
        real(real64), intent(in) :: field(:, :)
        real(real64) :: own(24*12, levels), whole(24*12, levels)
        integer :: unit

        own = -huge(own)
        own(targets, :) = field
        call MPI_Reduce(own, whole, size(own), MPI_REAL8, MPI_MAX, 0, MPI_COMM_WORLD)
        if (rank /= 0) return
        open (newunit=unit, file=path, access="stream", status="replace")
        write (unit) whole
        close (unit)
    end subroutine

end program

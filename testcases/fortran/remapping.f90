! Remapping through the module, against closed forms. It uses the integer handles of `use mpi`.
!
! The fine grid has 8 by 2 cells and the coarse one 4 by 2, so coarse cell (i, j) is the mean of
! fine cells (2i - 1, j) and (2i, j). Both go by rows, which leaves one of three ranks empty.
program remapping
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use checks
    use ekman
    use mpi, only: MPI_COMM_WORLD
    implicit none

    real(real64), parameter :: pi = acos(-1.0_real64), missing = -99

    type(ekman_runtime) :: runtime
    type(ekman_grid) :: fine, coarse
    type(ekman_plan) :: plan
    real(real64), allocatable :: source(:, :, :), means(:, :, :) ! with three levels
    integer :: first_j, nj, i, j, k

    call begin_checks()
    call ekman_runtime_create(MPI_COMM_WORLD, runtime)
    call ekman_runtime_set_threads(runtime, 1)
    call share(2, first_j, nj)
    call make_grid(8, fine)
    call make_grid(4, coarse)
    call make_plan(fine, plan)
    source = reshape([(((i + 10.0_real64*j + 100*k, i=1, 8), j=first_j, first_j + nj - 1), &
                       k=1, 3)], [8, nj, 3])
    means = (source(1::2, :, :) + source(2::2, :, :))/2

    call both_precisions_and_layouts_give_the_means()
    call sections_are_read_and_written_in_place()
    call borrowed_arrays_get_the_means_and_coverage()
    call a_mask_is_true_where_cells_take_part()
    call indices_and_links_count_from_one()
    call copies_are_filled_in_place()
    call corners_come_in_their_natural_shapes()
    call vectors_go_through_cartesian_components()

    call ekman_destroy(runtime)
    call end_checks()

contains

    subroutine make_grid(ni, grid, mask)
        integer, intent(in) :: ni
        type(ekman_grid), intent(out) :: grid
        logical, intent(in), optional :: mask(:, :)
        type(ekman_distribution) :: distribution

        call ekman_distribution_create_block(runtime, ni, 2, 1, first_j, ni, nj, distribution, mask)
        call ekman_grid_create_rectilinear(distribution, grid, &
                                           [((i - 0.5_real64)*360/ni, i=1, ni)], &
                                           real([-45, 45], real64), lat_bounds= &
                                           real(reshape([-90, 0, 0, 90], [2, 2]), real64))
        call ekman_destroy(distribution)
    end subroutine

    subroutine make_plan(from, made)
        type(ekman_grid), intent(in) :: from
        type(ekman_plan), intent(out) :: made
        character(len=20), parameter :: padded = "conservative"
        type(ekman_weights) :: weights

        call ekman_weights_compute(from, coarse, padded, weights)
        call ekman_plan_create(weights, ekman_grid_distribution(from), &
                               ekman_grid_distribution(coarse), made)
        call ekman_destroy(weights)
    end subroutine

    subroutine both_precisions_and_layouts_give_the_means()
        type(ekman_exchange) :: exchange
        real(real64) :: slowest(4, nj, 3)
        real(real32) :: fastest(3, 4, nj)

        call ekman_exchange_create(plan, real64, exchange, levels=3)
        call ekman_exchange_run(exchange, source, slowest)
        call expect(all(near(slowest, means)), "means in real64")

        call ekman_exchange_create(plan, real32, exchange, 3, ekman_levels_fastest)
        call ekman_exchange_run(exchange, &
                                reshape(real(source, real32), [3, 8, nj], order=[2, 3, 1]), fastest)
        call expect(all(near(reshape(real(fastest, real64), [4, nj, 3], order=[3, 1, 2]), means)), &
                    "means in real32, with levels fastest")
    end subroutine

    subroutine sections_are_read_and_written_in_place()
        type(ekman_exchange) :: exchange
        real(real64) :: haloed(0:9, 0:nj + 1), interleaved(2, 4, nj)

        haloed = missing
        haloed(1:8, 1:nj) = source(:, :, 1)
        interleaved = missing
        call ekman_exchange_create(plan, real64, exchange)
        call ekman_exchange_run(exchange, haloed(1:8, 1:nj), interleaved(2, :, :))
        call expect(all(near(interleaved(2, :, :), means(:, :, 1))), "means in a section")
        call expect(all(near(interleaved(1, :, :), missing)), "nothing written beside it")
    end subroutine

    subroutine borrowed_arrays_get_the_means_and_coverage()
        type(ekman_exchange) :: exchange
        real(real64), target :: found(4, nj), coverage(4, nj)
        real(real64) :: gappy(8, nj)

        gappy = source(:, :, 1)
        gappy(1, :) = missing
        call ekman_exchange_create(plan, real64, exchange)
        call ekman_exchange_set_missing(exchange, missing)
        call ekman_exchange_set_coverage(exchange, coverage)
        call ekman_exchange_begin(exchange, gappy, found)
        call ekman_exchange_end(exchange)
        call expect(all(near(found(1, :), gappy(2, :))), "the mean of the valid half")
        call expect(all(near(found(2:, :), means(2:, :, 1))), "means after begin and end")
        call expect(all(near(coverage, spread([1, 2, 2, 2]/2.0_real64, 2, nj))), "the coverage")

        coverage = 7
        call ekman_exchange_set_coverage(exchange)
        call ekman_exchange_set_rule(exchange, ekman_rule_sum)
        call ekman_exchange_run(exchange, gappy, found)
        call expect(all(near(found(1, :), gappy(2, :)/2)), "the sum over the valid half")
        call expect(all(near(coverage, 7.0_real64)), "no coverage once it is turned off")

        call ekman_exchange_set_min_coverage(exchange, 0.75_real64)
        call ekman_exchange_run(exchange, gappy, found)
        call expect(all(near(found(1, :), missing)), "no value below the least coverage")
    end subroutine

    subroutine a_mask_is_true_where_cells_take_part()
        type(ekman_grid) :: masked
        type(ekman_plan) :: from_masked
        type(ekman_exchange) :: exchange
        type(ekman_fill) :: fill
        logical :: reached(4, nj), haloed(0:9, nj)
        real(real32) :: values(8, nj), found(4, nj)

        haloed = spread([(i > 3, i=0, 9)], 2, nj)
        call make_grid(8, masked, mask=haloed(1:8, :))
        call make_plan(masked, from_masked)
        call ekman_plan_reached(from_masked, reached)
        call expect(all(reached .eqv. spread([(i > 1, i=1, 4)], 2, nj)), "column 1 out of reach")

        values = real(source(:, :, 1), real32)
        call ekman_exchange_create(from_masked, real32, exchange)
        call ekman_exchange_set_missing(exchange, real(missing, real32))
        call ekman_exchange_run(exchange, values, found)
        call expect(all(near(real(found(1, :), real64), missing)), "column 1 missing")

        call ekman_fill_create(masked, coarse, fill)
        call ekman_fill_run(fill, exchange, values, found)
        call expect(all(near(real(found(1, :), real64), source(8, :, 1))), "it filled from afar")
        call ekman_destroy(fill)
    end subroutine

    ! The last rank's links double the cells and reverse their order.
    subroutine indices_and_links_count_from_one()
        type(ekman_distribution) :: in_turn, in_blocks
        type(ekman_weights) :: weights
        type(ekman_plan) :: reversal
        type(ekman_exchange) :: exchange
        integer(int64), allocatable :: scattered(:), wide(:)
        integer, allocatable :: consecutive(:)
        real(real64), allocatable :: found(:)
        integer :: first, count, links

        allocate (scattered, source=[(int(i, int64), i=rank + 1, 7, ranks)])
        allocate (wide, mold=scattered)
        call ekman_distribution_create(runtime, 7_int64, scattered, in_turn)
        call ekman_distribution_indices(in_turn, wide)
        call expect(all(wide == scattered), "the indices that were given")
        call expect(ekman_distribution_global_size(in_turn) == 7, "the global size")

        call share(7, first, count)
        call ekman_distribution_create_block(runtime, 7, first, count, in_blocks)
        allocate (consecutive(ekman_distribution_count(in_blocks)), found(count))
        call ekman_distribution_indices(in_blocks, consecutive)
        call expect(all(consecutive == [(first + i, i=0, count - 1)]), "a block's indices")

        links = merge(7, 0, rank == ranks - 1)
        call ekman_weights_create(runtime, 7, 7, [(i, i=1, links)], [(8 - i, i=1, links)], &
                                  spread(2.0_real64, 1, links), ekman_rule_sum, weights)
        call ekman_plan_create(weights, in_turn, in_blocks, reversal)
        call ekman_exchange_create(reversal, real64, exchange)
        call ekman_exchange_run(exchange, real(scattered, real64), found)
        call expect(all(near(found, 2.0_real64*(8 - consecutive))), "the cells reversed")
    end subroutine

    ! Each rank owns two cells of a ring, and has a copy of the next.
    subroutine copies_are_filled_in_place()
        type(ekman_distribution) :: ring
        type(ekman_plan) :: update
        type(ekman_exchange) :: exchange
        real(real64), target :: field(3)
        integer :: cells(3)

        cells = mod(2*rank + [0, 1, 2], 2*ranks) + 1
        call ekman_distribution_create(runtime, 2*ranks, cells, ring, &
                                       copy=[.false., .false., .true.])
        call ekman_plan_create_copy(ring, ring, update)
        call ekman_exchange_create(update, real64, exchange)

        field = [cells(:2), 0]
        call ekman_exchange_run(exchange, field)
        call expect(all(near(field, real(cells, real64))), "the halo after a run")

        field = [-cells(:2), 0]
        call ekman_exchange_begin(exchange, field)
        call ekman_exchange_end(exchange)
        call expect(all(near(field, real(-cells, real64))), "the halo after begin and end")
    end subroutine

    ! The cells of the coarse grid are octants, whose edges are all great circles.
    subroutine corners_come_in_their_natural_shapes()
        type(ekman_grid) :: grid
        real(real64) :: corner_lon(4, 4, nj), corner_lat(4, 4, nj)
        real(real64), dimension(4, nj) :: lon, lat, areas

        do j = 1, nj
            do i = 1, 4
                corner_lon(:, i, j) = 90*(i - [1, 0, 0, 1])
                corner_lat(:, i, j) = 90*(first_j + j - [3, 3, 2, 2])
            end do
        end do

        call ekman_grid_create_curvilinear(ekman_grid_distribution(coarse), 4, 2, grid, &
                                           corner_lon=corner_lon, corner_lat=corner_lat)
        call ekman_grid_areas(grid, areas)
        call expect(all(near(areas, pi/2)), "octants from corner_lon(4, ni, nj)")

        call ekman_grid_create_unstructured(ekman_grid_distribution(coarse), grid, &
                                            sum(corner_lon, 1)/4, sum(corner_lat, 1)/4, &
                                            pack(corner_lon, .true.), pack(corner_lat, .true.))
        call ekman_grid_areas(grid, areas)
        call ekman_grid_centres(grid, lon, lat)
        call expect(all(near(areas, pi/2)), "octants from flat corners")
        call expect(all(near(lon, sum(corner_lon, 1)/4) .and. near(lat, sum(corner_lat, 1)/4)), &
                    "the centres that were given")
    end subroutine

    subroutine vectors_go_through_cartesian_components()
        type(ekman_basis) :: basis
        real(real64), dimension(4, nj) :: lon, lat, u
        real(real64) :: xyz(4, nj, 3), uv(2, 4, nj)
        real(real32) :: single(3, 4, nj), northward(4, nj)

        call ekman_grid_centres(coarse, lon, lat)
        call ekman_basis_create(coarse, ekman_east_north, basis)
        u = 2
        uv = missing
        call ekman_basis_to_cartesian(basis, u, xyz=xyz)
        call expect(all(near(xyz(:, :, 1), -2*sin(lon*pi/180)) .and. &
                        near(xyz(:, :, 2), 2*cos(lon*pi/180)) .and. &
                        near(xyz(:, :, 3), 0.0_real64)), "an eastward vector")
        call ekman_basis_from_cartesian(basis, xyz, uv(1, :, :), uv(2, :, :))
        call expect(all(near(uv(1, :, :), u) .and. near(uv(2, :, :), 0.0_real64)), &
                    "the vector back, in two sections")

        northward = 1
        northward(1, :) = real(missing, real32)
        call ekman_basis_to_cartesian(basis, v=northward, xyz=single, &
                                      missing=real(missing, real32), layout=ekman_levels_fastest)
        call expect(all(abs(single(3, 2:, :) - sqrt(0.5)) <= epsilon(1.0)), "a northward vector")
        call expect(all(near(real(single(:, 1, :), real64), missing)), "a missing vector")
        call ekman_destroy(basis)
    end subroutine

end program

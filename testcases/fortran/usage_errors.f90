! Usage errors reach `stat` and `errmsg`, and one rank's error leaves no other waiting.
program usage_errors
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use checks
    use ekman
    use mpi_f08, only: MPI_COMM_NULL, MPI_COMM_WORLD
    implicit none

    type(ekman_runtime) :: runtime
    type(ekman_distribution) :: block ! 3 by 2 cells on each rank
    type(ekman_grid) :: grid
    type(ekman_plan) :: plan
    type(ekman_exchange) :: exchange ! brings each rank the next one's block, with 4 levels
    integer :: excess ! 1 on the rank that errs, else 0
    integer :: i

    call ekman_runtime_create(MPI_COMM_WORLD, runtime, stat, errmsg)
    call expect_failure("MPI failed or is not initialised")

    call begin_checks()
    excess = merge(1, 0, rank == ranks - 1)
    call ekman_runtime_create(MPI_COMM_WORLD, runtime)
    call set_up()

    call stat_and_errmsg_are_as_in_allocate()
    call handles_that_are_not_there_are_rejected()
    call bad_indices_are_reported_from_one()
    call one_ranks_bad_array_fails_a_collective_call_on_all()
    call an_exchange_rejects_other_shapes_and_kinds()
    call a_remapper_rejects_one_ranks_bad_argument_on_all()
    call a_borrowed_array_must_be_contiguous()
    call local_calls_reject_other_shapes()

    call ekman_destroy(runtime)
    call end_checks()

contains

    subroutine set_up()
        type(ekman_distribution) :: next

        call ekman_distribution_create_block(runtime, 3, 2*ranks, 1, 2*rank + 1, 3, 2, block)
        call ekman_distribution_create_block(runtime, 3, 2*ranks, 1, 2*mod(rank + 1, ranks) + 1, &
                                             3, 2, next)
        call ekman_grid_create_rectilinear(block, grid, counting(3), counting(2*ranks))
        call ekman_plan_create(block, next, plan)
        call ekman_exchange_create(plan, real64, exchange, levels=4)
    end subroutine

    function counting(count) result(values)
        integer, intent(in) :: count
        real(real64) :: values(count)

        values = [(i, i=1, count)]
    end function

    ! Expects a local failure on the rank that errs, which the next collective call brings to all.
    subroutine expect_local_failure(words)
        character(len=*), intent(in) :: words
        type(ekman_grid) :: unmade

        if (excess > 0) call expect_failure(words)
        if (excess == 0) call expect(stat == ekman_ok, "no failure on the other ranks")
        call ekman_grid_open(runtime, "r4x2", unmade, stat, errmsg)
        call expect_failure(words)
    end subroutine

    subroutine stat_and_errmsg_are_as_in_allocate()
        type(ekman_runtime) :: other
        type(ekman_grid) :: opened
        character(len=8) :: short

        errmsg = "as it was"
        call ekman_grid_open(runtime, "r4x2", opened, stat, errmsg)
        call expect(stat == ekman_ok .and. errmsg == "as it was", "errmsg kept on success")

        call ekman_grid_open(runtime, "no such grid", opened, stat, errmsg)
        call expect(errmsg == ekman_runtime_message(runtime), "the runtime's message")
        call ekman_grid_open(runtime, "no such grid", opened, stat, short)
        call expect(short == errmsg(:8), "a message cut to fit")
        call expect_failure("no such grid")

        call ekman_runtime_create(MPI_COMM_NULL, other, stat)
        call expect(stat == ekman_error_argument, "no runtime on a null communicator")
        call expect(ekman_status_text(stat) == "wrong argument", "the text of a status")

        if (excess > 0) call ekman_runtime_fail(runtime, ekman_error_input, "100% my own %s")
        call ekman_grid_open(runtime, "r4x2", opened, stat, errmsg)
        call expect(stat == ekman_error_input, "the caller's own status")
        call expect_failure("100% my own %s")
    end subroutine

    subroutine handles_that_are_not_there_are_rejected()
        type(ekman_exchange) :: gone
        type(ekman_distribution) :: borrowed
        real(real64) :: field(3, 2)

        call ekman_exchange_end(gone, stat, errmsg)
        call expect_failure("was not created")

        call ekman_exchange_create(plan, real64, gone)
        call ekman_destroy(gone)
        call ekman_destroy(gone)
        call ekman_exchange_run(gone, field, stat, errmsg)
        call expect_failure("has been destroyed")

        borrowed = ekman_grid_distribution(grid)
        call ekman_destroy(borrowed)
        call expect(ekman_distribution_count(ekman_grid_distribution(grid)) == 6, &
                    "a grid that keeps its distribution")
    end subroutine

    subroutine bad_indices_are_reported_from_one()
        type(ekman_distribution) :: made
        type(ekman_weights) :: weights
        integer :: narrow(1)

        call ekman_distribution_create(runtime, 9, [rank + 1, (rank + 4)*(1 - excess)], made, &
                                       stat=stat, errmsg=errmsg)
        call expect_failure("indices(2) is 0, which is not from 1 to 9")
        call ekman_distribution_create_block(runtime, 9, 9, 2*excess, made, stat=stat, &
                                             errmsg=errmsg)
        call expect_failure("2 cells that begins at 9 does not lie in 1 to 9")
        call ekman_distribution_create_block(runtime, 4, 3, 1 + excess, rank + 1, 4, 1, made, &
                                             stat=stat, errmsg=errmsg)
        call expect_failure("4 columns that begins at 2 does not lie in 1 to 4")
        call ekman_weights_create(runtime, 5, 6, [1], [6 + excess], counting(1), ekman_rule_sum, &
                                  weights, stat, errmsg)
        call expect_failure("targets(1) is 7, which is not from 1 to 6")

        call ekman_distribution_create(runtime, 2_int64**40, [2_int64**40 - rank], made)
        if (excess > 0) call ekman_distribution_indices(made, narrow, stat, errmsg)
        if (excess == 0) stat = ekman_ok
        call expect_local_failure("need int64")
    end subroutine

    subroutine one_ranks_bad_array_fails_a_collective_call_on_all()
        type(ekman_distribution) :: unmade
        type(ekman_grid) :: made
        type(ekman_weights) :: weights
        type(ekman_exchange) :: other
        type(ekman_fill) :: fill
        real(real64) :: flipped(3 - excess, 2 + excess), corners(4 - excess, 3, 2), field(6, 4)

        flipped = 0
        corners = 0
        field = 0
        call ekman_distribution_create_block(runtime, 3, 2*ranks, 1, 2*rank + 1, 3, 2, unmade, &
                                             flipped < 1, stat=stat, errmsg=errmsg)
        call expect_failure("'mask' has the shape (2, 3), where (3, 2) is needed")
        call ekman_grid_create_curvilinear(block, 3, 2*ranks, made, flipped, flipped, stat=stat, &
                                           errmsg=errmsg)
        call expect_failure("'lon' has the shape (2, 3), where (3, 2) is needed")
        call ekman_grid_create_curvilinear(block, 3, 2*ranks, made, corner_lon=corners, &
                                           corner_lat=corners, stat=stat, errmsg=errmsg)
        call expect_failure("'corner_lon' has the shape (3, 3, 2), where (4, 3, 2) is needed")
        call ekman_grid_create_unstructured(block, made, corner_lon=field, corner_lat=field, &
                                            stat=stat, errmsg=errmsg)
        call expect_failure("'corner_lon' has the shape (6, 4), where (4, 3, 2) is needed")
        call ekman_grid_create_rectilinear(block, made, counting(3), counting(2*ranks), &
                                           counting(6 - excess), stat=stat, errmsg=errmsg)
        call expect_failure("'lon_bounds' has the shape (5), where (2, 3) is needed")
        call ekman_grid_create_rectilinear(block, made, counting(2*ranks), counting(3), &
                                           stat=stat, errmsg=errmsg)
        call expect_failure("columns, but its distribution has 3")
        call ekman_weights_create(runtime, 5, 5, [1], [1], counting(1 + excess), ekman_rule_sum, &
                                  weights, stat, errmsg)
        call expect_failure("'sources' has the shape (1), where (2) is needed")
        call ekman_exchange_create(plan, real64 - excess, other, stat=stat, errmsg=errmsg)
        call expect_failure("must be real32 or real64")

        call ekman_fill_create(grid, grid, fill)
        call ekman_fill_run(fill, exchange, counting(24), field(:, 1 + excess:), stat, errmsg)
        call expect_failure("'target' has the shape (6, 3), where (3, 2, 4) is needed")
    end subroutine

    subroutine an_exchange_rejects_other_shapes_and_kinds()
        real(real64) :: found(3, 2, 4)
        real(real32) :: single(3, 2, 4)

        call ekman_exchange_run(exchange, counting(24 - excess), found, stat, errmsg)
        call expect_local_failure("'source' has the shape (23), where (3, 2, 4) is needed")
        call ekman_exchange_run(exchange, reshape(counting(24), [6 - 2*excess, 4 + 2*excess]), &
                                found, stat, errmsg)
        call expect_local_failure("'source' has the shape (4, 6)")

        single = 0
        if (excess > 0) call ekman_exchange_run(exchange, single, stat, errmsg)
        if (excess == 0) call ekman_exchange_run(exchange, found, stat)
        call expect_local_failure("an exchange made for real64 was given real32")
        if (excess > 0) call ekman_exchange_set_missing(exchange, 1e20_real32, stat, errmsg)
        if (excess == 0) stat = ekman_ok
        call expect_local_failure("an exchange made for real64 was given real32")

        call ekman_exchange_run(exchange, reshape(counting(24) + rank, [6, 2, 2]), found)
        call expect(all(near(pack(found, .true.), counting(24) + mod(rank + 1, ranks))), &
                    "an exchange that still works, with its levels in two dimensions")
    end subroutine

    subroutine a_remapper_rejects_one_ranks_bad_argument_on_all()
        type(ekman_remapper) :: remapper, second
        real(real64) :: u(3, 2, 4), v(3, 2, 4)

        call ekman_remapper_create(grid, grid, remapper, min_coverage=real(2*excess, real64), &
                                   stat=stat, errmsg=errmsg)
        call expect_failure("from 0 to 1, not 2")
        call ekman_remapper_create(grid, grid, remapper)

        call ekman_remapper_run(remapper, counting(24 - excess), u, 4, stat=stat, errmsg=errmsg)
        call expect_failure("'source' has the shape (23), where (3, 2, 4) is needed")
        call ekman_remapper_run(remapper, counting(6), u, stat=stat, errmsg=errmsg)
        call expect_failure("'target' has the shape (3, 2, 4), where (3, 2) is needed")
        call ekman_remapper_run(remapper, counting(24), u, 4, coverage=v(:, :, 1 + excess:), &
                                stat=stat, errmsg=errmsg)
        call expect_failure("'coverage' has the shape (3, 2, 3)")
        call ekman_remapper_run_vector(remapper, ekman_east_north, ekman_east_north, counting(24), &
                                       counting(24 + excess), u, v, 4, stat=stat, errmsg=errmsg)
        call expect_failure("'source_v' has the shape (25)")

        if (excess == 0) second = remapper
        call ekman_remapper_run_vector(remapper, ekman_east_north, ekman_east_north, counting(24), &
                                       counting(24), u, v, 4, v_remapper=second, stat=stat, &
                                       errmsg=errmsg)
        call expect_failure("a remapper for each component")

        call ekman_remapper_run(remapper, counting(24), u, levels=4)
        call expect(all(near(pack(u, .true.), counting(24))), "a remapper that still works")
    end subroutine

    subroutine a_borrowed_array_must_be_contiguous()
        type :: state
            real(real64) :: heat = 0, salt = 0
        end type
        type(state), target :: states(24)
        real(real64), target :: work(48)
        real(real64), pointer :: field(:)

        field => work(:24)
        if (excess > 0) field => null()
        call ekman_exchange_begin(exchange, counting(24), field, stat, errmsg)
        if (stat == ekman_ok) call ekman_exchange_end(exchange)
        call expect_local_failure("gave an exchange no array")

        call ekman_exchange_begin(exchange, counting(24), work(:24*(1 + excess):1 + excess), stat, &
                                  errmsg)
        if (stat == ekman_ok) call ekman_exchange_end(exchange)
        call expect_local_failure("'target' is used after the call, so it must be contiguous")

        if (excess > 0) call ekman_exchange_set_coverage(exchange, states%heat, stat, errmsg)
        if (excess == 0) stat = ekman_ok
        call expect_local_failure("'coverage' is used after the call, so it must be contiguous")
    end subroutine

    subroutine local_calls_reject_other_shapes()
        type(ekman_basis) :: basis
        real(real64) :: short(6 - excess), xyz(3, 2, 6)
        logical :: reached(6 - excess)

        call ekman_grid_areas(grid, short, stat, errmsg)
        call expect_local_failure("'areas' has the shape (5), where (3, 2) is needed")
        call ekman_grid_centres(grid, xyz(:, :, 1), short, stat, errmsg)
        call expect_local_failure("'lat' has the shape (5)")
        call ekman_plan_reached(plan, reached, stat, errmsg)
        call expect_local_failure("'reached' has the shape (5)")

        call ekman_basis_create(grid, ekman_along_grid, basis)
        call ekman_basis_to_cartesian(basis, counting(12), counting(12 - 6*excess), xyz, &
                                      stat=stat, errmsg=errmsg)
        call expect_local_failure("'v' has the shape (6), where (3, 2, 2) is needed")
    end subroutine

end program

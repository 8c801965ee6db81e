! Jobs, listeners and weight files through the module.
module hearing
    use, intrinsic :: iso_fortran_env, only: real64
    use ekman
    implicit none

    character(len=:), allocatable :: summary
    logical :: fractions_in_range = .true.

contains

    subroutine listen(event, text, fraction)
        integer, intent(in) :: event
        character(len=*), intent(in) :: text
        real(real64), intent(in) :: fraction

        if (event == ekman_event_summary) summary = summary//text
        fractions_in_range = fractions_in_range .and. fraction >= 0 .and. fraction <= 1
    end subroutine

end module

program jobs
    use, intrinsic :: iso_fortran_env, only: real64
    use checks
    use ekman
    use hearing
    use mpi_f08, only: MPI_COMM_WORLD
    implicit none

    type(ekman_runtime) :: runtime

    call begin_checks()
    call ekman_runtime_create(MPI_COMM_WORLD, runtime)
    call a_job_tells_its_listener_on_the_first_rank()
    call weights_come_back_from_a_file()
    call ekman_destroy(runtime)
    call expect(verify(ekman_version(), "0123456789.") == 0, "a version of digits and dots")
    call end_checks()

contains

    subroutine a_job_tells_its_listener_on_the_first_rank()
        type(ekman_job) :: job

        call ekman_job_create(runtime, "weights", job)
        call ekman_job_set(job, "from", "global_45")
        call ekman_job_set(job, "to", "global_90   ")
        call ekman_job_set(job, "output", "made.nc")
        call ekman_job_set(job, "colour", stat=stat, errmsg=errmsg)
        call expect_failure("colour")

        summary = ""
        call ekman_job_set_listener(job, listen)
        call ekman_job_run(job)
        call expect(index(summary, "8x4") > 0 .eqv. rank == 0, "the source's size in <"//summary)
        call expect(fractions_in_range, "fractions from 0 to 1")

        summary = ""
        call ekman_job_set_listener(job)
        call ekman_job_run(job)
        call expect(summary == "", "silence without a listener")
        call ekman_destroy(job)
    end subroutine

    ! The mean of the longitudes of two neighbours is the longitude between them.
    subroutine weights_come_back_from_a_file()
        type(ekman_grid) :: fine, coarse
        type(ekman_weights) :: weights
        type(ekman_plan) :: plan
        type(ekman_exchange) :: exchange
        real(real64), allocatable :: fine_lon(:), fine_lat(:), lon(:), lat(:), found(:)

        call ekman_grid_open(runtime, "global_45", fine)
        call ekman_grid_open(runtime, "global_90", coarse)
        call expect(index(ekman_grid_summary(fine), "8x4") > 0, "the size in a grid's summary")
        call ekman_weights_read(fine, coarse, "made.nc", weights)
        call ekman_weights_write(weights, fine, coarse, "scrip", "written.nc")
        call ekman_weights_read(fine, coarse, "written.nc", weights)

        associate (from => ekman_distribution_count(ekman_grid_distribution(fine)), &
                   to => ekman_distribution_count(ekman_grid_distribution(coarse)))
            allocate (fine_lon(from), fine_lat(from), lon(to), lat(to), found(to))
        end associate
        call ekman_grid_centres(fine, fine_lon, fine_lat)
        call ekman_grid_centres(coarse, lon, lat)
        call ekman_plan_create(weights, ekman_grid_distribution(fine), &
                               ekman_grid_distribution(coarse), plan)
        call ekman_exchange_create(plan, real64, exchange)
        call ekman_exchange_run(exchange, fine_lon, found)
        call expect(all(near(found, lon)), "the longitudes of the coarse grid")
    end subroutine

end program

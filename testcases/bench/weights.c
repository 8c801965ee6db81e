/* What it costs to get from two grids to a plan, with one thread on each rank. Prints the seconds
 * for the grids, the weights and the plan, and the peak megabytes of the largest rank.
 *
 * Usage: mpirun -n RANKS bench_weights METHOD SOURCE TARGET */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <ekman/ekman.h>

#include "measure.h"

/* The seconds since the last lap, when all ranks have come to this one. */
static double lap(double *last)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = *last;
    *last = MPI_Wtime();
    return *last - start;
}

static void check(const ekman_runtime *runtime, ekman_status status)
{
    measure_require(status == EKMAN_OK, ekman_runtime_message(runtime));
}

int main(int count, char **words)
{
    int provided;
    int rank;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    measure_require(count == 4, "usage: mpirun -n RANKS bench_weights METHOD SOURCE TARGET");

    ekman_runtime *runtime;
    measure_require(ekman_runtime_create(MPI_COMM_WORLD, &runtime) == EKMAN_OK, "no runtime");
    check(runtime, ekman_runtime_set_threads(runtime, 1));

    ekman_grid *source;
    ekman_grid *target;
    ekman_weights *weights;
    ekman_plan *plan;
    double last = 0;
    (void)lap(&last);
    check(runtime, ekman_grid_open(runtime, words[2], &source));
    check(runtime, ekman_grid_open(runtime, words[3], &target));
    const double for_grids = lap(&last);
    check(runtime, ekman_weights_compute(source, target, words[1], &weights));
    const double for_weights = lap(&last);
    check(runtime, ekman_plan_create(weights, ekman_grid_distribution(source),
                                     ekman_grid_distribution(target), &plan));
    const double for_plan = lap(&last);

    struct rusage usage;
    long kilobytes;
    getrusage(RUSAGE_SELF, &usage);
    MPI_Reduce(&usage.ru_maxrss, &kilobytes, 1, MPI_LONG, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%.3f %.3f %.3f %ld\n", for_grids, for_weights, for_plan, kilobytes / 1024);
    }
    ekman_runtime_destroy(&runtime);
    MPI_Finalize();
    return EXIT_SUCCESS;
}

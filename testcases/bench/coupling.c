/* Times a coupling of doubles from one rank to another, for coupling.sh.
 * Usage: mpirun -n 2 bench_coupling coupling.xml SOURCE_GRID TARGET_GRID STEPS
 *
 * Prints three times in seconds: the set-up, from creating the world until both have connected; the
 * median step, from its start on both ranks until the field has been received; and the median
 * memcpy of the source. Steps and copies take turns, and each starts from a freshly written field.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ekman/ekman.h>

#include "measure.h"

enum {
    MOST_STEPS = 1000
};

struct side {
    bool sends;
    ekman_world *world;
    ekman_context *context;
    int64_t count;
    double *field;
    double *copy;
};

static void check_world(const struct side *side, ekman_status status)
{
    measure_require(status == EKMAN_OK, ekman_world_message(side->world));
}

static void check(const struct side *side, ekman_status status)
{
    measure_require(status == EKMAN_OK, ekman_context_message(side->context));
}

static double start_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static double longest_since(double start)
{
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static double time_set_up(struct side *side, const char *xml, const char *grid_name)
{
    const char *name = side->sends ? "fine" : "coarse";
    MPI_Comm comm;
    ekman_grid *grid;

    const double start = start_together();
    check_world(side, ekman_world_create(MPI_COMM_WORLD, name, xml, &side->world, &comm));
    check_world(side, ekman_world_set_listener(side->world, NULL, NULL));
    check_world(side, ekman_context_create(side->world, name, comm, &side->context));
    check(side, ekman_grid_open(ekman_context_runtime(side->context), grid_name, &grid));
    check(side, ekman_context_set_domain(side->context, "cells", grid));
    check(side, ekman_context_start(side->context));
    check_world(side, ekman_world_connect(side->world));
    side->count = ekman_distribution_count(ekman_grid_distribution(grid));
    return longest_since(start);
}

/* Values from `step` to `step` + 1, so that one of another step shows. */
static void write_field(struct side *side, int step)
{
    for (int64_t i = 0; i < side->count; i++) {
        side->field[i] = step + (double)(i % 64 + 1) / 66;
    }
}

static void check_values(const double *values, int64_t count, int step)
{
    for (int64_t i = 0; i < count; i++) {
        measure_require(values[i] > step && values[i] < step + 1, "a value is not of its step");
    }
}

static double time_step(struct side *side, int step)
{
    if (side->sends) {
        write_field(side, step);
    }
    const double start = start_together();
    check(side, ekman_context_step(side->context, step));
    check(side,
          side->sends
              ? ekman_send(side->context, "flux", EKMAN_DOUBLE, 1, &side->count, side->field)
              : ekman_recv(side->context, "flux", EKMAN_DOUBLE, 1, &side->count, side->field));
    const double seconds = longest_since(start);
    check_values(side->field, side->count, step);
    return seconds;
}

static double time_copy(struct side *side, int step)
{
    write_field(side, step);
    const double start = MPI_Wtime();
    memcpy(side->copy, side->field, (size_t)side->count * sizeof *side->copy);
    const double seconds = MPI_Wtime() - start;
    check_values(side->copy, side->count, step);
    return seconds;
}

int main(int count, char **words)
{
    int rank;
    int ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long steps = count == 5 ? strtol(words[4], NULL, 10) : 0;
    measure_require(
        ranks == 2 && steps >= 1 && steps <= MOST_STEPS,
        "usage: mpirun -n 2 bench_coupling XML SOURCE_GRID TARGET_GRID STEPS (1 to 1000)");

    struct side side = {.sends = rank == 0};
    const double set_up = time_set_up(&side, words[1], words[2 + rank]);
    side.field = measure_allocate((size_t)side.count);
    side.copy = measure_allocate((size_t)side.count);

    double exchanges[MOST_STEPS];
    double copies[MOST_STEPS];
    for (int step = 1; step <= steps; step++) {
        exchanges[step - 1] = time_step(&side, step);
        copies[step - 1] = side.sends ? time_copy(&side, step) : 0;
    }
    if (rank == 0) {
        printf("%.6f %.6f %.6f\n", set_up, measure_median(exchanges, (size_t)steps),
               measure_median(copies, (size_t)steps));
    }

    check(&side, ekman_context_finish(side.context));
    check_world(&side, ekman_world_finish(side.world));
    ekman_world_destroy(&side.world);
    free(side.field);
    free(side.copy);
    MPI_Finalize();
    return EXIT_SUCCESS;
}

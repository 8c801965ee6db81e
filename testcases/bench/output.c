/* What output costs a model that has no servers. It sends three double fields of 1440 x 720 x 10 in
 * each of 48 hourly steps, for daily means.
 *
 * Usage, in a folder with 1 GB free:
 *     mpirun -n 1 bench_output native     the means are on the model's grid
 *     mpirun -n 1 bench_output remapped   and on 360 x 180 as well, conservatively */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <ekman/ekman.h>

#include "measure.h"

enum {
    FIELDS = 3,
    STEPS = 48,
    SIZE = 1440 * 720 * 10,
    IDLE_SENDS = 100000,
};

/* The compiler would drop a copy that the next one overwrites. */
static void *(*volatile const COPY)(void *, const void *, size_t) = memcpy;

static const int64_t SHAPE[] = {1440, 720, 10};
static const char *const NAMES[FIELDS] = {"t", "u", "v"};
static const char XML_PATH[] = "bench_output.xml";
static const char XML[] =
    "<simulation><context id='bench'>\n"
    "<calendar type='Gregorian' start_date='2000-01-01' timestep='1h'/>\n"
    "<domain_definition><domain id='globe' grid='r1440x720'/>\n"
    "<domain id='coarse' grid='r360x180'><interpolate_domain order='1'/></domain>\n"
    "</domain_definition>\n"
    "<axis_definition><axis id='level' n_glo='10'/></axis_definition>\n"
    "<field_definition operation='average' domain_ref='globe' axis_ref='level'>\n"
    "<field_group id='all'><field id='t'/><field id='u'/><field id='v'/></field_group>\n"
    "<field id='idle'/></field_definition>\n"
    "<file_definition output_freq='1d'>\n"
    "<file id='bench_native'><field_group group_ref='all'/></file>\n"
    "<file id='bench_remapped'><field_group group_ref='all' domain_ref='coarse'/></file>\n"
    "</file_definition></context></simulation>\n";

struct bench {
    ekman_world *world;
    ekman_context *context;
    double *arrays; /* the fields, and one more for memcpy to fill */
};

static void check(const struct bench *bench, ekman_status status)
{
    measure_require(status == EKMAN_OK, bench->context != NULL
                                            ? ekman_context_message(bench->context)
                                            : ekman_world_message(bench->world));
}

/* Returns the seconds from creating the world to the end of the start. */
static double start(struct bench *bench, bool remapped)
{
    MPI_Comm comm;
    measure_write_file(XML_PATH, XML);
    const double begun = MPI_Wtime();
    check(bench, ekman_world_create(MPI_COMM_WORLD, "bench", XML_PATH, &bench->world, &comm));
    check(bench, ekman_context_create(bench->world, "bench", comm, &bench->context));
    check(bench, ekman_context_set_attribute(bench->context, "file", "bench_remapped", "enabled",
                                             remapped ? "true" : "false"));
    check(bench, ekman_context_start(bench->context));
    return MPI_Wtime() - begun;
}

static void compare_with_cdo(double seconds)
{
    char *const words[] = {
        "cdo", "-s", "-P", "2", "gencon,r360x180", "-const,1,r1440x720", "bench_weights.nc", NULL};
    const double peer = measure_program(words);
    if (remove("bench_weights.nc") == 0) {
        printf("cdo gencon: %.3f s, or %.1f times the start\n", peer, peer / seconds);
    }
}

static void time_idle_send(const struct bench *bench)
{
    bool wanted;
    const double begun = MPI_Wtime();
    for (int i = 0; i < IDLE_SENDS; i++) {
        check(bench, ekman_context_wants(bench->context, "idle", &wanted));
    }
    printf("asking whether a field is wanted: %.0f ns\n", 1e9 * (MPI_Wtime() - begun) / IDLE_SENDS);
}

/* A step's sends and the call that ends it count together, but for the steps that write. */
static void run(const struct bench *bench)
{
    double sends[STEPS];
    double copies[STEPS];
    double all_sends = 0;
    double all_copies = 0;
    double writing = 0;
    check(bench, ekman_context_step(bench->context, 1));
    for (int step = 1; step <= STEPS; step++) {
        const double begun = MPI_Wtime();
        for (size_t f = 0; f < FIELDS; f++) {
            COPY(bench->arrays + (size_t)FIELDS * SIZE, bench->arrays + f * SIZE,
                 SIZE * sizeof(double));
        }
        const double copied = MPI_Wtime();
        for (size_t f = 0; f < FIELDS; f++) {
            check(bench, ekman_send(bench->context, NAMES[f], EKMAN_DOUBLE, 3, SHAPE,
                                    bench->arrays + f * SIZE));
        }
        const double sent = MPI_Wtime();
        check(bench, step < STEPS ? ekman_context_step(bench->context, step + 1)
                                  : ekman_context_finish(bench->context));
        const double ended = step % 24 == 0 ? sent : MPI_Wtime();
        writing += MPI_Wtime() - ended;
        all_copies += copies[step - 1] = 1e3 * (copied - begun) / FIELDS;
        all_sends += sends[step - 1] = 1e3 * (ended - copied) / FIELDS;
    }
    const double send = measure_median(sends, STEPS);
    const double copy = measure_median(copies, STEPS);
    printf("median send: %.2f ms; memcpy: %.2f ms; ratio %.2f\n", send, copy, send / copy);
    printf("mean send, first touches included: %.2f ms; memcpy: %.2f ms; ratio %.2f\n",
           all_sends / STEPS, all_copies / STEPS, all_sends / all_copies);
    printf("writing the two days: %.2f s\n", writing);
}

int main(int count, char **words)
{
    int provided;
    int size;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const bool remapped = count == 2 && strcmp(words[1], "remapped") == 0;
    measure_require(size == 1 && (remapped || (count == 2 && strcmp(words[1], "native") == 0)),
                    "usage: mpirun -n 1 bench_output native | remapped");

    struct bench bench = {.arrays = malloc((size_t)(FIELDS + 1) * SIZE * sizeof(double))};
    measure_require(bench.arrays != NULL, "out of memory");
    for (size_t i = 0; i < (size_t)(FIELDS + 1) * SIZE; i++) {
        bench.arrays[i] = (double)(i % 1009);
    }
    const double seconds = start(&bench, remapped);
    printf("start: %.3f s\n", seconds);
    if (remapped) {
        compare_with_cdo(seconds);
    }
    time_idle_send(&bench);
    run(&bench);
    bench.context = NULL;
    check(&bench, ekman_world_finish(bench.world));
    ekman_world_destroy(&bench.world);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak memory: %.0f MB, of which the model's arrays are %.0f MB\n",
           (double)usage.ru_maxrss * 1024 / 1e6, (FIELDS + 1) * 1e-6 * SIZE * sizeof(double));
    measure_require(remove("bench_native.nc") == 0 && remove(XML_PATH) == 0 &&
                        (!remapped || remove("bench_remapped.nc") == 0),
                    "a file was not written");
    free(bench.arrays);
    MPI_Finalize();
    return EXIT_SUCCESS;
}

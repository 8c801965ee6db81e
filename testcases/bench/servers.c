/* What a server costs a model: time for each send, memory on both sides, and an idle server's core.
 *
 * Usage, on one Linux node and in a folder with 3 GB free:
 *     mpirun -n 2 bench_servers large [SECONDS]   computing for so long in each step (0.5)
 *     mpirun -n 2 bench_servers long [STEPS]      small fields, and no computing (10000)
 *
 * The cost of a send depends on whether MPI lets the server fetch records while the model computes;
 * see docs/servers.md. Open MPI does unless btl_vader_single_copy_mechanism is "none". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <ekman/ekman.h>

#include "measure.h"

enum {
    FIELDS = 3,
    LEVELS = 10,
    LARGE_STEPS = 20,
    IDLE_SECONDS = 3,
    LOOKS = 10, /* at the memory of a long run */
};

static const char *const NAMES[FIELDS] = {"t", "u", "v"};
static const char XML_PATH[] = "bench_servers.xml";
static const char XML[] =
    "<simulation><context id='bench'>\n"
    "<calendar type='Gregorian' start_date='2000-01-01' timestep='1h'/>\n"
    "<domain_definition><domain id='globe'/></domain_definition>\n"
    "<axis_definition><axis id='level' n_glo='10'/></axis_definition>\n"
    "<field_definition operation='instant' prec='4' domain_ref='globe' axis_ref='level'>\n"
    "<field id='t'/><field id='u'/><field id='v'/></field_definition>\n"
    "<file_definition><file id='bench_servers' output_freq='1h'>\n"
    "<field field_ref='t'/><field field_ref='u'/><field field_ref='v'/></file></file_definition>\n"
    "</context></simulation>\n";

struct process {
    pid_t id;
    double start; /* MB, before Ekman */
};

struct bench {
    struct process model;
    struct process server;
    ekman_world *world;
    ekman_context *context;
    int64_t shape[3];
    size_t count;
    double *arrays; /* the fields, and then as many for memcpy to fill */
};

static void check(const struct bench *bench, ekman_status status)
{
    measure_require(status == EKMAN_OK, bench->context != NULL
                                            ? ekman_context_message(bench->context)
                                            : ekman_world_message(bench->world));
}

/* What a process has gained, now ("VmRSS") or at most ("VmHWM"). */
static double megabytes(struct process process, const char *key)
{
    char line[256];
    (void)snprintf(line, sizeof line, "/proc/%ld/status", (long)process.id);
    FILE *file = fopen(line, "r");
    measure_require(file != NULL, "both ranks must be on one Linux node");
    while (fgets(line, sizeof line, file) != NULL && strncmp(line, key, strlen(key)) != 0) {
    }
    (void)fclose(file);
    return strtod(line + strlen(key) + 1, NULL) * 1024 / 1e6 - process.start;
}

static double core_seconds(struct process process)
{
    clockid_t clock;
    struct timespec used;
    measure_require(clock_getcpuclockid(process.id, &clock) == 0 &&
                        clock_gettime(clock, &used) == 0,
                    "cannot read the server's clock");
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* It makes no MPI call, so nothing is sent meanwhile that needs the sender's help. */
static void compute(const struct bench *bench, double seconds)
{
    for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {
        for (size_t i = 0; i < FIELDS * bench->count; i++) {
            bench->arrays[i] = 0.999 * bench->arrays[i] + 0.3;
        }
    }
}

static void take_step(const struct bench *bench, int step)
{
    check(bench, ekman_context_step(bench->context, step));
    for (size_t f = 0; f < FIELDS; f++) {
        check(bench, ekman_send(bench->context, NAMES[f], EKMAN_DOUBLE, 3, bench->shape,
                                bench->arrays + f * bench->count));
    }
}

static void run_large(const struct bench *bench, double seconds)
{
    double sends[LARGE_STEPS];
    double copies[LARGE_STEPS];
    double all_sends = 0;
    double all_copies = 0;
    for (int step = 0; step < LARGE_STEPS; step++) {
        compute(bench, seconds);
        const double start = MPI_Wtime();
        for (size_t f = 0; f < FIELDS; f++) {
            memcpy(bench->arrays + (FIELDS + f) * bench->count, bench->arrays + f * bench->count,
                   bench->count * sizeof(double));
        }
        const double copied = MPI_Wtime();
        take_step(bench, step + 1);
        all_sends += sends[step] = 1e3 * (MPI_Wtime() - copied) / FIELDS;
        all_copies += copies[step] = 1e3 * (copied - start) / FIELDS;
    }
    const double send = measure_median(sends, LARGE_STEPS);
    const double copy = measure_median(copies, LARGE_STEPS);
    printf("median send, with a third of the step: %.2f ms; memcpy: %.2f ms; ratio %.2f\n", send,
           copy, send / copy);
    printf("mean send, first touches included: %.2f ms; memcpy: %.2f ms; ratio %.2f\n",
           all_sends / LARGE_STEPS, all_copies / LARGE_STEPS, all_sends / all_copies);
}

static void run_long(const struct bench *bench, int steps)
{
    measure_require(steps >= LOOKS, "there are too few steps");
    for (int step = 1; step <= steps; step++) {
        take_step(bench, step);
        if (step % (steps / LOOKS) == 0) {
            printf("step %6d: model +%.1f MB, server +%.1f MB\n", step,
                   megabytes(bench->model, "VmRSS"), megabytes(bench->server, "VmRSS"));
        }
    }
}

static void start_model(struct bench *bench)
{
    measure_write_file(XML_PATH, XML);
    MPI_Comm comm;
    check(bench, ekman_world_create(MPI_COMM_WORLD, "bench", XML_PATH, &bench->world, &comm));
    check(bench, ekman_context_create(bench->world, "bench", comm, &bench->context));

    char name[32];
    ekman_grid *grid;
    (void)snprintf(name, sizeof name, "r%dx%d", (int)bench->shape[0], (int)bench->shape[1]);
    check(bench, ekman_grid_open(ekman_context_runtime(bench->context), name, &grid));
    check(bench, ekman_context_set_domain(bench->context, "globe", grid));
    ekman_grid_destroy(&grid);
    check(bench, ekman_context_start(bench->context));
}

static void run_model(struct bench *bench, bool large, const char *number)
{
    bench->shape[0] = large ? 1440 : 72;
    bench->shape[1] = bench->shape[0] / 2;
    bench->shape[2] = LEVELS;
    bench->count = (size_t)(bench->shape[0] * bench->shape[1] * LEVELS);
    bench->arrays = malloc(bench->count * 2 * FIELDS * sizeof(double));
    measure_require(bench->arrays != NULL, "out of memory");
    for (size_t i = 0; i < bench->count * 2 * FIELDS; i++) {
        bench->arrays[i] = (double)(i % 1009);
    }
    bench->model.start = megabytes(bench->model, "VmRSS");
    bench->server.start = megabytes(bench->server, "VmRSS");

    start_model(bench);
    const double busy = core_seconds(bench->server);
    (void)sleep(IDLE_SECONDS);
    printf("idle server: %.1f%% of a core\n",
           100 * (core_seconds(bench->server) - busy) / IDLE_SECONDS);
    if (large) {
        run_large(bench, number != NULL ? strtod(number, NULL) : 0.5);
    } else {
        run_long(bench, number != NULL ? (int)strtol(number, NULL, 10) : 10000);
    }

    check(bench, ekman_context_finish(bench->context));
    printf("most memory added: model %.0f MB, server %.0f MB\n", megabytes(bench->model, "VmHWM"),
           megabytes(bench->server, "VmHWM"));
    bench->context = NULL;
    check(bench, ekman_world_finish(bench->world));
    measure_require(remove("bench_servers.nc") == 0 && remove(XML_PATH) == 0,
                    "no file was written");
    free(bench->arrays);
}

int main(int count, char **words)
{
    int provided;
    int rank;
    int size;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const bool large = count > 1 && strcmp(words[1], "large") == 0;
    measure_require(size == 2 && (large || (count > 1 && strcmp(words[1], "long") == 0)),
                    "usage: mpirun -n 2 bench_servers large [SECONDS] | long [STEPS]");

    struct bench bench = {.model.id = getpid(), .server.id = getpid()};
    MPI_Bcast(&bench.server.id, sizeof bench.server.id, MPI_BYTE, 1, MPI_COMM_WORLD);
    if (rank == 0) {
        run_model(&bench, large, words[2]);
    } else {
        check(&bench, ekman_world_create(MPI_COMM_WORLD, NULL, NULL, &bench.world, NULL));
        check(&bench, ekman_world_serve(bench.world));
    }
    ekman_world_destroy(&bench.world);
    MPI_Finalize();
    return EXIT_SUCCESS;
}

/* Applying weights, as a share of the memory's bandwidth. That is measured in the same run, by a
 * plain pass that reads the source once and writes the target once. Reading the matrix is not
 * counted in the kernel's favour.
 *
 * Usage: bench_kernel [THREADS] */
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ekman/ekman.h>

#include "measure.h"

enum {
    LEVELS = 48,
    ROUNDS = 7,
    BLOCK_BYTES = 1 << 16,
};

struct job {
    const char *method;
    const char *source;
    const char *target;
};

static const struct job JOBS[] = {{"conservative", "r1440x720", "r360x180"},
                                  {"conservative", "ico8", "r360x180"},
                                  {"bilinear", "r360x180", "r1440x720"}};

struct array {
    char *values;
    size_t bytes;
};

static struct array new_array(const ekman_grid *grid, ekman_type type)
{
    const size_t count = (size_t)ekman_distribution_count(ekman_grid_distribution(grid)) * LEVELS;
    const size_t bytes = count * (type == EKMAN_FLOAT ? sizeof(float) : sizeof(double));
    void *values = malloc(bytes);
    measure_require(values != NULL, "out of memory");
    for (size_t i = 0; i < count; i++) {
        if (type == EKMAN_FLOAT) {
            ((float *)values)[i] = (float)(1 + i % 97);
        } else {
            ((double *)values)[i] = (double)(1 + i % 97);
        }
    }
    return (struct array){values, bytes};
}

/* The C library's own loops are the fastest way to read and to write. No value has a byte of 255.
 */
static void plain_pass(struct array source, struct array target, int threads)
{
    int found = 0;
#pragma omp parallel num_threads(threads) reduction(+ : found)
    {
#pragma omp for nowait
        for (size_t at = 0; at < source.bytes; at += BLOCK_BYTES) {
            const size_t left = source.bytes - at;
            found +=
                memchr(source.values + at, 255, left < BLOCK_BYTES ? left : BLOCK_BYTES) != NULL;
        }
#pragma omp for
        for (size_t at = 0; at < target.bytes; at += BLOCK_BYTES) {
            const size_t left = target.bytes - at;
            memset(target.values + at, 0, left < BLOCK_BYTES ? left : BLOCK_BYTES);
        }
    }
    measure_require(found == 0, "the plain pass did not read everything");
}

static void race(const struct job *job, ekman_grid *const grids[2], const ekman_plan *plan,
                 ekman_type type, ekman_layout layout, int threads)
{
    const struct array source = new_array(grids[0], type);
    const struct array target = new_array(grids[1], type);
    ekman_exchange *exchange;
    measure_require(ekman_exchange_create(plan, type, LEVELS, layout, &exchange) == EKMAN_OK,
                    "no exchange");

    double plain = INFINITY;
    double kernel = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = omp_get_wtime();
        plain_pass(source, target, threads);
        const double middle = omp_get_wtime();
        measure_require(ekman_exchange_run(exchange, source.values, target.values) == EKMAN_OK,
                        "the exchange failed");
        kernel = fmin(kernel, omp_get_wtime() - middle);
        plain = fmin(plain, middle - start);
    }

    const double gigabytes = (double)(source.bytes + target.bytes) / 1e9;
    printf("| %s, `%s` to `%s` | %s, levels %s | %.1f GB/s | %.1f GB/s | %.0f%% |\n", job->method,
           job->source, job->target, type == EKMAN_FLOAT ? "float" : "double",
           layout == EKMAN_LEVELS_SLOWEST ? "slowest" : "fastest", gigabytes / kernel,
           gigabytes / plain, 100 * plain / kernel);
    ekman_exchange_destroy(&exchange);
    free(source.values);
    free(target.values);
}

static void run_job(ekman_runtime *runtime, const struct job *job, int threads)
{
    ekman_grid *grids[2] = {NULL, NULL};
    ekman_weights *weights = NULL;
    ekman_plan *plan = NULL;
    const bool planned =
        ekman_grid_open(runtime, job->source, &grids[0]) == EKMAN_OK &&
        ekman_grid_open(runtime, job->target, &grids[1]) == EKMAN_OK &&
        ekman_weights_compute(grids[0], grids[1], job->method, &weights) == EKMAN_OK &&
        ekman_plan_create(weights, ekman_grid_distribution(grids[0]),
                          ekman_grid_distribution(grids[1]), &plan) == EKMAN_OK;
    measure_require(planned, ekman_runtime_message(runtime));
    ekman_weights_destroy(&weights);

    race(job, grids, plan, EKMAN_FLOAT, EKMAN_LEVELS_SLOWEST, threads);
    race(job, grids, plan, EKMAN_DOUBLE, EKMAN_LEVELS_SLOWEST, threads);
    race(job, grids, plan, EKMAN_FLOAT, EKMAN_LEVELS_FASTEST, threads);
    race(job, grids, plan, EKMAN_DOUBLE, EKMAN_LEVELS_FASTEST, threads);
    ekman_plan_destroy(&plan);
    ekman_grid_destroy(&grids[0]);
    ekman_grid_destroy(&grids[1]);
}

int main(int count, char **words)
{
    const int threads = count > 1 ? (int)strtol(words[1], NULL, 10) : omp_get_max_threads();
    ekman_runtime *runtime;
    measure_require(ekman_runtime_create_serial(&runtime) == EKMAN_OK &&
                        ekman_runtime_set_threads(runtime, threads) == EKMAN_OK,
                    "usage: bench_kernel [THREADS]");

    printf("| Weights | %d levels | Kernel | Plain pass | Share |\n", LEVELS);
    printf("| --- | --- | --- | --- | --- |\n");
    for (size_t i = 0; i < sizeof JOBS / sizeof *JOBS; i++) {
        run_job(runtime, &JOBS[i], threads);
    }
    ekman_runtime_destroy(&runtime);
    return EXIT_SUCCESS;
}

/* A remapper whose run had no memory on one rank fails on all, and still works afterwards. */
#include <stdio.h>

#include "support/cells.h"
#include "support/fail_malloc.h"

struct job {
    struct decomposed_grid source;
    struct decomposed_grid target;
    const double *field;
    double *results[2];
    ekman_remapper *remapper;
};

static ekman_status remap(const struct job *job)
{
    TRY(ekman_remapper_run_vector(
        (ekman_remapper *[]){job->remapper, job->remapper}, EKMAN_ALONG_GRID, EKMAN_EAST_NORTH,
        EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, NAN, (const void *[]){job->field, job->field},
        (void *[]){job->results[0], job->results[1]}, NULL));
    return ekman_remapper_run(job->remapper, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, NAN, job->field,
                              job->results[0], NULL);
}

static ekman_status run(void *subject, char message[FAULT_MESSAGE_SIZE])
{
    struct job *job = subject;
    const ekman_remapper_options options = {.method = "nearest", .fill = EKMAN_FILL_NEAREST};
    ekman_status status = ekman_remapper_create(job->source.grid, job->target.grid, &options,
                                                sizeof options, &job->remapper);
    if (status == EKMAN_OK) {
        status = remap(job);
    }
    (void)snprintf(message, FAULT_MESSAGE_SIZE, "%s", ekman_runtime_message(test_runtime));

    if (job->remapper != NULL && status != EKMAN_OK) {
        MUST(remap(job));
        for (int cell = 0; cell < job->target.local.count; cell++) {
            ASSERT_SAME_BITS(job->results[0][cell], 3.0);
        }
    }
    ekman_remapper_destroy(&job->remapper);
    return status;
}

static void any_allocation_may_fail_on_one_rank(void)
{
    struct job job = {.source = cells_grid(cells_of_folded_cap(8, 4, 6, 3)),
                      .target = cells_grid(cells_of_boxes(6, 4))};
    double *field = NEW(double, job.source.cells.count);
    for (int cell = 0; cell < job.source.cells.count; cell++) {
        field[cell] = cell % 8 < 4 ? NAN : 3;
    }
    job.field = local_cells_pick(&job.source.local, field, 1);
    job.results[0] = NEW(double, job.target.local.count);
    job.results[1] = NEW(double, job.target.local.count);
    fail_malloc_sweep((struct fail_malloc_spec){
        .rank = fail_malloc_rank(), .stride = 11, .run = run, .subject = &job});
}

const struct test TESTS[] = {TEST(any_allocation_may_fail_on_one_rank), {0}};

/* Weight files through the library, on a model's own distributions. */
#include <stdio.h>
#include <unistd.h>

#include "comm/collective.h"
#include "support/cells.h"
#include "support/harness.h"

static double *apply(const ekman_weights *weights, const ekman_grid *source,
                     const ekman_grid *target, const double *values)
{
    const ekman_distribution *to = ekman_grid_distribution(target);
    double *result = NEW(double, ekman_distribution_count(to));
    ekman_plan *plan;
    ekman_exchange *exchange;
    MUST(ekman_plan_create(weights, ekman_grid_distribution(source), to, &plan));
    MUST(ekman_exchange_create(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, &exchange));
    MUST(ekman_exchange_run(exchange, values, result));
    return result;
}

static void assert_like_computed(const ekman_weights *read, const char *method,
                                 const ekman_grid *source, const ekman_grid *target,
                                 const double *values)
{
    ekman_weights *computed;
    MUST(ekman_weights_compute(source, target, method, &computed));
    const double *expected = apply(computed, source, target, values);
    const double *found = apply(read, source, target, values);
    for (int64_t cell = 0; cell < ekman_distribution_count(ekman_grid_distribution(target));
         cell++) {
        ASSERT_NEAR(isnan(found[cell]) ? -1 : found[cell],
                    isnan(expected[cell]) ? -1 : expected[cell], 1e-13);
    }
}

static void saved_weights_serve_scattered_and_masked_grids(void)
{
    int64_t process = getpid();
    char path[64];
    MUST(collective_broadcast(test_runtime, &process, sizeof process));
    (void)snprintf(path, sizeof path, "weights-%d.nc", (int)process);

    const struct cells from = cells_of_rotated_boxes(20, 12);
    const struct cells to = cells_of_cube(5);
    const struct decomposition_spec decomposition = {.scattered = true, .masked = 0.1};
    const struct decomposed_grid source =
        cells_decompose(from, decompose_cells(test_runtime, from.count, decomposition));
    const struct decomposed_grid target =
        cells_decompose(to, decompose_cells(test_runtime, to.count, decomposition));
    const double *values = local_cells_pick(&source.local, cells_random_field(&from), 1);

    static const char *const METHODS[] = {"conservative", "conservative2", "bilinear", "bicubic",
                                          "dominant"};
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        harness_case("%s", METHODS[m]);
        ekman_weights *weights;
        MUST(ekman_weights_compute(source.grid, target.grid, METHODS[m], &weights));
        MUST(
            ekman_weights_write(weights, source.grid, target.grid, m % 2 ? "scrip" : "esmf", path));
        MUST(ekman_weights_read(source.grid, target.grid, path, &weights));
        assert_like_computed(weights, METHODS[m], source.grid, target.grid, values);
    }

    ekman_grid *other;
    ekman_weights *refused;
    MUST(ekman_grid_open(test_runtime, "r20x12", &other));
    CU_ASSERT_EQUAL(ekman_weights_read(other, target.grid, path, &refused), EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_runtime_message(test_runtime), "another source grid");
    CU_ASSERT(test_runtime->rank > 0 || remove(path) == 0);
}

/* The stored file is never written again: what users have saved must go on opening. */
static void a_file_of_version_1_opens_whole(void)
{
    ekman_grid *source;
    ekman_grid *target;
    ekman_weights *weights;
    MUST(ekman_grid_open(test_runtime, "r8x4", &source));
    MUST(ekman_grid_open(test_runtime, "c2", &target));
    MUST(ekman_weights_read(source, target, RELEASED_FILES "/weights-version-1.nc", &weights));

    const ekman_distribution *from = ekman_grid_distribution(source);
    int64_t *indices = NEW(int64_t, ekman_distribution_count(from));
    double *values = NEW(double, ekman_distribution_count(from));
    MUST(ekman_distribution_indices(from, indices));
    for (int64_t cell = 0; cell < ekman_distribution_count(from); cell++) {
        values[cell] = indices[cell] % 7 == 0 ? NAN : (double)(indices[cell] % 5);
    }
    assert_like_computed(weights, "conservative2", source, target, values);
}

const struct test TESTS[] = {TEST(saved_weights_serve_scattered_and_masked_grids),
                             TEST(a_file_of_version_1_opens_whole),
                             {0}};

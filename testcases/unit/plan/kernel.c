/* The vector kernels give the bits of the portable one. */
#include <fenv.h>
#include <string.h>

#include "support/harness.h"

/* The width of AVX-512 in plain instructions, so that it is tested on every processor. */
#define LANES 8
#define KERNEL_NAME kernel_of_eight_lanes
#include "plan/kernel_simd.h"

enum {
    ROWS = 40,
    COLUMNS = 30,
    LONGEST_ROW = 9,
    MAX_LEVELS = 37,
};

static struct csr_matrix random_matrix(void)
{
    const struct csr_matrix matrix = {.terms = 1,
                                      .starts = NEW(int64_t, ROWS + 1),
                                      .columns = NEW(int32_t, ROWS * LONGEST_ROW),
                                      .weights = NEW(double, ROWS *LONGEST_ROW),
                                      .totals = NEW(double, ROWS),
                                      .lost_links = NEW(bool, ROWS)};
    for (int row = 0; row < ROWS; row++) {
        matrix.starts[row + 1] = matrix.starts[row] + random_below(LONGEST_ROW + 1);
        for (int64_t link = matrix.starts[row]; link < matrix.starts[row + 1]; link++) {
            const bool follows = link > 0 && random_chance(0.7);
            matrix.columns[link] =
                follows ? (matrix.columns[link - 1] + 1) % COLUMNS : random_below(COLUMNS);
            matrix.weights[link] = random_chance(0.1) ? 0 : random_between(-0.1, 0.5);
            matrix.totals[row] += matrix.weights[link];
        }
        matrix.lost_links[row] = random_chance(0.1);
        matrix.totals[row] += matrix.lost_links[row] ? 0.25 : 0;
    }
    return matrix;
}

static struct strided_array new_field(ekman_type type, int levels, int cells)
{
    const ekman_layout layout = random_chance(0.5) ? EKMAN_LEVELS_FASTEST : EKMAN_LEVELS_SLOWEST;
    void *values = harness_allocate((size_t)cells * levels, strided_value_size(type));
    return strided_array_of(values, type, levels, layout, cells);
}

static struct kernel_task random_task(ekman_type type, int levels, ekman_rule rule)
{
    struct kernel_task task = {.matrix = random_matrix(), .rule = rule};
    task.missing = random_chance(0.5) ? -999 : NAN;
    task.min_coverage = random_chance(0.5) ? -1 : 0.4;
    const int cells = random_chance(0.5) ? COLUMNS : 2 * ROWS; /* fewer than the rows, or more */
    task.source = new_field(type, levels, cells);
    task.target = new_field(type, levels, ROWS);
    task.coverage = new_field(type, levels, ROWS).values;

    const double awkward_share = random_chance(0.5) ? 0.3 : 0.005; /* few leave whole rows valid */
    const double awkward[] = {task.missing, task.missing, NAN, -0.0, 1e-42};
    for (int i = 0; i < cells * levels; i++) {
        const double value = random_chance(awkward_share) ? awkward[random_below(COUNT_OF(awkward))]
                                                          : random_between(-9, 9);
        strided_store(task.source.values, type, (size_t)i, value);
    }
    return task;
}

static void assert_portable_bits(kernel_function *kernel, int least_levels)
{
    for (int levels = least_levels; levels <= MAX_LEVELS; levels++) {
        for (int round = 0; round < 24; round++) {
            const ekman_type type = (ekman_type)(round % 2);
            const struct kernel_task portable = random_task(type, levels, (ekman_rule)(round % 3));
            struct kernel_task task = portable;
            task.target.values = new_field(type, levels, ROWS).values;
            task.coverage = new_field(type, levels, ROWS).values;

            /* Some rows are left out, and must stay as they are. */
            const int32_t *rows = random_order(ROWS);
            kernel_portable(&portable, rows, ROWS - 3);
            kernel(&task, rows, ROWS - 3);

            const size_t size = (size_t)ROWS * levels * strided_value_size(type);
            CU_ASSERT(memcmp(task.target.values, portable.target.values, size) == 0);
            CU_ASSERT(memcmp(task.coverage, portable.coverage, size) == 0);
        }
    }
}

static void eight_lanes_give_the_portable_bits(void)
{
    assert_portable_bits(kernel_of_eight_lanes, LANES);
}

static void each_kernel_that_this_processor_has_gives_the_portable_bits(void)
{
#ifdef EKMAN_HAVE_X86_KERNELS
    if (__builtin_cpu_supports("avx2")) {
        assert_portable_bits(kernel_avx2, 4);
    }
    if (__builtin_cpu_supports("avx512f")) {
        assert_portable_bits(kernel_avx512, 8);
    }
#endif
    assert_portable_bits(kernel_choose(LINKS_PLAIN, 8), 8);
}

/* Models are often run with traps on these exceptions. */
static void missing_values_raise_no_floating_point_exception(void)
{
    kernel_function *const kernels[] = {kernel_portable, kernel_of_eight_lanes,
                                        kernel_choose(LINKS_PLAIN, 4),
                                        kernel_choose(LINKS_PLAIN, 8)};
    for (size_t i = 0; i < 4 * COUNT_OF(kernels); i++) {
        const struct kernel_task task = random_task((ekman_type)(i % 2), 9, EKMAN_RULE_MEAN);
        const int32_t *rows = random_order(ROWS);
        (void)feclearexcept(FE_ALL_EXCEPT);
        kernels[i / 4](&task, rows, ROWS);
        CU_ASSERT_FALSE(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
    }
}

const struct test TESTS[] = {
    TEST(eight_lanes_give_the_portable_bits),
    TEST(each_kernel_that_this_processor_has_gives_the_portable_bits),
    TEST(missing_values_raise_no_floating_point_exception),
    {0},
};

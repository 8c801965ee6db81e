/* Reductions over cells, levels and ranks, against serial loops. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "support/transform_case.h"

enum {
    NI = CASE_NI,
    NJ = CASE_NJ,
    CELLS = CASE_CELLS,
    LEVELS = CASE_LEVELS
};

static const char *const OPERATIONS[] = {"sum", "average", "min", "max"};

static double sea_value(int cell, int level)
{
    return transform_case_is_land(cell) ? (double)NAN : gappy_value(cell, level);
}

/* Of `count` values of a field that is stored level after level, from `first` on. */
static void check(double actual, int operation, int first, int step, int count)
{
    long double sum = 0;
    double least = (double)NAN;
    double most = (double)NAN;
    int known = 0;
    for (int at = first; at < first + step * count; at += step) {
        const double value = sea_value(at % CELLS, at / CELLS);
        sum += isnan(value) ? 0 : value;
        known += !isnan(value);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    if (known == 0 || operation > 1) {
        ASSERT_SAME_BITS(actual, operation == 2 ? least : most);
    } else {
        ASSERT_NEAR(actual, operation == 0 ? sum : sum / known, 1e-11);
    }
}

static double *read_result(const char *kind, int operation, int count)
{
    char name[32];
    (void)snprintf(name, sizeof name, "%s_%s", kind, OPERATIONS[operation]);
    return transform_case_read(name, count);
}

static void masked_and_missing_values_are_skipped(void)
{
    static const char *const GRIDS[][3] = {
        {"zonal", "<axis><reduce_domain direction='iDir'", "/></axis><axis axis_ref='levels'/>"},
        {"meridional", "<axis axis_ref='levels'/><axis><reduce_domain direction='jDir'",
         "/></axis>"},
        {"global", "<scalar><reduce_domain", "/></scalar><axis axis_ref='levels'/>"},
        {"column", "<domain domain_ref='ocean'/><scalar><reduce_axis", "/></scalar>"}};
    char *grids = NULL;
    char *outputs = NULL;
    for (int k = 0; k < 16; k++) {
        const char *const *grid = GRIDS[k / 4];
        MUST(text_append(test_arena, &grids,
                         "<grid_definition><grid id='%d'>%s operation='%s'%s</grid>"
                         "</grid_definition>",
                         k, grid[1], OPERATIONS[k % 4], grid[2]));
        MUST(text_append(test_arena, &outputs,
                         "<field field_ref='salt' name='%s_%s' grid_ref='%d'/>", grid[0],
                         OPERATIONS[k % 4], k));
    }
    if (!transform_case_run(
            &(struct case_spec){grids, outputs, .sent = {{"salt", "sea", gappy_value}}})) {
        return;
    }
    for (int operation = 0; operation < 4; operation++) {
        const double *values = read_result("zonal", operation, NJ * LEVELS);
        for (int k = 0; k < NJ * LEVELS; k++) {
            check(values[k], operation, k * NI, 1, NI);
        }
        values = read_result("meridional", operation, NI * LEVELS);
        for (int k = 0; k < NI * LEVELS; k++) {
            check(values[k], operation, k % LEVELS * CELLS + k / LEVELS, NI, NJ);
        }
        values = read_result("global", operation, LEVELS);
        for (int k = 0; k < LEVELS; k++) {
            check(values[k], operation, k * CELLS, 1, CELLS);
        }
        values = read_result("column", operation, CELLS);
        for (int k = 0; k < CELLS; k++) {
            check(values[k], operation, k, CELLS, LEVELS);
        }
    }
}

static void a_local_and_then_a_global_reduction_equal_one_reduction(void)
{
    if (!transform_case_run(&(struct case_spec){
            "<grid_definition><grid id='rows'><axis id='north' n_glo='6'><reduce_domain "
            "local='true' operation='sum' direction='iDir'/><reduce_axis operation='sum'/></axis>"
            "<axis axis_ref='levels'/></grid><grid id='all'><scalar><reduce_domain local='true' "
            "operation='sum'/><reduce_scalar operation='sum'/></scalar><scalar><reduce_axis "
            "operation='sum'/></scalar></grid></grid_definition>",
            "<field field_ref='salt' name='rows' grid_ref='rows'/>"
            "<field field_ref='salt' name='all' grid_ref='all'/>",
            .sent = {{"salt", "sea", gappy_value}}})) {
        return;
    }
    const double *rows = transform_case_read("rows", NJ * LEVELS);
    for (int k = 0; k < NJ * LEVELS; k++) {
        check(rows[k], 0, k * NI, 1, NI);
    }
    check(transform_case_read("all", 1)[0], 0, 0, 1, CELLS * LEVELS);
}

static double cancelling(int cell, int level)
{
    (void)level;
    return cell % 3 == 0 ? 1e100 : cell % 3 == 1 ? 0.25 : -1e100;
}

static void sums_over_cells_are_exact(void)
{
    if (transform_case_run(&(struct case_spec){
            "<scalar_definition><scalar id='sum'><reduce_domain operation='sum'/></scalar>"
            "</scalar_definition><grid_definition><grid id='sum'><scalar scalar_ref='sum'/></grid>"
            "</grid_definition>",
            "<field field_ref='wind' grid_ref='sum'/>", .sent = {{"wind", "cube", cancelling}}})) {
        ASSERT_SAME_BITS(transform_case_read("wind", 1)[0], 0.25 * CASE_CUBE_CELLS / 3);
    }
}

static void a_distributed_axis_is_reduced(void)
{
    if (transform_case_run(&(struct case_spec){
            "<grid_definition><grid id='mean'><scalar><reduce_axis operation='average'/></scalar>"
            "</grid></grid_definition>",
            "<field field_ref='track' grid_ref='mean'/>",
            .sent = {{"track", "spread", rough_value}}})) {
        double sum = 0;
        for (int k = 0; k < CASE_DISTRIBUTED; k++) {
            sum += k == 3 ? 0 : rough_value(k, 0);
        }
        ASSERT_SAME_BITS(transform_case_read("track", 1)[0], sum / (CASE_DISTRIBUTED - 1));
    }
}

static double by_rank(int cell, int level)
{
    (void)cell;
    return level == 2 && test_runtime->rank == 0 ? (double)NAN : level + test_runtime->rank + 1;
}

static void values_are_combined_over_the_ranks(void)
{
    files_enter_folder();
    const char *message = transform_case_try(
        &(struct case_spec){
            "<grid_definition><grid id='sum'><scalar><reduce_scalar operation='sum'/></scalar>"
            "</grid><grid id='least'><axis axis_ref='levels'><reduce_axis operation='min'/></axis>"
            "</grid></grid_definition>",
            "<field field_ref='count' grid_ref='sum'/><field field_ref='profile' "
            "grid_ref='least'/>",
            .sent = {{"count", "scalar", by_rank}, {"profile", "levels", by_rank}}},
        SPLIT_TILES);
    CU_ASSERT_STRING_EQUAL(message, "");

    const int ranks = test_runtime->size;
    const double *least = transform_case_read("profile", LEVELS);
    ASSERT_SAME_BITS(transform_case_read("count", 1)[0], 0.5 * ranks * (ranks + 1));
    for (int level = 0; level < LEVELS; level++) {
        ASSERT_SAME_BITS(least[level], level != 2 ? level + 1 : ranks > 1 ? 4 : (double)NAN);
    }
}

static void ambiguous_reductions_are_rejected(void)
{
    static const char *const CASES[][3] = {
        {"boxes", "<scalar><reduce_domain/></scalar>", "needs an operation"},
        {"boxes", "<axis><reduce_domain operation='sum'/></axis>", "needs a direction"},
        {"boxes", "<scalar><reduce_domain operation='sum' direction='iDir'/></scalar>",
         "'direction' does not apply to <reduce_domain> in <scalar>"},
        {"boxes", "<axis n_glo='12'><reduce_domain operation='sum' direction='iDir'/></axis>",
         "leaves the 6 rows"},
        {"boxes",
         "<scalar><reduce_domain operation='max' local='true'/><reduce_scalar operation='sum'/>"
         "</scalar>",
         "would depend on how the domain is split"},
        {"levels", "<axis n_glo='2'><reduce_axis operation='sum'/></axis>", "put it in a <scalar>"},
        {"boxes", "<scalar><reduce_axis operation='sum'/></scalar>", "do not pair up"}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        transform_case_assert_grid_rejected(CASES[k][0], CASES[k][1], CASES[k][2]);
    }
}

const struct test TESTS[] = {
    TEST(masked_and_missing_values_are_skipped),
    TEST(a_local_and_then_a_global_reduction_equal_one_reduction),
    TEST(sums_over_cells_are_exact),
    TEST(a_distributed_axis_is_reduced),
    TEST(values_are_combined_over_the_ranks),
    TEST(ambiguous_reductions_are_rejected),
    {0},
};

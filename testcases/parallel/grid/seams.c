/* Seams and folds: duplicates count once, and inferred corners leave neither gaps nor overlaps. */
#include "support/cells.h"

enum {
    PERIOD = 36,
    ROWS = 12,
    CAP_KINDS = 3,
};

/* Without duplicates; with halo columns and a halo row; and with the fold through a row. */
static struct cells cap_of_kind(int kind)
{
    harness_case("cap of kind %d", kind);
    return kind == 0 ? cells_of_folded_cap(PERIOD, ROWS, PERIOD, ROWS)
                     : cells_of_folded_cap(PERIOD + 2, ROWS, PERIOD, ROWS - 0.5 - 0.5 * kind);
}

/* Orders cells by their distance from the nearest side of the array, and then from the next. */
static int depth_of(int cell)
{
    const int column = cell % (PERIOD + 2);
    const int row = cell / (PERIOD + 2);
    const int across = MIN(MIN(column, PERIOD + 1 - column), 16);
    const int along = MIN(row, ROWS - 1 - row);
    return 100 * MIN(across, along) + MAX(across, along);
}

/* The deepest unmasked cell with the same centre, or -1. */
static int source_for(const struct decomposed_grid *grid, int cell)
{
    const vector centre = cells_centre(&grid->cells, cell);
    int source = -1;
    for (int other = 0; other < grid->cells.count; other++) {
        if (grid->local.readable[other] &&
            vector_distance(cells_centre(&grid->cells, other), centre) < 1e-9 &&
            (source < 0 || depth_of(other) > depth_of(source))) {
            source = other;
        }
    }
    return source;
}

static void the_deepest_unmasked_duplicate_is_the_source_and_all_are_filled(void)
{
    const char *const methods[] = {"conservative", "nearest", "bilinear"};
    for (int kind = 1; kind < CAP_KINDS; kind++) {
        const struct cells cap = cap_of_kind(kind);
        const struct decomposition_spec decomposition = {.scattered = true, .masked = 0.3};
        const struct decomposed_grid source =
            cells_decompose(cap, decompose_cells(test_runtime, cap.count, decomposition));
        const struct decomposed_grid target = cells_grid(cap);
        const double *areas = cells_areas(&target);
        const double *field = cells_random_field(&cap);
        for (size_t i = 0; i < COUNT_OF(methods); i++) {
            harness_case("cap of kind %d, %s", kind, methods[i]);
            const double *values = cells_remap(&source, &target, methods[i], field).values;
            for (int cell = 0; cell < target.local.count; cell++) {
                /* A cell with its centre on one of the two poles folds up to nothing. */
                const int expected = source_for(&source, (int)target.local.indices[cell]);
                if (expected >= 0 && areas[cell] > 0) {
                    ASSERT_NEAR(values[cell], field[expected], 1e-9);
                } else if (expected < 0) {
                    ASSERT_SAME_BITS(values[cell], NAN);
                }
            }
        }
    }
}

static void assert_covers_once(struct cells cells, double north_of)
{
    const struct decomposed_grid source = cells_grid(cells);
    const struct decomposed_grid target = cells_grid(cells_of_boxes(40, 18));
    const double *coverage =
        cells_remap(&source, &target, "conservative", cells_random_field(&cells)).coverage;
    for (int cell = 0; cell < target.local.count; cell++) {
        if (target.cells.lat[target.local.indices[cell]] > north_of) {
            ASSERT_NEAR(coverage[cell], 1, 1e-11);
        }
    }
}

static struct cells without_corners(struct cells cells)
{
    cells.corner_lon = cells.corner_lat = NULL;
    return cells;
}

static void halos_and_folds_cover_the_sphere_once(void)
{
    for (int kind = 0; kind < CAP_KINDS; kind++) {
        assert_covers_once(cap_of_kind(kind), 10);
    }
}

static void corners_inferred_across_a_seam_and_a_fold_cover_the_sphere_once(void)
{
    for (int kind = 0; kind < CAP_KINDS; kind++) {
        assert_covers_once(without_corners(cap_of_kind(kind)), 10);
    }
}

static void corners_inferred_around_a_pole_cover_the_sphere_once(void)
{
    assert_covers_once(without_corners(cells_of_rotated_boxes(36, 18)), -90);
}

static void inferred_cells_have_nearly_the_true_areas(void)
{
    const struct cells cap = cap_of_kind(0);
    const struct decomposed_grid given = cells_grid(cap);
    const struct decomposed_grid inferred = cells_grid(without_corners(cap));
    ASSERT_CONTAINS(ekman_grid_summary(inferred.grid), "corners inferred");
    const double *true_areas = cells_areas(&given);
    const double *areas = cells_areas(&inferred);
    for (int cell = 0; cell < given.local.count; cell++) {
        ASSERT_NEAR(areas[cell] / true_areas[cell], 1, 0.05);
    }
}

const struct test TESTS[] = {
    TEST(the_deepest_unmasked_duplicate_is_the_source_and_all_are_filled),
    TEST(halos_and_folds_cover_the_sphere_once),
    TEST(corners_inferred_across_a_seam_and_a_fold_cover_the_sphere_once),
    TEST(corners_inferred_around_a_pole_cover_the_sphere_once),
    TEST(inferred_cells_have_nearly_the_true_areas),
    {0},
};

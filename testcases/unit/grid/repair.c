/* Untidy meshes from a caller's arrays act as the tidy ones do. */
#include "support/cells.h"

enum {
    SIDE = 4
};

static void assert_acts_as_the_cube(struct cells cells, const char *summary)
{
    const struct decomposed_grid tidy = cells_grid(cells_of_cube(SIDE));
    const struct decomposed_grid untidy = cells_grid(cells);
    const struct decomposed_grid target = cells_grid(cells_of_boxes(20, 10));
    ASSERT_CONTAINS(ekman_grid_summary(untidy.grid), summary);

    const double *tidy_areas = cells_areas(&tidy);
    const double *areas = cells_areas(&untidy);
    for (int cell = 0; cell < cells.count; cell++) {
        ASSERT_NEAR(areas[cell], tidy_areas[cell], 1e-14);
    }
    const double *field = cells_random_field(&cells);
    const double *expected = cells_remap(&tidy, &target, "conservative", field).values;
    const double *actual = cells_remap(&untidy, &target, "conservative", field).values;
    for (int cell = 0; cell < target.cells.count; cell++) {
        ASSERT_NEAR(actual[cell], expected[cell], 1e-12);
    }
}

/* The cube with the corners of each cell picked by their numbers; -1 gives NaN. */
static struct cells cube_with_corners(const int *subset_moves, int width)
{
    const struct cells cube = cells_of_cube(SIDE);
    struct cells cells = cube;
    cells.width = width;
    cells.corner_lon = NEW(double, cube.count *width);
    cells.corner_lat = NEW(double, cube.count *width);
    for (int i = 0; i < cube.count * width; i++) {
        const int pick = subset_moves[i % width];
        cells.corner_lon[i] = pick >= 0 ? cube.corner_lon[i / width * 4 + pick] : NAN;
        cells.corner_lat[i] = pick >= 0 ? cube.corner_lat[i / width * 4 + pick] : NAN;
    }
    return cells;
}

static void corners_may_run_clockwise_or_crosswise(void)
{
    assert_acts_as_the_cube(cube_with_corners((int[]){3, 2, 1, 0}, 4), "96 with corners reordered");
    assert_acts_as_the_cube(cube_with_corners((int[]){0, 1, 3, 2}, 4), "96 with corners reordered");
}

static void corners_may_repeat_or_end_in_nan(void)
{
    assert_acts_as_the_cube(cube_with_corners((int[]){0, 1, 2, 3, 3, 3}, 6), "96 cells");
    assert_acts_as_the_cube(cube_with_corners((int[]){0, 1, 1, 2, 3, 0}, 6), "96 cells");
    assert_acts_as_the_cube(cube_with_corners((int[]){0, 1, 2, 3, -1, -1}, 6), "96 cells");
}

static void each_longitude_may_lie_in_any_turn(void)
{
    const struct cells cells = cells_of_cube(SIDE);
    for (int i = 0; i < 4 * cells.count; i++) {
        cells.corner_lon[i] += 360 * (random_below(3) - 1);
    }
    assert_acts_as_the_cube(cells, "96 cells");
}

static void absent_or_invalid_centres_come_from_the_corners(void)
{
    struct cells cells = cells_of_cube(SIDE);
    cells.lat[7] = 1e20;
    assert_acts_as_the_cube(cells, "1 with the centre rebuilt");
    cells.lon = cells.lat = NULL;
    assert_acts_as_the_cube(cells, "96 cells");
}

static void a_cell_beyond_repair_is_left_out_and_a_grid_of_them_rejected(void)
{
    const struct cells cells = cells_of_cube(SIDE);
    for (int k = 0; k < 4; k++) {
        cells.lat[0] = cells.corner_lat[k] = 1e20;
    }
    const struct decomposed_grid holed = cells_grid(cells);
    ASSERT_CONTAINS(ekman_grid_summary(holed.grid), "1 unusable");
    ASSERT_NEAR(cells_areas(&holed)[0], 0, 0);

    ekman_grid *grid;
    CU_ASSERT_EQUAL(ekman_grid_create_unstructured(decompose_blocks(1, NULL).distribution, 4,
                                                   cells.lon, cells.lat, cells.corner_lon,
                                                   cells.corner_lat, &grid),
                    EKMAN_ERROR_INPUT);
}

static void boxes_given_cell_by_cell_are_bounded_by_parallels(void)
{
    struct cells cells = cells_of_boxes(12, 6);
    const struct decomposed_grid on_axes = cells_grid(cells);
    cells.lon_axis = cells.lat_axis = NULL;
    const struct decomposed_grid by_cell = cells_grid(cells);
    ASSERT_CONTAINS(ekman_grid_summary(by_cell.grid), "rectilinear");
    for (int cell = 0; cell < cells.count; cell++) {
        ASSERT_NEAR(cells_areas(&by_cell)[cell], cells_areas(&on_axes)[cell], 1e-15);
    }
    ASSERT_CONTAINS(ekman_grid_summary(cells_grid(cells_of_rotated_boxes(12, 6)).grid),
                    "curvilinear");
}

static void false_corners_of_a_rotated_grid_are_replaced_by_inferred_ones(void)
{
    const struct cells cells = cells_of_rotated_boxes(48, 24);
    for (int i = 0; i < 4 * cells.count; i++) {
        const double lat = cells.lat[i / 4] + (i % 4 < 2 ? -1 : 1);
        cells.corner_lon[i] = cells.lon[i / 4] + (i % 4 == 0 || i % 4 == 3 ? -1 : 1);
        cells.corner_lat[i] = CLAMP(lat, -90, 90);
    }
    const struct decomposed_grid repaired = cells_grid(cells);
    ASSERT_CONTAINS(ekman_grid_summary(repaired.grid), "1152 with corners rebuilt");

    const double *areas = cells_areas(&repaired);
    double total = 0;
    for (int cell = 0; cell < cells.count; cell++) {
        total += areas[cell];
    }
    ASSERT_NEAR(total, 4 * M_PI, 1e-10);
}

const struct test TESTS[] = {
    TEST(corners_may_run_clockwise_or_crosswise),
    TEST(corners_may_repeat_or_end_in_nan),
    TEST(each_longitude_may_lie_in_any_turn),
    TEST(absent_or_invalid_centres_come_from_the_corners),
    TEST(a_cell_beyond_repair_is_left_out_and_a_grid_of_them_rejected),
    TEST(boxes_given_cell_by_cell_are_bounded_by_parallels),
    TEST(false_corners_of_a_rotated_grid_are_replaced_by_inferred_ones),
    {0},
};

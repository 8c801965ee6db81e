/* Rectilinear grids from a caller's axes. */
#include "sphere/trig.h"
#include "support/cells.h"

static ekman_status create_on_axes(int columns, int rows, const double *lon, const double *lat,
                                   const double *lon_bounds, const double *lat_bounds,
                                   struct decomposed_grid *made)
{
    made->local = decompose_blocks(columns * rows, NULL);
    return ekman_grid_create_rectilinear(made->local.distribution, columns, rows, lon, lat,
                                         lon_bounds, lat_bounds, &made->grid);
}

static double box_area(double width, double south, double north)
{
    return width * TRIG_RADIANS * (sin(north * TRIG_RADIANS) - sin(south * TRIG_RADIANS));
}

static void given_bounds_make_the_areas(void)
{
    const double lon[] = {-10, 5};
    const double lat[] = {50, 20};
    const double lon_bounds[] = {-12, 0, 0, 30};
    const double lat_bounds[] = {70, 45, 45, 15};
    struct decomposed_grid region;
    MUST(create_on_axes(2, 2, lon, lat, lon_bounds, lat_bounds, &region));
    const double *areas = cells_areas(&region);
    ASSERT_NEAR(areas[0], box_area(12, 45, 70), 1e-15);
    ASSERT_NEAR(areas[3], box_area(30, 15, 45), 1e-15);
}

static void inferred_bounds_lie_half_way_and_stop_at_the_poles(void)
{
    const double lon[] = {0, 90, 180, 270};
    const double lat[] = {-90, -40, 20, 90};
    const double edges[] = {-90, -65, -10, 55, 90};
    struct decomposed_grid globe;
    MUST(create_on_axes(4, 4, lon, lat, NULL, NULL, &globe));
    const double *areas = cells_areas(&globe);
    for (int cell = 0; cell < 16; cell++) {
        ASSERT_NEAR(areas[cell], box_area(90, edges[cell / 4], edges[cell / 4 + 1]), 1e-15);
    }
}

static void gaussian_rows_have_the_areas_of_their_quadrature_weights(void)
{
    /* Gauss-Legendre quadrature of order 8, from Abramowitz and Stegun's table 25.4. */
    const double nodes[] = {0.960289856497536, 0.796666477413627, 0.525532409916329,
                            0.183434642495650};
    const double weights[] = {0.101228536290376, 0.222381034453374, 0.313706645877887,
                              0.362683783378362};
    const double lon[] = {0, 90, 180, 270};
    for (int sign = -1; sign <= 1; sign += 2) {
        double lat[8];
        for (int j = 0; j < 4; j++) {
            lat[j] = (float)(sign * asin(nodes[j]) * TRIG_DEGREES); /* as files hold them */
            lat[7 - j] = -lat[j];
        }
        struct decomposed_grid globe;
        MUST(create_on_axes(4, 8, lon, lat, NULL, NULL, &globe));
        ASSERT_CONTAINS(ekman_grid_summary(globe.grid), "Gaussian");
        const double *areas = cells_areas(&globe);
        for (int cell = 0; cell < 32; cell++) {
            const int row = cell / 4;
            ASSERT_NEAR(areas[cell], weights[MIN(row, 7 - row)] * M_PI / 2, 1e-14);
        }
    }
}

enum {
    COLUMNS = 24,
    ROWS = 12
};

/* The plain grid's columns from `first` on, in steps of `direction`, and its rows either way. */
struct array_layout {
    int first;
    int direction;
    int extra_columns;
    bool wraps; /* its longitudes jump, to stay from -180 to 180 */
    bool from_north;
};

static struct cells arranged(const struct cells *plain, struct array_layout how, int *originals)
{
    struct cells cells = cells_of_boxes(COLUMNS + how.extra_columns, ROWS);
    for (int cell = 0; cell < cells.count; cell++) {
        const int i = cell % cells.columns;
        const int j = cell / cells.columns;
        const int column = how.first + how.direction * i;
        const int row = how.from_north ? ROWS - 1 - j : j;
        const double lon = 360 * (column + 0.5) / COLUMNS;
        cells.lon_axis[i] = how.wraps ? remainder(lon, 360) : lon;
        cells.lat_axis[j] = plain->lat_axis[row];
        originals[cell] = row * COLUMNS + (int)numbers_wrap(column, COLUMNS);
    }
    return cells;
}

static void assert_arrangement_changes_nothing(struct array_layout how, struct cells others,
                                               const char *method)
{
    harness_case("%s, from column %d by %d", method, how.first, how.direction);
    int *originals = NEW(int, (COLUMNS + how.extra_columns) * ROWS);
    const struct decomposed_grid plain = cells_grid(cells_of_boxes(COLUMNS, ROWS));
    const struct decomposed_grid odd = cells_grid(arranged(&plain.cells, how, originals));
    const struct decomposed_grid other = cells_grid(others);

    const double *field = cells_random_field(&plain.cells);
    double *odd_field = NEW(double, odd.cells.count);
    for (int cell = 0; cell < odd.cells.count; cell++) {
        odd_field[cell] = field[originals[cell]];
    }
    const double *expected = cells_remap(&plain, &other, method, field).values;
    const double *actual = cells_remap(&odd, &other, method, odd_field).values;
    for (int cell = 0; cell < others.count; cell++) {
        ASSERT_NEAR(actual[cell], expected[cell], 1e-12);
    }

    field = cells_random_field(&others);
    expected = cells_remap(&other, &plain, method, field).values;
    actual = cells_remap(&other, &odd, method, field).values;
    for (int cell = 0; cell < odd.cells.count; cell++) {
        ASSERT_NEAR(actual[cell], expected[originals[cell]], 1e-12);
    }
}

static void assert_for_all_methods(struct array_layout how)
{
    const char *const methods[] = {"conservative", "conservative2", "bilinear", "bicubic"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        assert_arrangement_changes_nothing(how, cells_of_boxes(17, 10), methods[i]);
        assert_arrangement_changes_nothing(how, cells_of_rotated_boxes(18, 9), methods[i]);
    }
}

static void longitudes_may_lie_in_any_range(void)
{
    assert_for_all_methods((struct array_layout){.first = -12, .direction = 1});
    assert_for_all_methods((struct array_layout){.first = -43, .direction = 1});
    assert_for_all_methods((struct array_layout){.first = 5, .direction = 1, .wraps = true});
}

static void axes_may_descend(void)
{
    assert_for_all_methods((struct array_layout){.direction = 1, .from_north = true});
    assert_for_all_methods((struct array_layout){.first = 23, .direction = -1});
    assert_for_all_methods(
        (struct array_layout){.first = 3, .direction = -1, .wraps = true, .from_north = true});
}

static void halo_columns_count_once_and_are_filled(void)
{
    assert_for_all_methods((struct array_layout){.first = -1, .direction = 1, .extra_columns = 2});
    assert_for_all_methods((struct array_layout){.first = 2, .direction = -1, .extra_columns = 1});
}

static void impossible_axes_are_rejected(void)
{
    const struct {
        double lon[4];
        double lat[3];
        const char *reason;
    } cases[] = {
        {{0, 10, 20, 30}, {0, 50, 100}, "latitude 100"},
        {{0, 10, NAN, 30}, {0, 10, 20}, "impossible"},
        {{0, 10, 20, 1e20}, {0, 10, 20}, "impossible"},
        {{0, 20, 10, 30}, {0, 10, 20}, "longitude axis is out of order"},
        {{0, 10, 20, 30}, {0, 20, 10}, "latitude axis is out of order"},
        {{0, 10, 20, 30}, {0, 10, 10}, "latitude axis is out of order"},
        {{0, 0, 0, 0}, {0, 10, 20}, "longitude axis is out of order"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct decomposed_grid refused;
        CU_ASSERT_EQUAL(create_on_axes(4, 3, cases[i].lon, cases[i].lat, NULL, NULL, &refused),
                        EKMAN_ERROR_INPUT);
        CU_ASSERT_PTR_NULL(refused.grid);
        ASSERT_CONTAINS(ekman_runtime_message(test_runtime), cases[i].reason);
    }
}

const struct test TESTS[] = {
    TEST(given_bounds_make_the_areas),
    TEST(inferred_bounds_lie_half_way_and_stop_at_the_poles),
    TEST(gaussian_rows_have_the_areas_of_their_quadrature_weights),
    TEST(longitudes_may_lie_in_any_range),
    TEST(axes_may_descend),
    TEST(halo_columns_count_once_and_are_filled),
    TEST(impossible_axes_are_rejected),
    {0},
};

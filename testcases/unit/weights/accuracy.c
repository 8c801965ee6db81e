/* The error of each method on a smooth field falls with the spacing at that method's order. */
#include "support/cells.h"

enum {
    COARSE_ROWS = 36
};

/* By how much an order that is measured between two spacings may fall short. */
static const double SHORTFALL = 0.15;

typedef struct cells cells_maker(int columns, int rows);

static struct cells cube_like(int columns, int rows)
{
    (void)rows;
    return cells_of_cube(columns / 4);
}

static double mean_error(struct cells from, struct cells to, const char *method)
{
    const struct decomposed_grid source = cells_grid(from);
    const struct decomposed_grid target = cells_grid(to);
    const double *values = cells_remap(&source, &target, method, cells_smooth_field(&from)).values;
    const double *exact = cells_smooth_field(&to);
    const double *areas = cells_areas(&target);
    double squares = 0;
    for (int cell = 0; cell < to.count; cell++) {
        squares += areas[cell] * pow(values[cell] - exact[cell], 2);
    }
    return sqrt(squares / (4 * M_PI));
}

/* Both grids are refined, so that a centre's value differs from a cell's mean at second order. */
static void assert_order(cells_maker *make_source, const char *method, double order)
{
    cells_maker *const targets[] = {cells_of_boxes, cube_like};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        double errors[2];
        for (int k = 0; k < 2; k++) {
            const int scale = 1 + k;
            errors[k] = mean_error(make_source(2 * COARSE_ROWS * scale, COARSE_ROWS * scale),
                                   targets[i](136 * scale, 62 * scale), method);
        }
        harness_case("%s to target %zu: errors %g and %g", method, i, errors[0], errors[1]);
        const double measured = log2(errors[0] / errors[1]);
        ASSERT_NEAR(MIN(order, measured), order, SHORTFALL);
    }
}

static void conservative_is_of_first_order(void)
{
    assert_order(cells_of_boxes, "conservative", 1);
    assert_order(cells_of_rotated_boxes, "conservative", 1);
}

static void conservative2_is_of_second_order(void)
{
    assert_order(cells_of_boxes, "conservative2", 2);
    assert_order(cells_of_rotated_boxes, "conservative2", 2);
    assert_order(cube_like, "conservative2", 2);
}

static void bilinear_is_of_second_order(void)
{
    assert_order(cells_of_boxes, "bilinear", 2);
    assert_order(cells_of_rotated_boxes, "bilinear", 2);
    assert_order(cube_like, "bilinear", 2);
}

static void bicubic_is_of_third_order(void)
{
    assert_order(cells_of_boxes, "bicubic", 3);
    assert_order(cells_of_rotated_boxes, "bicubic", 3);
}

const struct test TESTS[] = {
    TEST(conservative_is_of_first_order),
    TEST(conservative2_is_of_second_order),
    TEST(bilinear_is_of_second_order),
    TEST(bicubic_is_of_third_order),
    {0},
};

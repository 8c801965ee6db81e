/* The methods that go by area, for each pairing of rectilinear grids and meshes. */
#include "support/cells.h"

enum {
    KINDS = 3
};

static struct cells cells_of_kind(int kind, int size)
{
    return kind == 0   ? cells_of_boxes(4 * size + 1, 2 * size)
           : kind == 1 ? cells_of_rotated_boxes(4 * size, 2 * size)
                       : cells_of_cube(size);
}

static void assert_conserves(const char *method, double masked)
{
    for (int matched = 0; matched < 3 * KINDS * KINDS; matched++) {
        const int sizes[][2] = {{9, 4}, {3, 10}, {6, 6}};
        const int *size = sizes[matched / (KINDS * KINDS)];
        const int from = matched / KINDS % KINDS;
        const int to = matched % KINDS;
        harness_case("kind %d of size %d to kind %d of size %d", from, size[0], to, size[1]);
        const struct cells cells = cells_of_kind(from, size[0]);
        const struct decomposed_grid source =
            cells_decompose(cells, decompose_cells(test_runtime, cells.count,
                                                   (struct decomposition_spec){.masked = masked}));
        const struct decomposed_grid target = cells_grid(cells_of_kind(to, size[1]));
        const double *field = cells_random_field(&cells);
        const struct remapped result = cells_remap(&source, &target, method, field);

        const double *source_areas = cells_areas(&source);
        const double *target_areas = cells_areas(&target);
        long double before = 0;
        long double after = 0;
        long double globe = 0;
        for (int cell = 0; cell < cells.count; cell++) {
            before += source.local.readable[cell] ? field[cell] * source_areas[cell] : 0;
            globe += source_areas[cell];
        }
        for (int cell = 0; cell < target.cells.count; cell++) {
            const double covered_area = result.coverage[cell] * target_areas[cell];
            after += covered_area > 0 ? result.values[cell] * covered_area : 0;
            if (masked == 0) {
                ASSERT_NEAR(result.coverage[cell], 1, 1e-12);
            }
        }
        ASSERT_NEAR(globe, 4 * M_PI, 1e-13);
        ASSERT_NEAR(after / before, 1, 1e-13);
    }
}

static void first_order_keeps_the_integral(void)
{
    assert_conserves("conservative", 0);
}

static void first_order_keeps_the_integral_of_the_unmasked_part(void)
{
    assert_conserves("conservative", 0.3);
}

static void second_order_keeps_the_integral(void)
{
    assert_conserves("conservative2", 0);
}

static void second_order_keeps_the_integral_of_the_unmasked_part(void)
{
    assert_conserves("conservative2", 0.3);
}

/* Each cell of the coarse cube is made of nine of the fine one. */
static void the_dominant_class_is_the_one_with_the_most_area(void)
{
    enum {
        COARSE = 4,
        FINE = 3 * COARSE,
        CLASSES = 4
    };
    const struct decomposed_grid source = cells_grid(cells_of_cube(FINE));
    const struct decomposed_grid target = cells_grid(cells_of_cube(COARSE));
    const double *areas = cells_areas(&source);
    double *field = NEW(double, source.cells.count);
    double class_areas[6 * COARSE * COARSE][CLASSES] = {0};
    for (int cell = 0; cell < source.cells.count; cell++) {
        const int drawn = random_below(CLASSES);
        field[cell] = drawn;
        class_areas[cell / FINE / 3 * COARSE + cell % FINE / 3][drawn] += areas[cell];
    }

    const double *values = cells_remap(&source, &target, "dominant", field).values;
    for (int cell = 0; cell < target.cells.count; cell++) {
        int largest = 0;
        for (int k = 1; k < CLASSES; k++) {
            largest = class_areas[cell][k] > (1 + 1e-9) * class_areas[cell][largest] ? k : largest;
        }
        ASSERT_SAME_BITS(values[cell], largest);
    }
}

static void points_without_bounds_are_rejected_with_advice(void)
{
    struct cells points = cells_of_boxes(8, 1);
    const struct decomposed_grid source = cells_grid(cells_of_cube(2));
    ekman_weights *weights;
    CU_ASSERT_EQUAL(
        ekman_weights_compute(source.grid, cells_grid(points).grid, "conservative", &weights),
        EKMAN_ERROR_INPUT);
    ASSERT_CONTAINS(ekman_runtime_message(test_runtime), "bilinear");
}

const struct test TESTS[] = {
    TEST(first_order_keeps_the_integral),
    TEST(first_order_keeps_the_integral_of_the_unmasked_part),
    TEST(second_order_keeps_the_integral),
    TEST(second_order_keeps_the_integral_of_the_unmasked_part),
    TEST(the_dominant_class_is_the_one_with_the_most_area),
    TEST(points_without_bounds_are_rejected_with_advice),
    {0},
};

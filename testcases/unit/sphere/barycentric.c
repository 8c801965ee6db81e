/* Interpolation weights reproduce the point that they are for. */
#include "sphere/barycentric.h"
#include "support/shapes.h"

static void assert_reproduces(struct polygon polygon, const double *weights, vector point)
{
    double total = 0;
    vector blended = {0};
    for (int k = 0; k < polygon.count; k++) {
        total += weights[k];
        blended = vector_add(blended, vector_scale(weights[k], polygon.corners[k]));
    }
    ASSERT_NEAR(total, 1, 1e-13);
    ASSERT_NEAR(vector_distance(vector_unit(blended), point), 0, 1e-12);
}

static void weights_reproduce_a_point_inside_and_refuse_one_outside(void)
{
    const enum shape_kind kinds[] = {SHAPE_CONVEX, SHAPE_CONCAVE, SHAPE_TINY, SHAPE_ON_GRID_LINES,
                                     SHAPE_AROUND_POLE};
    int inside_count = 0;
    for (int round = 0; round < 5000; round++) {
        harness_case("round %d", round);
        const struct polygon polygon = shape_at_random(kinds[round % COUNT_OF(kinds)]);
        const vector middle = polygon_middle(polygon);
        const double distance = random_between(0, vector_distance(middle, polygon.corners[0]));
        const vector point = shape_point_near(middle, distance, random_between(0, 2 * M_PI));

        double weights[POLYGON_MAX_CORNERS];
        const bool inside = barycentric_polygon(polygon, point, weights);
        CU_ASSERT_EQUAL(inside, polygon_contains(polygon, point));
        if (inside) {
            assert_reproduces(polygon, weights, point);
            inside_count++;
        }
        for (int k = 0; inside && polygon_is_convex(polygon) && k < polygon.count; k++) {
            CU_ASSERT(weights[k] >= 0);
        }
    }
    CU_ASSERT(inside_count > 1000);
}

static void weights_in_a_quadrilateral_are_bilinear(void)
{
    for (int round = 0; round < 500; round++) {
        const struct polygon cell = shape_cube_cell(4, random_below(96), 31, 17);
        const double s = random_between(0, 1);
        const double t = random_between(0, 1);
        const vector *c = cell.corners;
        const vector point = vector_unit(
            vector_between(vector_between(c[0], c[1], s), vector_between(c[3], c[2], s), t));

        const double expected[] = {(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t};
        double weights[4];
        CU_ASSERT_TRUE(barycentric_polygon(cell, point, weights));
        for (int k = 0; k < 4; k++) {
            ASSERT_NEAR(weights[k], expected[k], 1e-13);
        }
    }
}

static void on_an_edge_or_a_corner_only_its_ends_count(void)
{
    for (int round = 0; round < 300; round++) {
        const struct polygon polygon = shape_at_random(round % 2 ? SHAPE_CONVEX : SHAPE_CONCAVE);
        const double share = round % 3 == 0 ? 0 : random_between(0, 1);
        const vector point =
            vector_unit(vector_between(polygon.corners[0], polygon.corners[1], share));
        double weights[POLYGON_MAX_CORNERS];
        CU_ASSERT_TRUE(barycentric_polygon(polygon, point, weights));
        ASSERT_NEAR(weights[0], 1 - share, 1e-12);
        ASSERT_NEAR(weights[1], share, 1e-12);
        for (int k = 2; k < polygon.count; k++) {
            ASSERT_NEAR(weights[k], 0, 0);
        }
    }
}

static void the_fraction_along_a_segment_stops_at_its_ends(void)
{
    const vector a = {1, 0, 0};
    const vector b = {0, 1, 0};
    ASSERT_NEAR(barycentric_segment(a, b, (vector){0.75, 0.25, 0.5}), 0.25, 1e-15);
    ASSERT_NEAR(barycentric_segment(a, b, (vector){0.8, -0.6, 0}), 0, 0);
    ASSERT_NEAR(barycentric_segment(a, b, (vector){-0.6, 0.8, 0}), 1, 0);
}

static void cubic_weights_are_exact_for_parabolas_on_uneven_places(void)
{
    for (int round = 0; round < 200; round++) {
        double places[4] = {random_between(-3, 0)};
        for (int k = 1; k < 4; k++) {
            places[k] = places[k - 1] + random_between(0.2, 2);
        }
        const double at = random_between(places[1], places[2]);
        double weights[4];
        barycentric_cubic(places, at, weights);
        for (int power = 0; power <= 2; power++) {
            double value = 0;
            for (int k = 0; k < 4; k++) {
                value += weights[k] * pow(places[k], power);
            }
            ASSERT_NEAR(value, pow(at, power), 1e-13);
        }
    }
}

const struct test TESTS[] = {
    TEST(weights_reproduce_a_point_inside_and_refuse_one_outside),
    TEST(weights_in_a_quadrilateral_are_bilinear),
    TEST(on_an_edge_or_a_corner_only_its_ends_count),
    TEST(the_fraction_along_a_segment_stops_at_its_ends),
    TEST(cubic_weights_are_exact_for_parabolas_on_uneven_places),
    {0},
};

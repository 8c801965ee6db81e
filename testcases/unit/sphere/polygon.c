/* Measures of polygons and bands, against closed forms. */
#include "sphere/lonlat_box.h"
#include "sphere/trig.h"
#include "support/shapes.h"

static void an_octant_has_its_closed_form_area_and_moment(void)
{
    const vector corners[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const vector clockwise[] = {corners[2], corners[1], corners[0]};
    const struct extent octant = {M_PI / 2, {M_PI / 4, M_PI / 4, M_PI / 4}};
    shape_assert_extent(shape_extent((struct polygon){corners, 3}), octant, 1e-15);
    shape_assert_extent(
        (struct extent){90 * lonlat_box_band_area(0, 90), lonlat_box_moment(0, 90, 0, 90)}, octant,
        1e-15);
    ASSERT_NEAR(polygon_area((struct polygon){clockwise, 3}), -M_PI / 2, 1e-15);
}

static void a_square_of_any_size_keeps_the_digits_of_its_area(void)
{
    for (int halvings = 0; halvings < 20; halvings++) {
        /* A square of half-side h in the tangent plane subtends 4 asin(h^2 / (1 + h^2)). */
        const double h = ldexp(1, -halvings);
        const vector centre = random_point();
        vector corners[4];
        for (int k = 0; k < 4; k++) {
            corners[k] = shape_point_near(centre, M_SQRT2 * h, k * M_PI / 2);
        }
        ASSERT_NEAR(polygon_area((struct polygon){corners, 4}), 4 * asin(h * h / (1 + h * h)),
                    4e-15 * h);
    }
}

static void a_band_has_its_closed_form_area_and_moment(void)
{
    for (int i = 0; i < 200; i++) {
        const double west = random_between(-180, 180);
        const double east = west + random_between(0, 360);
        const double south = random_between(-90, 90);
        const double north = random_between(south, 90);
        const double w = west * TRIG_RADIANS;
        const double e = east * TRIG_RADIANS;
        const double s = south * TRIG_RADIANS;
        const double n = north * TRIG_RADIANS;
        const double outward = (n - s) / 2 + (sin(2 * n) - sin(2 * s)) / 4;
        const struct extent expected = {(e - w) * (sin(n) - sin(s)),
                                        {outward * (sin(e) - sin(w)), outward * (cos(w) - cos(e)),
                                         (e - w) * (sin(n) * sin(n) - sin(s) * sin(s)) / 2}};
        const struct extent actual = {(east - west) * lonlat_box_band_area(south, north),
                                      lonlat_box_moment(west, east, south, north)};
        shape_assert_extent(actual, expected, 1e-14);
    }
}

/* The angles that the edges subtend at a point add up to a whole turn if it is inside. */
static bool winds_around(struct polygon polygon, vector point)
{
    double angle = 0;
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        const vector a = vector_cross(point, polygon.corners[from]);
        const vector b = vector_cross(point, polygon.corners[to]);
        angle += atan2(vector_dot(point, vector_cross(a, b)), vector_dot(a, b));
    }
    return angle > M_PI;
}

static void the_points_that_it_winds_around_are_in_a_polygon_and_its_box(void)
{
    int inside_count = 0;
    for (int round = 0; round < 40 * SHAPE_KINDS; round++) {
        const struct polygon polygon = shape_at_random((enum shape_kind)(round % SHAPE_KINDS));
        const struct bbox box = polygon_box(polygon);
        const vector middle = polygon_middle(polygon);
        for (int i = 0; i < 50; i++) {
            const double distance = random_between(0, bbox_diagonal(&box) / 2);
            const vector point = shape_point_near(middle, distance, random_between(0, 2 * M_PI));
            const struct bbox dot = bbox_around(point, 0);
            const bool inside = winds_around(polygon, point);
            CU_ASSERT_EQUAL(polygon_contains(polygon, point), inside);
            CU_ASSERT_FALSE(polygon_contains(polygon, vector_scale(-1, point)));
            CU_ASSERT(!inside || bbox_intersects(&box, &dot));
            inside_count += inside;
        }
    }
    CU_ASSERT(inside_count > 1000);
}

static void a_dent_makes_a_polygon_concave(void)
{
    for (int round = 0; round < 50; round++) {
        CU_ASSERT_TRUE(polygon_is_convex(shape_at_random(SHAPE_CONVEX)));
        CU_ASSERT_FALSE(polygon_is_convex(shape_at_random(SHAPE_CONCAVE)));
    }
}

static void distance_is_to_the_nearest_edge_or_corner(void)
{
    const vector corners[] = {trig_point(0, 0), trig_point(20, 0), trig_point(10, 15)};
    const struct polygon triangle = {corners, 3};
    ASSERT_NEAR(polygon_edge_distance(triangle, trig_point(8, -1)), sin(TRIG_RADIANS), 1e-15);
    ASSERT_NEAR(polygon_edge_distance(triangle, trig_point(22, 0)), 2 * sin(TRIG_RADIANS), 1e-15);
}

const struct test TESTS[] = {
    TEST(an_octant_has_its_closed_form_area_and_moment),
    TEST(a_square_of_any_size_keeps_the_digits_of_its_area),
    TEST(a_band_has_its_closed_form_area_and_moment),
    TEST(the_points_that_it_winds_around_are_in_a_polygon_and_its_box),
    TEST(a_dent_makes_a_polygon_concave),
    TEST(distance_is_to_the_nearest_edge_or_corner),
    {0},
};

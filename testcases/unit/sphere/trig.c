/* Trigonometry, against the C library's in long double. */
#include <float.h>

#include "sphere/trig.h"
#include "support/harness.h"

static const long double RADIANS = M_PIl / 180;

static double of_any_size(void)
{
    const int exponent = -random_below(40);
    return ldexp(random_between(-1, 1), exponent);
}

static void sines_and_cosines_are_good_to_the_last_place(void)
{
    for (int i = 0; i < 20000; i++) {
        const double degrees = random_between(-900, 900);
        const long double radians = remainder(degrees, 360) * RADIANS;
        ASSERT_NEAR(trig_sincos(degrees).sin - sinl(radians), 0, DBL_EPSILON);
        ASSERT_NEAR(trig_sincos(degrees).cos - cosl(radians), 0, DBL_EPSILON);

        const double small = 45 * of_any_size();
        ASSERT_NEAR(trig_sincos(small).sin / sinl(small * RADIANS) - 1, 0, 2 * DBL_EPSILON);
    }
}

static void right_angles_and_whole_turns_are_exact(void)
{
    const double sines[] = {0, 1, 0, -1};
    for (int simd = -8; simd <= 8; simd++) {
        ASSERT_NEAR(trig_sincos(90 * simd).sin, sines[(simd + 8) % 4], 0);
        ASSERT_NEAR(trig_sincos(90 * simd).cos, sines[(simd + 9) % 4], 0);
    }
    for (int eighths = 0; eighths < 8 * 360; eighths++) {
        const double degrees = eighths / 8.0;
        ASSERT_NEAR(trig_sincos(degrees - 360).sin, trig_sincos(degrees).sin, 0);
        ASSERT_NEAR(trig_sincos(degrees + 720).cos, trig_sincos(degrees).cos, 0);
    }
}

static void arctangents_keep_their_digits_in_every_quadrant(void)
{
    for (int i = 0; i < 20000; i++) {
        const double y = i % 2 == 0 ? of_any_size() : random_between(-1, 1);
        const double x = i % 2 == 0 ? of_any_size() : random_between(-1, 1);
        ASSERT_NEAR(trig_atan2(y, x) / atan2l(y, x) - 1, 0, 3 * DBL_EPSILON);
    }
    ASSERT_NEAR(trig_atan2(0, 0), 0, 0);
    ASSERT_NEAR(trig_atan2(0, -1), M_PI, 0);
    ASSERT_NEAR(trig_atan2(-1, 0), -M_PI / 2, 0);
}

static void a_point_has_the_same_bits_alone_and_among_others(void)
{
    enum {
        COUNT = 37
    };
    double lon[COUNT];
    double lat[COUNT];
    vector points[COUNT];
    for (int i = 0; i < COUNT; i++) {
        lon[i] = random_between(-360, 360);
        lat[i] = random_between(-90, 90);
    }
    trig_points(lon, lat, COUNT, points);
    for (int i = 0; i < COUNT; i++) {
        ASSERT_NEAR(vector_distance(points[i], trig_point(lon[i], lat[i])), 0, 0);
        ASSERT_NEAR(trig_lon(points[i]), remainder(lon[i], 360), 1e-13);
        ASSERT_NEAR(trig_lat(points[i]), lat[i], 1e-13);
    }
}

const struct test TESTS[] = {
    TEST(sines_and_cosines_are_good_to_the_last_place),
    TEST(right_angles_and_whole_turns_are_exact),
    TEST(arctangents_keep_their_digits_in_every_quadrant),
    TEST(a_point_has_the_same_bits_alone_and_among_others),
    {0},
};

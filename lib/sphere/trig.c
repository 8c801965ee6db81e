/* Sines, cosines and arctangents, each within about a unit in the last place. */
#include "sphere/trig.h"

#include <stdint.h>

#include "base/numbers.h"

enum {
    LANES = 4
};

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t lane_bits __attribute__((vector_size(LANES * sizeof(double))));

/* Taylor's coefficients after the first, highest first. Up to 45 degrees, the next is below 1e-17.
 */
static const double SINE[] = {
    1.0 / 355687428096000, -1.0 / 1307674368000, 1.0 / 6227020800, -1.0 / 39916800,
    1.0 / 362880,          -1.0 / 5040,          1.0 / 120,        -1.0 / 6};
static const double COSINE[] = {
    1.0 / 20922789888000, -1.0 / 87178291200, 1.0 / 479001600, -1.0 / 3628800,
    1.0 / 40320,          -1.0 / 720,         1.0 / 24,        -1.0 / 2};

/* Everything goes through these lanes, a single angle too, so there is no tail to differ. */
ALWAYS_INLINE void turn_lanes(const lanes *degrees, lanes *cos, lanes *sin)
{
    /* Adding 1.5 * 2^52 rounds to a whole number, and leaves that in the low bits. */
    const double rounder = 0x1.8p52;
    const lanes shifted = *degrees * (1.0 / 90) + rounder;
    const lane_bits quadrant = (lane_bits)shifted;
    const lanes x = (*degrees - 90 * (shifted - rounder)) * TRIG_RADIANS;

    const lanes square = x * x;
    lanes odd = square * SINE[0] + SINE[1];
    lanes even = square * COSINE[0] + COSINE[1];
    for (size_t k = 2; k < COUNT_OF(SINE); k++) {
        odd = odd * square + SINE[k];
        even = even * square + COSINE[k];
    }
    const lane_bits near_sin = (lane_bits)(x + x * square * odd);
    const lane_bits near_cos = (lane_bits)(1 + square * even);

    /* A quarter turn swaps the two, and bit 1 of the quadrant gives the sign. */
    const lane_bits swap = (near_sin ^ near_cos) & -(quadrant & 1);
    *sin = (lanes)(near_sin ^ swap ^ (quadrant & 2) << 62);
    *cos = (lanes)(near_cos ^ swap ^ ((quadrant + 1) & 2) << 62);
}

ALSO_FOR_AVX2 static struct turn turn_of(double degrees)
{
    const lanes angle = {degrees};
    lanes cos;
    lanes sin;
    turn_lanes(&angle, &cos, &sin);
    return (struct turn){cos[0], sin[0]};
}

ALSO_FOR_AVX2 static void points_at(const double *lon, const double *lat, int count, vector *points)
{
    for (int first = 0; first < count; first += LANES) {
        const int at[LANES] = {first, MIN(first + 1, count - 1), MIN(first + 2, count - 1),
                               MIN(first + 3, count - 1)};
        const lanes lons = {lon[at[0]], lon[at[1]], lon[at[2]], lon[at[3]]};
        const lanes lats = {lat[at[0]], lat[at[1]], lat[at[2]], lat[at[3]]};
        lanes x;
        lanes y;
        lanes z;
        lanes radius;
        turn_lanes(&lons, &x, &y);
        turn_lanes(&lats, &radius, &z);
        x *= radius;
        y *= radius;
        for (int lane = 0; lane < LANES; lane++) {
            points[at[lane]] = (vector){x[lane], y[lane], z[lane]};
        }
    }
}

ALSO_FOR_AVX2 static vector point_at(double lon, double lat)
{
    const lanes angles = {lon, lat};
    lanes cos;
    lanes sin;
    turn_lanes(&angles, &cos, &sin);
    return (vector){cos[0] * cos[1], sin[0] * cos[1], sin[1]};
}

/* The clones are static because GCC would export them from the library. */
struct turn trig_turn(double degrees)
{
    return turn_of(degrees);
}

void trig_points(const double *lon, const double *lat, int count, vector *points)
{
    points_at(lon, lat, count, points);
}

vector trig_point(double lon, double lat)
{
    return point_at(lon, lat);
}

double trig_atan2_anywhere(double y, double x)
{
    static const double ATAN_OF_EIGHTHS[] = {0.0,
                                             0.12435499454676144,
                                             0.24497866312686414,
                                             0.35877067027057225,
                                             0.4636476090008061,
                                             0.5585993153435624,
                                             0.6435011087932844,
                                             0.7188299996216245,
                                             0.7853981633974483};

    const double small = MIN(fabs(x), fabs(y));
    const double large = MAX(fabs(x), fabs(y));
    if (!(large > 0 && small <= large && isfinite(large))) {
        return large == 0 ? 0 : (double)NAN;
    }

    /* atan t = atan c + atan((t - c) / (1 + t c)), with c the nearest eighth. */
    const int eighths = (int)(8 * (small / large) + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
    const double c = eighths / 8.0;
    double angle =
        ATAN_OF_EIGHTHS[eighths] + trig_atan_small((small - c * large) / (large + c * small));
    angle = fabs(y) > fabs(x) ? TRIG_PI / 2 - angle : angle;
    angle = x < 0 ? TRIG_PI - angle : angle;
    return y < 0 ? -angle : angle;
}

double trig_lon(vector point)
{
    return TRIG_DEGREES * trig_atan2_anywhere(point.y, point.x);
}

double trig_lat(vector point)
{
    return TRIG_DEGREES * trig_atan2_anywhere(point.z, sqrt(point.x * point.x + point.y * point.y));
}

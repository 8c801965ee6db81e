/* Trigonometry from additions, multiplications and divisions alone. The C library picks its code by
 * processor, and so cannot promise the same bits everywhere. */
#ifndef SPHERE_TRIG_H
#define SPHERE_TRIG_H

#include <string.h>

#include "base/numbers.h"
#include "sphere/vector.h"

#define TRIG_PI 3.14159265358979323846
#define TRIG_RADIANS (TRIG_PI / 180) /* per degree */
#define TRIG_DEGREES (180 / TRIG_PI) /* per radian */

/* Adding this rounds a number to a whole one, and leaves that in the low bits. */
#define TRIG_ROUNDER 0x1.8p52

struct sincos {
    double cos;
    double sin;
};

/* The result is exact at multiples of 90 degrees, and has a period of exactly 360 degrees. */
struct sincos trig_sincos(double degrees);

/* Computes the unit vectors at `count` longitudes and latitudes, in degrees. */
void trig_points(const double *lon, const double *lat, int count, vector *points);
vector trig_point(double lon, double lat);

ALWAYS_INLINE uint64_t trig_bits(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

ALWAYS_INLINE double trig_number(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* This is trig_sincos without a call or a branch, for loops that are to be vectorised. */
ALWAYS_INLINE struct sincos trig_sincos_inline(double degrees)
{
    /* Taylor's coefficients after the first, highest first. Up to 45 degrees, the next term is
     * below 1e-17. */
    static const double SINE[] = {
        1.0 / 355687428096000, -1.0 / 1307674368000, 1.0 / 6227020800, -1.0 / 39916800,
        1.0 / 362880,          -1.0 / 5040,          1.0 / 120,        -1.0 / 6};
    static const double COSINE[] = {
        1.0 / 20922789888000, -1.0 / 87178291200, 1.0 / 479001600, -1.0 / 3628800,
        1.0 / 40320,          -1.0 / 720,         1.0 / 24,        -1.0 / 2};

    const double shifted = degrees * (1.0 / 90) + TRIG_ROUNDER;
    const uint64_t quadrant = trig_bits(shifted);
    const double x = (degrees - 90 * (shifted - TRIG_ROUNDER)) * TRIG_RADIANS;

    const double square = x * x;
    double odd = square * SINE[0] + SINE[1];
    double even = square * COSINE[0] + COSINE[1];
#pragma GCC unroll 8
    for (size_t k = 2; k < COUNT_OF(SINE); k++) {
        odd = odd * square + SINE[k];
        even = even * square + COSINE[k];
    }
    const uint64_t near_sin = trig_bits(x + x * square * odd);
    const uint64_t near_cos = trig_bits(1 + square * even);

    /* A quarter turn swaps the two, and bit 1 of the quadrant gives the sign. */
    const uint64_t swap = (near_sin ^ near_cos) & -(quadrant & 1);
    return (struct sincos){trig_number(near_cos ^ swap ^ ((quadrant + 1) & 2) << 62),
                           trig_number(near_sin ^ swap ^ (quadrant & 2) << 62)};
}

ALWAYS_INLINE vector trig_point_inline(double lon, double lat)
{
    const struct sincos east = trig_sincos_inline(lon);
    const struct sincos north = trig_sincos_inline(lat);
    return (vector){east.cos * north.cos, east.sin * north.cos, north.sin};
}

double trig_atan2_anywhere(double y, double x);

/* Returns the arctangent of `t`, for |t| up to 1/16. */
ALWAYS_INLINE double trig_atan_small(double t)
{
    const double s = t * t;
    const double high = (-1.0 / 11 + s * (1.0 / 13)) * (s * s) + (-1.0 / 7 + s * (1.0 / 9));
    return t + t * s * (high * (s * s) + (-1.0 / 3 + s * (1.0 / 5)));
}

/* Returns radians. Nearly all angles within a cell are small, and need only the short series. */
static inline double trig_atan2(double y, double x)
{
    return 16 * fabs(y) < x ? trig_atan_small(y / x) : trig_atan2_anywhere(y, x);
}

/* These return degrees. The longitude is from -180 to 180. */
double trig_lon(vector point);
double trig_lat(vector point);

/* Returns `degrees` plus the multiple of 360 that brings it within 180 of `near`. */
static inline double trig_unwrap(double degrees, double near)
{
    return fabs(degrees - near) <= 180 ? degrees : degrees - 360 * rint((degrees - near) / 360);
}

#endif

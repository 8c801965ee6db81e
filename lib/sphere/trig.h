/* Trigonometry from additions, multiplications and divisions alone. The C library picks its code by
 * processor, and so cannot promise the same bits everywhere. */
#ifndef SPHERE_TRIG_H
#define SPHERE_TRIG_H

#include "sphere/vector.h"

#define TRIG_PI 3.14159265358979323846
#define TRIG_RADIANS (TRIG_PI / 180) /* per degree */
#define TRIG_DEGREES (180 / TRIG_PI) /* per radian */

struct turn {
    double cos;
    double sin;
};

/* Exact at multiples of 90 degrees, and the same for angles that differ by whole turns. */
struct turn trig_turn(double degrees);

/* The points at `count` longitudes and latitudes, in degrees. */
void trig_points(const double *lon, const double *lat, int count, vector *points);
vector trig_point(double lon, double lat);

double trig_atan2_anywhere(double y, double x);

/* The arctangent of `t`, for |t| up to 1/16. */
static inline double trig_atan_small(double t)
{
    const double s = t * t;
    const double high = (-1.0 / 11 + s * (1.0 / 13)) * (s * s) + (-1.0 / 7 + s * (1.0 / 9));
    return t + t * s * (high * (s * s) + (-1.0 / 3 + s * (1.0 / 5)));
}

/* In radians. Nearly all angles within a cell are small, and take the short way. */
static inline double trig_atan2(double y, double x)
{
    return 16 * fabs(y) < x ? trig_atan_small(y / x) : trig_atan2_anywhere(y, x);
}

/* In degrees; the longitude is from -180 to 180. */
double trig_lon(vector point);
double trig_lat(vector point);

/* `degrees` moved by whole turns to within half a turn of `near`. */
static inline double trig_unwrap(double degrees, double near)
{
    return fabs(degrees - near) <= 180 ? degrees : degrees - 360 * rint((degrees - near) / 360);
}

#endif

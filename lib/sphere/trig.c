/* Sines, cosines and arctangents, each within about a unit in the last place. */
#include "sphere/trig.h"

enum {
    LANES = 4 /* most polygons have no more corners */
};

ALSO_FOR_AVX2 static void points_at(const double *lon, const double *lat, int count, vector *points)
{
    for (int first = 0; first < count; first += LANES) {
        const int at[LANES] = {first, MIN(first + 1, count - 1), MIN(first + 2, count - 1),
                               MIN(first + 3, count - 1)};
        const double lons[] = {lon[at[0]], lon[at[1]], lon[at[2]], lon[at[3]]};
        const double lats[] = {lat[at[0]], lat[at[1]], lat[at[2]], lat[at[3]]};
        double x[LANES];
        double y[LANES];
        double z[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            const vector point = trig_point_inline(lons[lane], lats[lane]);
            x[lane] = point.x;
            y[lane] = point.y;
            z[lane] = point.z;
        }
        for (int lane = 0; lane < LANES; lane++) {
            points[at[lane]] = (vector){x[lane], y[lane], z[lane]};
        }
    }
}

struct sincos trig_sincos(double degrees)
{
    return trig_sincos_inline(degrees);
}

/* The clones are static because GCC would export them from the library. */
void trig_points(const double *lon, const double *lat, int count, vector *points)
{
    points_at(lon, lat, count, points);
}

vector trig_point(double lon, double lat)
{
    return trig_point_inline(lon, lat);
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

/* Cartesian vectors. A *point* is one of length 1; z points north, and x to longitude 0. */
#ifndef SPHERE_VECTOR_H
#define SPHERE_VECTOR_H

#include <math.h>

#include "base/numbers.h"

typedef struct vector {
    double x;
    double y;
    double z;
} vector;

ALWAYS_INLINE vector vector_add(vector a, vector b)
{
    return (vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

ALWAYS_INLINE vector vector_subtract(vector a, vector b)
{
    return (vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

ALWAYS_INLINE vector vector_scale(double factor, vector a)
{
    return (vector){factor * a.x, factor * a.y, factor * a.z};
}

ALWAYS_INLINE double vector_dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

ALWAYS_INLINE vector vector_cross(vector a, vector b)
{
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

ALWAYS_INLINE double vector_length(vector a)
{
    return sqrt(vector_dot(a, a));
}

ALWAYS_INLINE vector vector_unit(vector a)
{
    return vector_scale(1 / vector_length(a), a);
}

ALWAYS_INLINE double vector_squared_distance(vector a, vector b)
{
    const vector between = vector_subtract(a, b);
    return vector_dot(between, between);
}

/* Returns the length of the chord. All distances in sphere/ are chords. */
ALWAYS_INLINE double vector_distance(vector a, vector b)
{
    return sqrt(vector_squared_distance(a, b));
}

/* Returns a key that orders points by distance. It is a float, so rounding does not break a tie. */
ALWAYS_INLINE float vector_separation(vector a, vector b)
{
    return (float)vector_squared_distance(a, b);
}

ALWAYS_INLINE vector vector_between(vector a, vector b, double fraction)
{
    return vector_add(a, vector_scale(fraction, vector_subtract(b, a)));
}

/* Returns twice the cross product, which points to the left of the edge from a to b. This form is
 * precise on a short edge, and is exactly opposite for the reverse edge. */
ALWAYS_INLINE vector vector_edge_normal(vector a, vector b)
{
    return vector_cross(vector_add(a, b), vector_subtract(b, a));
}

/* Two perpendicular directions along the sphere at a point. */
struct frame {
    vector east;
    vector north;
};

/* At a pole, the directions are those of longitude 0. */
ALWAYS_INLINE struct frame vector_frame(vector point)
{
    const double radius = sqrt(point.x * point.x + point.y * point.y);
    const vector east =
        radius > 0 ? (vector){-point.y / radius, point.x / radius, 0} : (vector){0, 1, 0};
    return (struct frame){east, vector_cross(point, east)};
}

#endif

/* Polygons on the sphere, with great circles as edges and smaller than a hemisphere. Corners run
 * anticlockwise as seen from outside, unless a function says otherwise. */
#ifndef SPHERE_POLYGON_H
#define SPHERE_POLYGON_H

#include "sphere/bbox.h"

enum {
    POLYGON_MAX_CORNERS = 256
};

/* Radians by which a corner may be off from rounding alone: a few units in the last place of a
 * longitude near 360 degrees. A strip thinner than this is not an overlap. */
#define POLYGON_NOISE 4e-15

/* An edge may miss its neighbour's by this fraction of the cell's size, because the corners were
 * stored as floats or computed twice. */
#define POLYGON_SLACK 2e-3

struct polygon {
    const vector *corners;
    int count;
};

/* A part of the sphere: its area, and the integral of the position over it. */
struct extent {
    double area;
    vector moment;
};

struct tangent {
    double rise;
    double run;
};

/* Returns the tangent of half a triangle's area: a . (b x c) / (1 + a.b + b.c + c.a). Taking
 * differences first keeps a small one precise. */
ALWAYS_INLINE struct tangent polygon_half_triangle(vector a, vector b, vector c)
{
    return (struct tangent){
        vector_dot(a, vector_cross(vector_subtract(b, a), vector_subtract(c, a))),
        1 + vector_dot(a, b) + vector_dot(b, c) + vector_dot(c, a)};
}

/* Returns a positive number if a path turns left at `here`. */
ALWAYS_INLINE double polygon_turn(vector before, vector here, vector after)
{
    return polygon_half_triangle(here, after, before).rise;
}

/* Returns the area in steradians, which is negative if the corners run clockwise. */
double polygon_area(struct polygon polygon);

/* Returns the integral of the position over the polygon, which points to its centroid. */
vector polygon_moment(struct polygon polygon);

/* Returns an edge's term in polygon_moment: half its angle, times its unit normal. */
vector polygon_edge_moment(vector a, vector b);

/* Returns the direction of the sum of the corners. */
vector polygon_middle(struct polygon polygon);

/* Returns a box that holds the polygon, the bulge of the sphere over it, and POLYGON_SLACK. */
struct bbox polygon_box(struct polygon polygon);

/* Returns polygon_box from the minimum and maximum coordinates of the corners. Above corners within
 * a ball of radius r, the sphere rises by less than r squared. */
ALWAYS_INLINE struct bbox polygon_box_over(vector low, vector high)
{
    const double diagonal = vector_distance(low, high);
    return bbox_between(low, high, diagonal * (diagonal / 4 + POLYGON_SLACK));
}

bool polygon_is_convex(struct polygon polygon);

/* The polygon may be concave. A point on an edge may count as inside or not. */
bool polygon_contains(struct polygon polygon, vector point);

/* Returns the distance from a point near the polygon to the nearest of its edges. */
double polygon_edge_distance(struct polygon polygon, vector point);

#endif

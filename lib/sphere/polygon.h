/* Polygons on the sphere, with great circles as edges and smaller than a hemisphere. Corners run
 * anticlockwise as seen from outside, unless a function says otherwise. */
#ifndef SPHERE_POLYGON_H
#define SPHERE_POLYGON_H

#include "sphere/box.h"

enum {
    POLYGON_MOST_CORNERS = 256
};

/* Radians by which a corner may be off from rounding alone: a few units in the last place of a
 * longitude near 360 degrees. A strip thinner than this is not an overlap. */
#define POLYGON_NOISE 4e-15

/* The share of a cell's size by which its edge may miss its neighbour's, because the corners were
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

/* Negative if the corners run clockwise. */
double polygon_area(struct polygon polygon);

/* The integral of the position over the polygon, which points to its centroid. */
vector polygon_moment(struct polygon polygon);

/* An edge's part of that: half its angle, times its unit normal. */
vector polygon_edge_moment(vector a, vector b);

/* The direction of the sum of the corners. */
vector polygon_middle(struct polygon polygon);

/* Holds the whole polygon, its bulge and its slack. */
struct box polygon_box(struct polygon polygon);

bool polygon_is_convex(struct polygon polygon);

/* The polygon may be concave. A point on an edge may count as inside or not. */
bool polygon_contains(struct polygon polygon, vector point);

/* The distance from a point near the polygon to the nearest of its edges. */
double polygon_edge_distance(struct polygon polygon, vector point);

#endif

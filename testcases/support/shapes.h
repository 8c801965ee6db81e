/* Polygons that are awkward in one way or another, and a tiling of the sphere. */
#ifndef SUPPORT_SHAPES_H
#define SUPPORT_SHAPES_H

#include "sphere/polygon.h"
#include "support/harness.h"

enum shape_kind {
    SHAPE_CONVEX,
    SHAPE_CONCAVE,
    SHAPE_TINY,
    SHAPE_SLIVER,
    SHAPE_ON_GRID_LINES, /* its corners lie at multiples of 15 degrees */
    SHAPE_CORNER_ON_POLE,
    SHAPE_CONCAVE_AT_POLE, /* a corner on the pole, with more than half a turn inside it */
    SHAPE_EDGE_THROUGH_POLE,
    SHAPE_EDGE_BESIDE_POLE,
    SHAPE_AROUND_POLE,
    SHAPE_KINDS,
};

/* Anticlockwise, and starting at any corner. It lasts until the test ends. */
struct polygon shape_at_random(enum shape_kind kind);

/* The point at a distance, in the tangent plane, and an angle from east, in radians. */
vector shape_point_near(vector centre, double distance, double angle);

/* Turns a point about the y axis and then about the z axis, by degrees. */
vector shape_rotate(vector point, double tilt, double spin);

/* One of the 6 * side * side cells of a cubed sphere. Neighbours share the bits of their corners.
 */
struct polygon shape_cube_cell(int side, int cell, double tilt, double spin);

/* Asserts that areas and moments agree within `tolerance`. */
void shape_assert_extent(struct extent actual, struct extent expected, double tolerance);

static inline struct extent shape_extent(struct polygon polygon)
{
    return (struct extent){polygon_area(polygon), polygon_moment(polygon)};
}

static inline void shape_add(struct extent *total, struct extent part)
{
    total->area += part.area;
    total->moment = vector_add(total->moment, part.moment);
}

#endif

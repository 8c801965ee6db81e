/* The overlap of two polygons, either of which may be concave. */
#ifndef SPHERE_CLIP_H
#define SPHERE_CLIP_H

#include "sphere/polygon.h"

/* A polygon that is prepared for cutting many others. */
struct window {
    struct polygon polygon;
    const vector *normals; /* of its edges; null if it is concave */
};

/* Writes to `kept` the part on the side that `normal` points to, and returns its number of corners,
 * which is at most twice that of the polygon. */
int clip_cut(struct polygon polygon, vector normal, vector *kept);

/* Fills `normals`, one for each edge, and returns whether the polygon is convex. */
bool clip_prepare(struct polygon polygon, vector *normals);

/* Returns the area of `subject` inside the window, and its moment if `with_moment`. The area is NaN
 * if the polygons cross so often that the overlap has too many corners. */
struct extent clip_overlap(struct polygon subject, struct window window, bool with_moment);

#endif

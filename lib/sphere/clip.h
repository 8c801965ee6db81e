/* The overlap of two polygons, either of which may be concave. */
#ifndef SPHERE_CLIP_H
#define SPHERE_CLIP_H

#include "sphere/polygon.h"

/* A polygon that is prepared for cutting many others. */
struct window {
    struct polygon polygon;
    const vector *normals; /* of its edges; null if it is concave */
};

/* Keeps what lies on the side that `normal` points to, and returns the count of its corners: at
 * most twice as many as before. */
int clip_cut(struct polygon polygon, vector normal, vector *kept);

/* Fills `normals`, one for each corner, unless the polygon is concave. Tells which. */
bool clip_prepare(struct polygon polygon, vector *normals);

/* The part of `subject` inside the window; its moment only `with_moment`. The area is NaN if two
 * polygons of many corners cross too often to follow. */
struct extent clip_overlap(struct polygon subject, struct window window, bool with_moment);

#endif

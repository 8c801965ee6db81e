/* The linear stencils, on which the cubic ones build. */
#ifndef WEIGHTS_BILINEAR_H
#define WEIGHTS_BILINEAR_H

#include "weights/locate_targets.h"

enum {
    BILINEAR_MAX_CELLS = 12
};

/* The centres around a point in a mesh, anticlockwise. */
struct bilinear_stencil {
    int count;
    int32_t cells[BILINEAR_MAX_CELLS];
    double weights[BILINEAR_MAX_CELLS];
};

ekman_status bilinear_stencil(struct located_target *located, struct bilinear_stencil *stencil);

/* Weighs the middle two of four points. If only one of those exists, it gets the whole weight. */
void bilinear_between(const struct axis_point points[4], double place, double weights[4]);

/* On a pole that no row lies on, adds the mean of the row around it, and returns true. */
bool bilinear_at_pole(struct located_target *located);

#endif

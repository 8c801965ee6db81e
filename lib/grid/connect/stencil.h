/* The centres around some cells of a structured grid, across seams and from any rank. */
#ifndef GRID_CONNECT_STENCIL_H
#define GRID_CONNECT_STENCIL_H

#include "grid/connect/seams.h"

enum {
    STENCIL_REACH = 3, /* cells in each direction */
    STENCIL_SIDE = 2 * STENCIL_REACH + 1,
};

/* A step between centres that is this many times as long as the one beside it is a jump: to an
 * invalid centre, or to a patch of sea that was set into unused land cells. */
#define STENCIL_JUMP 5.0

struct stencil {
    struct seams seams;
    run_list table;  /* from global index to place in `centres` */
    vector *centres; /* NaN where there is none */
};

/* Collective. Fetches what lies within reach of the cells with these global indices. */
ekman_status stencil_fetch(const ekman_grid *grid, struct arena *arena, const int64_t *indices,
                           size_t count, struct stencil *stencil);

/* The cells around one, at [j][i] with itself in the middle. */
struct surroundings {
    int64_t indices[STENCIL_SIDE][STENCIL_SIDE]; /* -1 where there is no centre */
    vector centres[STENCIL_SIDE][STENCIL_SIDE];
};

void stencil_surroundings(const struct stencil *stencil, int64_t index,
                          struct surroundings *around);

#endif

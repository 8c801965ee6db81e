/* How the sides of a structured grid join up: periodic seams with or without halos, tripolar
 * folds, rows around a pole, and the edges between the faces of a cube. All are found from the
 * centres alone. */
#ifndef GRID_CONNECT_SEAMS_H
#define GRID_CONNECT_SEAMS_H

#include "grid/cells/grid.h"

/* A cell by face, column and row, which may lie beyond the face's sides. */
struct cell_ij {
    int face;
    int64_t i;
    int64_t j;
};

enum face_side {
    SIDE_WEST, /* i = 0 */
    SIDE_EAST,
    SIDE_SOUTH, /* j = 0 */
    SIDE_NORTH,
    SIDE_COUNT
};

/* The first cell beyond a side, at t along it, is the cell `depth` in from `side` of `face`, at
 * direction * t + shift along that. */
struct seam {
    int face;
    enum face_side side;
    int depth;
    int direction; /* 0 if nothing lies beyond */
    int64_t shift;
};

struct seams {
    int face_count;
    int64_t columns;
    int64_t rows;
    struct seam *list; /* by face and side */
};

/* Collective. Finds what lies beyond each side of each face. */
ekman_status seams_find(const ekman_grid *grid, struct arena *arena, struct seams *seams);

struct cell_ij seams_ij(const struct seams *seams, int64_t index);

/* The global index of the cell at `ij`, or -1 if there is none. */
int64_t seams_index(const struct seams *seams, struct cell_ij ij);

#endif

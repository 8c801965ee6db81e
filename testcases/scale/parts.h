/* The parts of the scale program. Each is collective, and ends the simulation on a wrong result. */
#ifndef SCALE_PARTS_H
#define SCALE_PARTS_H

enum work {
    WORK_CONSERVATIVE,
    WORK_BILINEAR,
    WORK_FILL,
    WORK_COUNT
};

/* How a grid's cells are distributed. */
enum decomposition_kind {
    DECOMPOSITION_BLOCKS,    /* rectangles, as models have them */
    DECOMPOSITION_SCATTERED, /* each cell to a rank at random */
    DECOMPOSITION_COUNT
};

/* `side` is the square root of the number of ranks. */
void remapping_run(int side, enum work work, enum decomposition_kind decomposition);
void serving_run(int side);

#endif

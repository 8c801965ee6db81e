/* The atmosphere's grid: an equiangular cubed sphere, as a list of 6 x side x side cells. */
#ifndef COUPLED_CUBE_H
#define COUPLED_CUBE_H

#include <stdint.h>

enum {
    CUBE_SIDES = 4 /* of a cell */
};

struct cube_cell {
    double sine_of_lat; /* at the centre */
    double corner_lon[CUBE_SIDES];
    double corner_lat[CUBE_SIDES];

    /* For each side: the cell beyond it, and its length over the distance to that cell's centre. */
    int64_t neighbours[CUBE_SIDES];
    double gates[CUBE_SIDES];
};

struct cube_cell cube_cell(int64_t side, int64_t index);

#endif

/* What was done to a grid to make its cells clean. */
#ifndef GRID_CELLS_REPAIRS_H
#define GRID_CELLS_REPAIRS_H

/* Each is counted in cells. */
enum repair {
    REPAIR_INFERRED,  /* corners made from the centres, as none were given */
    REPAIR_TURNED,    /* corners that ran clockwise or crosswise */
    REPAIR_CORNERS,   /* junk or corrupt corners, or overlapping bounds, rebuilt */
    REPAIR_CENTRES,   /* junk centres rebuilt */
    REPAIR_DUPLICATE, /* halo and fold cells that count only as targets */
    REPAIR_DROPPED,   /* without area, or beyond repair */
    REPAIR_KINDS,
};

#endif

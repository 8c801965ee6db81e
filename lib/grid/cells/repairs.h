/* The kinds of repair that are made to a grid's cells. */
#ifndef GRID_CELLS_REPAIRS_H
#define GRID_CELLS_REPAIRS_H

/* A grid counts the cells that had each kind of repair. */
enum repair {
    REPAIR_INFERRED,  /* corners made from the centres, as none were given */
    REPAIR_REORDERED, /* corners that ran clockwise or crosswise */
    REPAIR_CORNERS,   /* invalid corners, or overlapping bounds, rebuilt */
    REPAIR_CENTRES,   /* invalid centres rebuilt */
    REPAIR_DUPLICATE, /* halo and fold cells that count only as targets */
    REPAIR_DROPPED,   /* without area, or beyond repair */
    REPAIR_KINDS,
};

/* How a count of cells is described. Inferred corners are reported without a count. */
struct repair_text {
    const char *brief; /* for a grid's summary, which files store, so it must not change */
    const char *full;
};

extern const struct repair_text REPAIR_TEXTS[REPAIR_KINDS];

#endif

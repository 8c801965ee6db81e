/* One step of a model, through the public calls, with its cells split over the ranks in several
 * ways. Besides what a test defines, the model has these:
 *
 *   domain  boxes     rectilinear, from cells_of_boxes(), with axes and their bounds
 *   domain  ocean     the same size, from cells_of_turned_boxes(), and masked by study_is_land()
 *   domain  cube      unstructured, from cells_of_cube()
 *   axis    spread    STUDY_SPREAD values 0, 10, 20..., split over the ranks, and masked at 30
 *   axis    levels    STUDY_PRESSURES, whole on every rank
 *   grids   air, sea  boxes and ocean, each with the levels
 */
#ifndef SUPPORT_STUDY_H
#define SUPPORT_STUDY_H

#include "support/cells.h"
#include "support/stage.h"

enum {
    STUDY_NI = 12,
    STUDY_NJ = 6,
    STUDY_CELLS = STUDY_NI * STUDY_NJ,
    STUDY_LEVELS = 5,
    STUDY_CUBE_SIDE = 3,
    STUDY_CUBE_CELLS = 6 * STUDY_CUBE_SIDE * STUDY_CUBE_SIDE,
    STUDY_SPREAD = 9,
    STUDY_MOST_SENT = 8,
    STUDY_FLAT = -1, /* as the width of a list that has one dimension */
};

extern const double STUDY_PRESSURES[STUDY_LEVELS];

enum split {
    SPLIT_ALONE,     /* the first rank is the whole job */
    SPLIT_TILES,     /* blocks of rows and columns, of which some may be empty */
    SPLIT_SCATTERED, /* single cells in any order, some on two ranks; the first of three has none */
    SPLITS
};

/* A rank's cells of a domain or an axis. */
struct plot {
    int count;
    int *indices;
    int first[2]; /* of the block, unless they are scattered */
    int extents[2];
};

struct study {
    ekman_context *context;
    enum split split;
    int rank;
    int size;
    struct plot boxes; /* and the ocean */
    struct plot cube;
    struct plot spread;
};

typedef double study_formula(int cell, int level);

/* A field that the model sends. `on` is boxes, ocean, air, sea, cube, spread, levels or scalar. */
struct sent {
    const char *id;
    const char *on;
    study_formula *formula;
};

struct plan_of_study {
    const char *definitions; /* of domains, axes, scalars, grids and fields; on line 3 of the XML */
    const char *outputs;     /* the fields of the file `out`; on line 4 */
    const char *file_attributes;
    struct sent sent[STUDY_MOST_SENT]; /* these are defined too */
    void (*describe)(struct study *);  /* before the start, after the usual; may be null */
    void (*send)(struct study *);      /* may be null */
};

/* Collective. Runs it under each split, in a fresh folder, and asserts that all write the same
 * bits. True on the one rank that should then judge the file. */
bool study_run(const struct plan_of_study *plan);

/* The same in the current folder, under one split. Returns the message of the start, or "". */
const char *study_try(const struct plan_of_study *plan, enum split split);

/* Collective. Asserts that the start fails on all ranks, with these words. */
void study_refuse(const struct plan_of_study *plan, const char *words);

/* The same for a field `source` that is `on` something, and is written on a grid of these elements.
 * The message must also name a line. */
void study_refuse_grid(const char *on, const char *elements, const char *words);

/* For the callbacks. Each ends the program if the call fails. */
void study_must(const struct study *study, ekman_status status);
struct plot study_plot(const struct study *study, int ni, int nj);
void study_set(const struct study *study, const char *element, const char *id, const char *name,
               double number);
void study_set_list(const struct study *study, const char *element, const char *id,
                    const char *name, int width, int count, const double *numbers);

/* Gives a domain of ni x nj its type, its size and this rank's cells; then their coordinates. */
void study_share(const struct study *study, const char *id, const char *type, int ni, int nj,
                 const struct plot *plot);
void study_locate(const struct study *study, const char *id, const struct cells *cells,
                  const struct plot *plot);

/* This rank's part of a global array of `width` values a cell. */
double *study_pick(const struct plot *plot, const double *global, int width);

bool study_is_land(int cell);

/* Values without a pattern; and the same with some missing, all of row 4 and column 7 among them.
 */
study_formula study_rough, study_gappy;

/* Reading the file of the last study. The variable must have `count` values; its fill value comes
 * as NaN. */
double *study_read(const char *variable, int count);
bool study_has(const char *variable);

/* Its dimensions, as in "time_counter lat lon". */
const char *study_dimensions(const char *variable);

/* An attribute as text, or "". A null variable stands for the file. */
const char *study_attribute(const char *variable, const char *name);

#endif

/* One step of a model, through the public calls, with its cells split over the ranks in several
 * ways. Besides what a test defines, the model has these:
 *
 *   domain  boxes     rectilinear, from cells_of_boxes(), with axes and their bounds
 *   domain  ocean     the same size, from cells_of_rotated_boxes(), and masked by
 * transform_case_is_land() domain  cube      unstructured, from cells_of_cube() axis    spread
 * CASE_DISTRIBUTED values 0, 10, 20..., split over the ranks, and masked at 30 axis    levels
 * CASE_PRESSURES, whole on every rank grids   air, sea  boxes and ocean, each with the levels
 */
#ifndef SUPPORT_TRANSFORM_CASE_H
#define SUPPORT_TRANSFORM_CASE_H

#include "support/cells.h"
#include "support/files.h"

enum {
    CASE_NI = 12,
    CASE_NJ = 6,
    CASE_CELLS = CASE_NI * CASE_NJ,
    CASE_LEVELS = 5,
    CASE_CUBE_SIDE = 3,
    CASE_CUBE_CELLS = 6 * CASE_CUBE_SIDE * CASE_CUBE_SIDE,
    CASE_DISTRIBUTED = 9,
    CASE_MAX_SENT = 8,
    CASE_FLAT = -1, /* as the width of a list that has one dimension */
};

extern const double CASE_PRESSURES[CASE_LEVELS];

enum split {
    SPLIT_ALONE,     /* the first rank is the whole job */
    SPLIT_TILES,     /* blocks of rows and columns, of which some may be empty */
    SPLIT_SCATTERED, /* single cells in any order, some on two ranks; the first of three has none */
    SPLITS
};

struct transform_case {
    ekman_context *context;
    enum split split;
    int rank;
    int size;
    struct local_cells boxes; /* and the ocean */
    struct local_cells cube;
    struct local_cells spread;
};

typedef double value_formula(int cell, int level);

/* A field that the model sends. `on` is boxes, ocean, air, sea, cube, spread, levels or scalar. */
struct sent {
    const char *id;
    const char *on;
    value_formula *formula;
};

struct case_spec {
    const char *definitions; /* of domains, axes, scalars, grids and fields; on line 3 of the XML */
    const char *outputs;     /* the fields of the file `out`; on line 4 */
    const char *file_attributes;
    struct sent sent[CASE_MAX_SENT];           /* these are defined too */
    void (*describe)(struct transform_case *); /* before the start, after the usual; may be null */
    void (*send)(struct transform_case *);     /* may be null */
};

/* Collective. Runs a case under each split, in a fresh folder, and asserts that all write the same
 * bits. True on the one rank that should then check the file. */
bool transform_case_run(const struct case_spec *spec);

/* Runs a case in the current folder, under one split. Returns the message of the start, or "". */
const char *transform_case_try(const struct case_spec *spec, enum split split);

/* Collective. Asserts that the start fails on all ranks, with these words. */
void transform_case_assert_rejected(const struct case_spec *spec, const char *words);

/* Asserts that too, for a field `source` that is `on` something and is written on these elements.
 * The message must also name a line. */
void transform_case_assert_grid_rejected(const char *on, const char *elements, const char *words);

/* These are for the callbacks. Each ends the program if the call fails. */
void transform_case_must(const struct transform_case *test_case, ekman_status status);
struct local_cells transform_case_decompose(const struct transform_case *test_case, int ni, int nj);
void transform_case_set(const struct transform_case *test_case, const char *element, const char *id,
                        const char *name, double number);
void transform_case_set_list(const struct transform_case *test_case, const char *element,
                             const char *id, const char *name, int width, int count,
                             const double *numbers);

/* Gives a domain of ni x nj its type, its size and this rank's cells; then their coordinates. */
void transform_case_set_cells(const struct transform_case *test_case, const char *id,
                              const char *type, int ni, int nj, const struct local_cells *local);
void transform_case_set_coordinates(const struct transform_case *test_case, const char *id,
                                    const struct cells *cells, const struct local_cells *local);

bool transform_case_is_land(int cell);

/* Values without a pattern; and the same with some missing, all of row 4 and column 7 among them.
 */
value_formula rough_value, gappy_value;

/* Reading the file of the last case. The variable must have `count` values; its fill value comes
 * as NaN. */
double *transform_case_read(const char *variable, int count);
bool transform_case_has(const char *variable);

/* A variable's dimensions, as in "time_counter lat lon". */
const char *transform_case_dimensions(const char *variable);

/* An attribute as text, or "". A null variable stands for the file. */
const char *transform_case_attribute(const char *variable, const char *name);

#endif

/* Weight files. docs/weight-files.md describes the layouts, and what Ekman adds to them. */
#ifndef IO_WEIGHT_FILE_WEIGHT_FILE_H
#define IO_WEIGHT_FILE_WEIGHT_FILE_H

#include "io/read/reader.h"
#include "io/write/grid_write.h"
#include "weights/method.h"

enum {
    WEIGHT_FILE_VERSION = 1
};

enum weight_side {
    WEIGHT_SOURCE,
    WEIGHT_TARGET
};

static inline const char *weight_side_name(enum weight_side side)
{
    return side == WEIGHT_SOURCE ? "source" : "target";
}

struct link_names {
    const char *dimension;
    const char *indices[2]; /* by side */
    const char *weights;
    const char *terms; /* the second dimension of the weights, or null */
};

struct weight_layout {
    const char *name;
    struct link_names links;
    struct flat_names sides[2]; /* no more than the sizes, in a layout without grids */
};

extern const struct weight_layout WEIGHT_LAYOUTS[3];

/* Higher-order methods store their own links under these names, beside the plain matrix. */
extern const struct link_names WEIGHT_OWN_LINKS;
extern const struct link_names WEIGHT_OWN_GRADIENTS;

/* Flags the targets that are duplicates, in a file of area weights that has some. */
extern const char WEIGHT_OWN_DUPLICATES[];

/* Finds a layout that can be written. */
ekman_status weight_layout_find(struct fault *fault, const char *name,
                                const struct weight_layout **layout);

struct weight_file {
    const struct dataset *dataset;
    const struct weight_layout *layout;
    bool is_own;
    const struct method *method; /* the nearest of Ekman's; null if the file does not say */
    bool may_be_negative;
    int64_t sizes[2]; /* by side; -1 if the file does not say */
    int64_t link_count;
    bool has_gradient_terms; /* it is SCRIP's second order, with three weights for each link */
};

/* What the rows of a map are. All but means are applied as they are, without normalising them. */
enum row_kind {
    ROW_KIND_MEANS,
    ROW_KIND_INTEGRAL,   /* sums that route amounts per area, and keep their integral */
    ROW_KIND_TOTAL,      /* sums that route amounts per cell, and keep their total */
    ROW_KIND_OTHER_SUMS, /* sums that keep neither */
};

/* Overlapping sources, as in a halo, lift a few row sums above 1. This fraction is too many. */
static const double WEIGHT_MAX_OVERFULL = 0.1;

/* A cell as a centre and a radius. Its members are doubles, so that exchange_fetch can move it. */
struct disc {
    vector centre; /* NaN if the file's is invalid */
    double radius; /* the chord to its farthest corner; 0 if it has none */
};

/* Cells that overlap are no further apart than their radii together; curved edges add a little. */
static const double DISC_OVERLAP_REACH = 1.5;

/* What is known of where the cells of one side lie: its grid, the file's discs, or neither. */
struct weight_grid {
    const ekman_grid *grid;
    const struct disc *discs; /* for this rank's even block */
    double spacing;           /* with discs: a generous chord between neighbours */
};

static inline bool weight_grid_has_corners(const struct weight_grid *side)
{
    return side->grid != NULL && grid_corner_count(side->grid) > 0;
}

/* Local. Opens a file, and identifies its layout and method. */
ekman_status weight_file_open(ekman_runtime *runtime, struct arena *owner, const char *path,
                              struct weight_file *file);

/* Collective. Reads one value for each cell of a distribution; null if there is no such variable.
 * Angles come in degrees. */
ekman_status weight_file_cells(const struct weight_file *file, const char *name,
                               const ekman_distribution *distribution, struct arena *arena,
                               double **values);

/* Collective. Like weight_file_cells, but also gives null if no value is positive. Tools write
 * zeros for the areas and fractions that they did not work out. */
ekman_status weight_file_nonzero_cells(const struct weight_file *file, const char *name,
                                       const ekman_distribution *distribution, struct arena *arena,
                                       double **values);

/* Collective. Reads the links, with area weights as fractions of whole target cells. `file->sizes`
 * must be known. With `plain`, it reads the first-order matrix that other tools would use. The
 * weights get EKMAN_RULE_SUM unless their `kind` is means. */
ekman_status weight_file_links(const struct weight_file *file, const struct weight_grid grids[2],
                               bool plain, struct arena *owner, ekman_weights **weights,
                               enum row_kind *kind);

/* Collective. Checks that the file was made for these grids, and reads its links. */
ekman_status weight_file_read(const struct weight_file *file, const ekman_grid *source,
                              const ekman_grid *target, struct arena *owner,
                              ekman_weights **weights);

/* Collective. `names` say where the two grids came from. */
ekman_status weight_file_write(const struct nc_file *output, const struct weight_layout *layout,
                               const ekman_weights *weights, const ekman_grid *const grids[2],
                               const char *const names[2]);

#endif

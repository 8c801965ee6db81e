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
    const char *caveat; /* something to warn of, or null */
};

/* Local. Opens a file, and identifies its layout and method. */
ekman_status weight_file_open(ekman_runtime *runtime, struct arena *owner, const char *path,
                              struct weight_file *file);

/* Collective. Reads one value for each cell of a distribution; null if there is no such variable.
 * Angles come in degrees. */
ekman_status weight_file_cells(const struct weight_file *file, const char *name,
                               const ekman_distribution *distribution, struct arena *arena,
                               double **values);

/* Collective. Reads the links, with area weights as fractions of whole target cells. `file->sizes`
 * must be known. With `plain`, it reads the matrix that other tools would use. */
ekman_status weight_file_links(const struct weight_file *file, bool plain, struct arena *owner,
                               ekman_weights **weights);

/* Collective. Checks that the file was made for these grids, and reads its links. */
ekman_status weight_file_read(const struct weight_file *file, const ekman_grid *source,
                              const ekman_grid *target, struct arena *owner,
                              ekman_weights **weights);

/* Collective. `names` say where the two grids came from. */
ekman_status weight_file_write(const struct nc_file *output, const struct weight_layout *layout,
                               const ekman_weights *weights, const ekman_grid *const grids[2],
                               const char *const names[2]);

#endif

/* A weight file on its own: its matrix, and what it stores of its two grids. */
#ifndef OFFLINE_INSPECT_WEIGHT_MATRIX_H
#define OFFLINE_INSPECT_WEIGHT_MATRIX_H

#include "io/weight_file/weight_file.h"
#include "plan/rows.h"

/* This rank's block of one grid. An array is null, on all ranks, if the file does not have it.
 * Areas and fractions that are all 0 count as absent. */
struct matrix_side {
    ekman_distribution *cells; /* without the mask */
    double *mask;
    double *areas;
    double *fractions;
    double *duplicates; /* of the target: not 0 for a cell in the same place as another */
    struct disc *discs;
    double extent;  /* with discs: the diagonal of the centres' bounding box */
    double spacing; /* with discs: a generous chord between neighbours, from extent and shape */
};

struct weight_matrix {
    ekman_runtime *runtime;
    struct weight_file file;
    bool sizes_inferred; /* as the largest indices */
    struct matrix_side sides[2];
    ekman_weights *weights; /* the plain matrix */
    enum row_kind kind;
    struct rows rows; /* the same, for the target's block */
};

/* Collective. Reads no more than the sizes. All is allocated in the runtime's scratch arena. */
ekman_status weight_matrix_open(ekman_runtime *runtime, const char *path,
                                struct weight_matrix *map);

/* Collective. Reads the rest. Rejects an index out of range and a weight that is not finite. */
ekman_status weight_matrix_read(struct weight_matrix *map);

static inline bool matrix_side_is_masked(const struct matrix_side *side, int32_t cell)
{
    return side->mask != NULL && side->mask[cell] == 0;
}

#endif

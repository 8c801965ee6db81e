/* The options of a remapping. A zeroed struct with a method gives the defaults of the command. */
#ifndef REMAP_OPTIONS_H
#define REMAP_OPTIONS_H

#include "weights/method.h"

enum weight_mode {
    WEIGHTS_COMPUTE,
    WEIGHTS_READ,            /* a file for other cells, masks or another method is an error */
    WEIGHTS_READ_OR_COMPUTE, /* such a file, or none, means that they are computed */
    WEIGHTS_GIVEN,           /* as --weights: only the grids' sizes and centres are compared */
};

/* Where the weights come from. Remappers that agree on these share their weights and their plan. */
struct weight_options {
    const struct method *method; /* null to copy cells by their index, or with WEIGHTS_GIVEN */
    bool takes_any_method;       /* a file may hold another method, since none was named */
    enum weight_mode mode;
    bool writes;        /* weights that were computed are saved */
    const char *path;   /* null for a name made of the method and the grids' fingerprints */
    bool is_quantity;   /* values are amounts per cell, and their sum is conserved */
    bool keeps_slivers; /* the weights are for sums; a normalization that makes sums implies it */
};

/* What a target's sum of weight x value is divided by. A vote among classes is never divided. */
enum remap_normalization {
    NORMALIZE_AS_WEIGHTS, /* as the rule of the weights says */
    NORMALIZE_COVERED,    /* by the weight of the valid sources, even if the weights are for sums */
    NORMALIZE_CELL,       /* by nothing, but an interpolation still needs half of its weight */
    NORMALIZE_SUM,        /* by nothing, and one valid source is enough */
};

struct remap_options {
    struct weight_options weights;
    enum remap_normalization normalization;
    bool has_min_coverage; /* if not, the rule decides */
    double min_coverage;
    bool needs_all_sources; /* as in XIOS, one missing source makes a target missing; for doubles */
    bool fills;             /* a target without a value takes that of the nearest valid source */
    bool no_limit;          /* conservative2 and bicubic may overshoot */
    bool votes; /* the values are classes, so the weights choose one, whatever their own rule */
};

enum {
    REMAP_SOURCE,
    REMAP_TARGET
};

/* A source or a target. */
struct remap_side {
    const ekman_distribution *cells;
    const ekman_grid *grid; /* null if the cells are only copied by their index */
    uint64_t fingerprint;   /* of the grid; 0 if it has not been computed */
    const char *label;      /* for messages that suggest XML attributes; null elsewhere */
};

static inline struct remap_side remap_side_of(const ekman_grid *grid)
{
    return (struct remap_side){.cells = grid->distribution, .grid = grid};
}

static inline bool weight_options_use_file(const struct weight_options *options)
{
    return options->mode != WEIGHTS_COMPUTE || options->writes;
}

/* The name that the options give to a file that they use, or else "". */
const char *weight_options_path(const struct weight_options *options);

/* Whether weights that were got with the `known` options will do for the `wanted` ones. */
bool weight_options_serve(const struct weight_options *known, const struct weight_options *wanted);

/* Why the options of a coupling, or of a field that is read, contradict each other; or null. */
const char *remap_options_conflict(const struct remap_options *options);

#endif

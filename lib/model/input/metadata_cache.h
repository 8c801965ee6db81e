/* What a context learns from its input files as it starts: their variables and grids. */
#ifndef MODEL_INPUT_METADATA_CACHE_H
#define MODEL_INPUT_METADATA_CACHE_H

#include "model/input/dimension_match.h"

/* A grid of a file. It is read when it is first needed. */
struct cached_grid {
    const struct file_grid *described;
    const char *crs;
    struct region_request region;
    ekman_grid *grid; /* null if it is invalid, and then `fault` says why */
    struct fault fault;
    const struct dimension *time; /* along which its coordinates change; or null */
};

struct cached_file {
    const struct dataset *dataset;
    file_grid_list grids;
};

/* All of the cache lasts as long as `memory`, except for the grids that other arenas keep. */
struct metadata_cache {
    struct graph *graph;
    struct dataset_cache *datasets;
    struct arena *memory;
    struct arena *context_memory; /* keeps files in the dataset cache until the context finishes */
    LIST(struct cached_file) files;
    LIST(struct cached_grid *) grids;
    word_list warnings;
};

/* Collective. Finds an input's variable and its grid in the file of a split period. */
ekman_status metadata_cache_variable(struct metadata_cache *metadata, const struct input *input,
                                     int64_t split, struct dimension_match *match);

/* Collective. Reads the grid of a matched variable. An invalid grid is not an error here, since the
 * field may not need it, unless the XML gave it a crs. */
ekman_status metadata_cache_grid(struct metadata_cache *metadata,
                                 const struct dimension_match *match,
                                 const struct cached_grid **grid);

/* Collective. Does the same, but the grid may hold only the cells that a region needs. */
ekman_status metadata_cache_region(struct metadata_cache *metadata,
                                   const struct dimension_match *match,
                                   struct region_request region, const struct cached_grid **grid);

#endif

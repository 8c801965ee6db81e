/* The remapper takes fields from one grid to another. A run merges duplicate cells, applies the
 * weights and fills the gaps. remap/vector.h does the same for the two components of a vector. */
#ifndef REMAP_REMAPPER_H
#define REMAP_REMAPPER_H

#include "grid/connect/basis.h"
#include "remap/options.h"
#include "weights/fill.h"

/* The work arrays that all the remappers of a cache share. */
enum {
    REMAP_MERGED_SOURCE,
    REMAP_SOURCE_XYZ,
    REMAP_TARGET_XYZ,
    REMAP_SECOND_TARGET_XYZ,
    REMAP_PARTIAL_XYZ,
    REMAP_COVERAGE_XYZ,
    REMAP_BUFFERS
};

/* A work array, which grows to the largest size that it is asked for. It starts zeroed. */
struct remap_buffer {
    char *bytes;
    size_t size;
};

/* The cache starts zeroed, but for its arena. Its remappers end with that arena. */
struct remap_cache {
    struct arena *memory;
    bool keeps_one_format; /* to save memory, an entry keeps only the exchange that it used last */
    struct remap_entry *entries;
    struct remap_buffer buffers[REMAP_BUFFERS];
};

/* What the remappers between the same cells with the same weights have in common. Each part is null
 * until one of them needs it. */
struct remap_entry {
    struct arena *memory;
    struct remap_entry *next;
    int users;
    struct remap_side sides[2];
    struct weight_options options;
    bool votes;             /* the weights choose among classes */
    bool has_rounded_edges; /* the weights serve only options with the same `keeps_slivers` */

    ekman_weights *weights; /* null for a copy, and once the plan has been made */
    ekman_plan *plan;
    ekman_plan *duplicates; /* fetches the duplicates of this rank's sources */
    ekman_fill *fill;
    ekman_basis *bases[2][2]; /* by side, and then by directions */
    double *full_coverage;    /* by target, when no source is missing */
    LIST(struct remap_exchanges) exchanges;

    /* A run sets these if its values do not show which duplicates are stale. None clears them. */
    bool duplicates_differ;
    int64_t doubtful_source; /* the global index of one such cell, whose value was used */
};

struct remapper {
    ekman_runtime *runtime;
    struct remap_cache *cache;
    struct remap_entry *entry;
    struct remap_options options;
};

/* How the arrays of a run hold their values. All ranks pass the same. */
struct remap_format {
    ekman_type type;
    int levels;
    ekman_layout layout;
    double missing;         /* NaN is always missing too */
    bool may_change_source; /* duplicates are then merged in place, and not in a copy */
};

/* The format of fields inside Ekman, where levels are slowest and NaN is missing. */
static inline struct remap_format remap_format_of(ekman_type type, int levels)
{
    return (struct remap_format){type, levels, EKMAN_LEVELS_SLOWEST, (double)NAN, false};
}

/* Collective. Computes or reads the weights, unless the cache has them. The remapper keeps the
 * grids alive, and borrows the path in the options. */
ekman_status remapper_create(struct remap_cache *cache, const struct remap_side sides[2],
                             const struct remap_options *options, struct remapper **remapper);

/* Local, but all ranks do it. Frees what no other remapper shares. It accepts null. */
void remapper_destroy(struct remapper **remapper);

/* Collective. The directions of a vector's components on one side. */
ekman_status remapper_basis(const struct remapper *remapper, int side, ekman_directions directions,
                            const ekman_basis **basis);

/* Collective. Makes the plan and frees the weights. It needs no coordinates. */
ekman_status remapper_plan(const struct remapper *remapper);

/* Collective. Makes the plan and the buffers for a format, so that the first run need not. */
ekman_status remapper_prepare(const struct remapper *remapper, struct remap_format format);

/* Collective, and the caller has just agreed that no rank has failed. `coverage` is null, or has
 * the shape of the target. */
ekman_status remapper_run(const struct remapper *remapper, struct remap_format format,
                          const void *source, void *target, void *coverage);

/* Local. Gives an exchange the rule, the minimum coverage and the limiter that the options mean. */
ekman_status remap_set_rule(const struct remap_options *options, ekman_exchange *exchange);

/* Local. Views a work array, whose values last until a larger one is asked for. */
ekman_status remap_buffer_view(struct arena *arena, struct remap_buffer *buffer,
                               struct remap_format format, int32_t cells,
                               struct strided_array *array);

#endif

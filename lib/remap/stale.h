/* Finds the duplicate cells whose values a model never updated. They hold one constant, usually 0.
 * That also shows which side a halo is on, where the coordinates cannot. */
#ifndef REMAP_STALE_H
#define REMAP_STALE_H

#include "grid/cells/grid.h"
#include "plan/plan.h"

/* The work space for one number of levels, and what the last search found. */
struct stale_search {
    const ekman_grid *grid;
    int halo_width; /* the columns that repeat, on both sides together; 0 if they are too many */
    struct stale_level *levels;
    struct differences *differences;
    struct column_ranges *columns;
    bool has_stale_sources; /* on this rank */
    int64_t doubtful; /* a source that differs from its duplicate for no known reason, or -1 */
};

/* Collective. */
ekman_status stale_prepare(const ekman_grid *grid, int levels, struct arena *owner,
                           struct stale_search *search);

/* Collective. `fetched` has the values of `grid->duplicates`. Makes the stale ones missing. */
ekman_status stale_drop_duplicates(struct stale_search *search, const struct strided_array *values,
                                   double missing, const struct strided_array *fetched);

/* Local, after that. Makes the stale sources missing, so that they take their duplicates' values.
 */
void stale_drop_sources(const struct stale_search *search, const struct strided_array *values,
                        double missing);

/* Collective. Whether a value occurs at a level outside the cells that have duplicates. A stale
 * halo's constant need not. */
ekman_status stale_occurs_elsewhere(const ekman_grid *grid, const struct strided_array *values,
                                    int level, double value, bool *occurs);

#endif

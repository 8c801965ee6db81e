/* Weights as other tools need them: one sorted matrix, with the masks applied. */
#ifndef WEIGHTS_FLATTEN_H
#define WEIGHTS_FLATTEN_H

#include "plan/rows.h"

/* Collective. The rows for the cells of `targets`, with all their terms, and without the sources
 * that `source` masks or omits. A row that interpolates is rescaled for those, or emptied. */
ekman_status flatten_masked(const ekman_weights *weights, const ekman_distribution *source,
                            const ekman_distribution *targets, struct arena *arena,
                            struct rows *rows);

/* Collective. Gives the rows of flatten_masked with one weight a link, which for higher orders is
 * right as long as no further source is missing. `sources` distributes the source cells in any way,
 * without a mask. */
ekman_status flatten_plain(const ekman_weights *weights, const ekman_distribution *source,
                           const ekman_distribution *sources, const ekman_distribution *targets,
                           struct arena *arena, struct rows *rows);

/* Collective. For each cell of `sources`, the sum over its links of the first term times the
 * `factors` of their targets. */
ekman_status flatten_column_sums(const struct rows *rows, const ekman_distribution *targets,
                                 const double *factors, const ekman_distribution *sources,
                                 double *sums);

#endif

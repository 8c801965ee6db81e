/* Finds the centroid of each overlap from its area and its moments, and lists them by source. */
#include "plan/overlap_offsets.h"

/* An overlap below this fraction of its target comes from rounding, and so does its centroid. It
 * would flatten the slopes of its source for nothing, since each target is clamped anyway. */
static const double SLIVER = 1e-10;

ekman_status overlap_offsets_link(const struct rows *rows, const ekman_distribution *target,
                                  int64_t source_size, struct arena *owner, ekman_weights **links)
{
    TRY(links_create(target->runtime, owner, target->global_size, source_size, EKMAN_RULE_SUM,
                     LINKS_OFFSET, links));
    struct link_writer writer = {.weights = *links};
    for (int32_t row = 0; row < rows->count; row++) {
        const int64_t index = distribution_index(target, row);
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            const double *terms = &rows->weights[3 * link];
            if (terms[0] > SLIVER) {
                links_add_terms(&writer, rows->sources[link], index,
                                (const double[]){terms[1] / terms[0], terms[2] / terms[0]}, 2);
            }
        }
    }
    links_flush(&writer, false);
    return target->runtime->fault.status;
}

ekman_status overlap_offsets_collect(const ekman_weights *links, const ekman_distribution *sources,
                                     struct arena *arena, struct overlap_offsets *overlaps)
{
    struct rows rows;
    TRY(rows_collect(links, sources, arena, &rows));
    arena_free(rows.sources);
    *overlaps = (struct overlap_offsets){rows.starts, rows.weights};
    return EKMAN_OK;
}

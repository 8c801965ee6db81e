/* Masks, transposes and multiplies out the rows of a matrix of weights. */
#include "weights/flatten.h"

#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "plan/exchange.h"

/* Gives NaN for each link whose source takes no part; null if all of them do. */
static ekman_status find_masked(const ekman_distribution *source, const struct rows *rows,
                                struct arena *scratch, double **presence)
{
    int64_t readable = 0;
    for (size_t i = 0; i < source->readable.count; i++) {
        readable += source->readable.items[i].count;
    }
    TRY(collective_add(source->runtime, &readable, 1));
    *presence = NULL;
    if (readable == source->global_size) {
        return EKMAN_OK;
    }
    double *zeros;
    TRY(ALLOCATE_ZEROED(scratch, zeros, source->count));
    TRY(ALLOCATE(scratch, *presence, rows->starts[rows->count]));
    return exchange_fetch(source, zeros, 1, rows->sources, rows->starts[rows->count], *presence);
}

/* Moves the links from `first` to `end` that remain down to `kept`, and returns where they end. */
static int64_t compact_row(const struct rows *rows, const double *presence, bool interpolates,
                           int64_t first, int64_t end, int64_t kept)
{
    const int terms = rows->terms;
    const int64_t start = kept;
    double total = 0;
    double remaining = 0;
    for (int64_t link = first; link < end; link++) {
        total += rows->weights[link * terms];
        if (!isnan(presence[link])) {
            remaining += rows->weights[link * terms];
            rows->sources[kept] = rows->sources[link];
            memmove(&rows->weights[kept++ * terms], &rows->weights[link * terms],
                    (size_t)terms * sizeof(double));
        }
    }
    if (!interpolates || kept - start == end - first) {
        return kept;
    }
    if (!(remaining >= total / 2 - 1e-9 && remaining > 0)) {
        return start;
    }
    for (int64_t link = start; link < kept; link++) {
        const double rescaled = rows->weights[link * terms] * total / remaining;
        for (int term = 0; term < terms; term++) {
            rows->weights[link * terms + term] = rescaled;
        }
    }
    return kept;
}

ekman_status flatten_masked(const ekman_weights *weights, const ekman_distribution *source,
                            const ekman_distribution *targets, struct arena *arena,
                            struct rows *rows)
{
    struct arena *scratch;
    double *presence;
    TRY(rows_collect(weights, targets, arena, rows));
    TRY(arena_create(weights->runtime->scratch, &scratch));
    TRY(find_masked(source, rows, scratch, &presence));

    int64_t first = 0;
    for (int32_t row = 0; row < rows->count && presence != NULL; row++) {
        const int64_t end = rows->starts[row + 1];
        rows->starts[row + 1] = compact_row(rows, presence, weights->rule == EKMAN_RULE_HALF_MEAN,
                                            first, end, rows->starts[row]);
        first = end;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Makes rows by source, whose "sources" are the targets. With `factors`, each link is scaled. */
static ekman_status transpose(const struct rows *rows, const ekman_distribution *targets,
                              const double *factors, const ekman_distribution *sources,
                              struct arena *arena, struct rows *columns)
{
    ekman_weights *flipped;
    TRY(links_create(targets->runtime, targets->runtime->scratch, targets->global_size,
                     sources->global_size, EKMAN_RULE_SUM,
                     factors != NULL ? LINKS_PLAIN : LINKS_SLOPED, &flipped));
    struct link_writer writer = {.weights = flipped};
    for (int32_t row = 0; row < rows->count; row++) {
        const int64_t target = distribution_index(targets, row);
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            const double *terms = &rows->weights[link * rows->terms];
            if (factors != NULL) {
                links_add(&writer, rows->sources[link], target, terms[0] * factors[row]);
            } else {
                links_add_terms(&writer, rows->sources[link], target, terms, rows->terms);
            }
        }
    }
    links_flush(&writer, false);
    TRY(rows_collect(flipped, sources, arena, columns));
    arena_destroy(flipped->memory);
    return EKMAN_OK;
}

ekman_status flatten_column_sums(const struct rows *rows, const ekman_distribution *targets,
                                 const double *factors, const ekman_distribution *sources,
                                 double *sums)
{
    struct arena *scratch;
    struct rows columns;
    TRY(arena_create(targets->runtime->scratch, &scratch));
    TRY(transpose(rows, targets, factors, sources, scratch, &columns));
    for (int32_t column = 0; column < columns.count; column++) {
        sums[column] = 0;
        for (int64_t link = columns.starts[column]; link < columns.starts[column + 1]; link++) {
            sums[column] += columns.weights[link];
        }
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* A slope is a sum over the neighbours, so each overlap of a source links to those too. */
static void expand_source(struct link_writer *writer, const struct rows *overlaps,
                          const struct rows *neighbours, int32_t cell, int64_t index)
{
    double fit[3] = {0, 0, 0};
    for (int64_t link = neighbours->starts[cell]; link < neighbours->starts[cell + 1]; link++) {
        const double *terms = &neighbours->weights[3 * link];
        fit[0] += terms[0] * terms[1] * terms[1];
        fit[1] += terms[0] * terms[1] * terms[2];
        fit[2] += terms[0] * terms[2] * terms[2];
    }
    double inverse[3];
    kernel_invert_fit(fit[0], fit[1], fit[2], inverse);

    for (int64_t overlap = overlaps->starts[cell]; overlap < overlaps->starts[cell + 1];
         overlap++) {
        const double *moments = &overlaps->weights[3 * overlap];
        const double east = moments[1] * inverse[0] + moments[2] * inverse[1];
        const double north = moments[1] * inverse[1] + moments[2] * inverse[2];
        double own = moments[0];
        for (int64_t link = neighbours->starts[cell]; link < neighbours->starts[cell + 1]; link++) {
            const double *terms = &neighbours->weights[3 * link];
            const double weight = terms[0] * (terms[1] * east + terms[2] * north);
            if (weight != 0) {
                links_add(writer, overlaps->sources[overlap], neighbours->sources[link], weight);
                own -= weight;
            }
        }
        links_add(writer, overlaps->sources[overlap], index, own);
    }
}

static ekman_status multiply_out(const ekman_weights *weights, const ekman_distribution *source,
                                 const ekman_distribution *sources,
                                 const ekman_distribution *targets, struct arena *arena,
                                 struct rows *rows)
{
    struct arena *scratch;
    struct rows sloped;
    struct rows overlaps;
    struct rows neighbours;
    ekman_weights *product;
    TRY(arena_create(weights->runtime->scratch, &scratch));
    TRY(flatten_masked(weights, source, targets, scratch, &sloped));
    TRY(transpose(&sloped, targets, NULL, sources, scratch, &overlaps));
    TRY(flatten_masked(weights->gradients, source, sources, scratch, &neighbours));
    TRY(links_create(weights->runtime, scratch, weights->source_size, weights->target_size,
                     weights->rule, LINKS_PLAIN, &product));

    struct link_writer writer = {.weights = product};
    for (int32_t cell = 0; cell < sources->count; cell++) {
        expand_source(&writer, &overlaps, &neighbours, cell, distribution_index(sources, cell));
    }
    links_flush(&writer, false);
    TRY(rows_collect(product, targets, arena, rows));
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Keeps the last term of each link, and adds up the links that share a source. */
static void merge_links(struct rows *rows)
{
    int64_t kept = 0;
    int64_t link = 0;
    for (int32_t row = 0; row < rows->count; row++) {
        for (const int64_t start = kept; link < rows->starts[row + 1]; link++) {
            const double weight = rows->weights[(link + 1) * rows->terms - 1];
            if (kept > start && rows->sources[kept - 1] == rows->sources[link]) {
                rows->weights[kept - 1] += weight;
            } else {
                rows->sources[kept] = rows->sources[link];
                rows->weights[kept++] = weight;
            }
        }
        rows->starts[row + 1] = kept;
    }
    rows->terms = 1;
}

ekman_status flatten_plain(const ekman_weights *weights, const ekman_distribution *source,
                           const ekman_distribution *sources, const ekman_distribution *targets,
                           struct arena *arena, struct rows *rows)
{
    if (weights->form == LINKS_SLOPED) {
        TRY(multiply_out(weights, source, sources, targets, arena, rows));
    } else {
        TRY(flatten_masked(weights, source, targets, arena, rows));
    }
    /* Plain links stay as they are, so that they sum to the same bits when they are read back. */
    if (weights->form != LINKS_PLAIN) {
        merge_links(rows);
    }
    return EKMAN_OK;
}

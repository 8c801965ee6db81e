/* All sums are exact, so neither the log nor the correction depends on the ranks. */
#include "couple/budget.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/connection.h"

/* Whether only the overlap counts, and that side's values do not have its share in them. */
static bool counts_share(const struct coupling *coupling, enum coupling_side side)
{
    return coupling->budget != BUDGET_NONE && !coupling->counts_all &&
           (side == SENDER || !coupling->by_cell);
}

bool budget_needs_coverage(const struct coupling *coupling)
{
    return counts_share(coupling, RECEIVER) && coupling->method->by_area;
}

bool budget_needs_covered_fractions(const struct coupling *coupling, enum coupling_side side)
{
    return counts_share(coupling, side) && (side == SENDER || !budget_needs_coverage(coupling));
}

/* One level's arrays. Those of factors may be null. */
struct ledger {
    size_t cells;
    const double *areas;
    const double *coverage;
    const double *fractions;
    double *values;
};

/* Gives, for the cells of a tile, the area that counts and that times the value. */
ALSO_FOR_AVX2 static void weigh_tile(const struct ledger *ledger, size_t first, size_t count,
                                     double *restrict areas, double *restrict terms)
{
    const double *const factors[] = {ledger->coverage, ledger->fractions};
    memcpy(areas, ledger->areas + first, count * sizeof *areas);
    for (size_t k = 0; k < COUNT_OF(factors); k++) {
        for (size_t i = 0; factors[k] != NULL && i < count; i++) {
            areas[i] *= factors[k][first + i];
        }
    }

    const double *values = ledger->values + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        const double area = areas[i];
        const bool counts = (area > 0) & !isnan(value);
        areas[i] = counts ? area : 0;
        terms[i] = areas[i] * (counts ? value : 0);
    }
}

/* Adds to the first of the `sums` of a sender, or to the others of a receiver. */
static void sum_level(const struct ledger *ledger, enum coupling_side side, struct exact_sum *sums)
{
    double areas[ARRAY_VIEW_TILE];
    double terms[ARRAY_VIEW_TILE];
    double magnitudes[ARRAY_VIEW_TILE];
    for (size_t first = 0; first < ledger->cells; first += ARRAY_VIEW_TILE) {
        const int count = (int)MIN(ARRAY_VIEW_TILE, ledger->cells - first);
        weigh_tile(ledger, first, (size_t)count, areas, terms);
        if (side == RECEIVER) {
            for (int i = 0; i < count; i++) {
                magnitudes[i] = fabs(terms[i]);
            }
            exact_sum_add_batch(&sums[BUDGET_MAGNITUDE], magnitudes, count);
            exact_sum_add_batch(&sums[BUDGET_AREA], areas, count);
        }
        exact_sum_add_batch(&sums[side == SENDER ? BUDGET_SENT : BUDGET_RECEIVED], terms, count);
    }
}

void budget_sum_sent(const struct endpoint *endpoint, const double *values, struct exact_sum *sums)
{
    const struct endpoint_grid *endpoint_grid = &endpoint->grids[0];
    const size_t cells = (size_t)endpoint_grid->field_grid->cells;
#pragma omp parallel for num_threads(                                                              \
    runtime_threads_for(endpoint->graph->runtime, (int64_t)cells * endpoint->levels))
    for (int level = 0; level < endpoint->levels; level++) {
        const struct ledger ledger = {.cells = cells,
                                      .areas = endpoint_grid->areas,
                                      .values = (double *)values + (size_t)level * cells};
        sums[level] = (struct exact_sum){0};
        sum_level(&ledger, SENDER, &sums[level]);
        exact_sum_carry(&sums[level]);
    }
}

/* Zeros stay, and signs do unless the gap is as large as all the values. Only where all are zero
 * does each get the same. Returns whether there was anywhere to put the gap. */
static bool correct(const struct ledger *ledger, const struct exact_sum *sums)
{
    const double gap = exact_sum_value(sums[BUDGET_SENT]) - exact_sum_value(sums[BUDGET_RECEIVED]);
    const double magnitude = exact_sum_value(sums[BUDGET_MAGNITUDE]);
    const double area = exact_sum_value(sums[BUDGET_AREA]);
    if (gap == 0 || !isfinite(gap) || !(area > 0)) {
        return gap == 0;
    }
    for (size_t cell = 0; cell < ledger->cells; cell++) {
        double *value = &ledger->values[cell];
        *value += magnitude > 0 ? gap / magnitude * fabs(*value) : gap / area;
    }
    return true;
}

static struct ledger ledger_of(const struct endpoint *endpoint, int level, const double *fractions,
                               double *values)
{
    const struct coupling *coupling = endpoint->coupling;
    const struct endpoint_grid *endpoint_grid = &endpoint->grids[0];
    const size_t cells = (size_t)endpoint_grid->field_grid->cells;
    const size_t before = (size_t)level * cells;
    return (struct ledger){
        .cells = cells,
        .areas = endpoint_grid->areas,
        .coverage =
            budget_needs_coverage(coupling) ? endpoint->connection->coverage + before : NULL,
        .fractions = fractions != NULL && !coupling->by_cell ? fractions + before : NULL,
        .values = values + before};
}

static void log_line(const struct endpoint *endpoint, int64_t result, const struct exact_sum *sums,
                     bool is_closed)
{
    struct exact_sum totals[BUDGET_SUMS] = {0};
    for (int i = 0; i < BUDGET_SUMS * endpoint->levels; i++) {
        exact_sum_merge(&totals[i % BUDGET_SUMS], sums[i]);
    }
    const struct coupling *coupling = endpoint->coupling;
    const double sent = exact_sum_value(totals[BUDGET_SENT]);
    const double received = exact_sum_value(totals[BUDGET_RECEIVED]);
    const double scale = MAX(fabs(sent), exact_sum_value(totals[BUDGET_MAGNITUDE]));
    const bool corrects = coupling->budget == BUDGET_CORRECT;
    cluster_log(endpoint->connection->coupler->cluster,
                corrects && !is_closed ? EKMAN_EVENT_WARNING : EKMAN_EVENT_SUMMARY,
                "budget of '%s' to '%s' for %s: sent %.16e, received %.16e, relative gap %.1e%s",
                coupling->ends[SENDER].name, coupling->ends[RECEIVER].name,
                coupling_schedule_result_text(&endpoint->times, result).text, sent, received,
                sent == received ? 0 : (received - sent) / scale,
                !corrects   ? ""
                : is_closed ? ", corrected"
                            : ", which cannot be corrected");
}

ekman_status budget_close(const struct endpoint *endpoint, int64_t result, const double *slots,
                          const double *fractions, double *values)
{
    const struct connection *connection = endpoint->connection;
    const size_t levels = (size_t)endpoint->levels;
    struct exact_sum *sums = connection->sums;
    memset(sums, 0, BUDGET_SUMS * levels * sizeof *sums);
    for (size_t slot = 0; slot < (size_t)connection->budget_pattern.receives.slot_count; slot++) {
        struct exact_sum sent;
        memcpy(&sent, slots + slot * BUDGET_SUM_WIDTH, sizeof sent);
        exact_sum_merge(&sums[slot % levels * BUDGET_SUMS + BUDGET_SENT], sent);
    }
    for (int level = 0; level < endpoint->levels; level++) {
        const struct ledger ledger = ledger_of(endpoint, level, fractions, values);
        sum_level(&ledger, RECEIVER, &sums[(size_t)level * BUDGET_SUMS]);
    }
    TRY(collective_sum(endpoint->graph->runtime, sums, BUDGET_SUMS * endpoint->levels));

    bool is_closed = true;
    for (int level = 0; endpoint->coupling->budget == BUDGET_CORRECT && level < endpoint->levels;
         level++) {
        const struct ledger ledger = ledger_of(endpoint, level, fractions, values);
        is_closed &= correct(&ledger, &sums[(size_t)level * BUDGET_SUMS]);
    }
    if (endpoint->graph->runtime->rank == 0) {
        log_line(endpoint, result, sums, is_closed);
    }
    return EKMAN_OK;
}

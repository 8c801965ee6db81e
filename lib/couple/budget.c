/* Summing a coupling's integrals. The sums are exact, so they do not depend on the ranks. */
#include "couple/budget.h"

#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"

/* A receiver has these sums for each level. A sender has only the first. */
enum {
    BUDGET_SENT,
    BUDGET_RECEIVED,
    BUDGET_MAGNITUDE, /* of the absolute values */
    BUDGET_AREA,
    BUDGET_SUMS
};

enum {
    SUM_WIDTH = sizeof(struct exact_sum) / sizeof(double) /* a sum is sent as so many values */
};

/* Whether only the overlap counts, and that side's values are not multiplied by it already. */
static bool counts_overlap(const struct coupling *coupling, enum coupling_side side)
{
    return coupling->budget != BUDGET_NONE && !coupling->budget_over_all &&
           (side == SENDER || !coupling_is_by_cell(coupling));
}

bool budget_needs_coverage(const struct coupling *coupling)
{
    return counts_overlap(coupling, RECEIVER) && coupling->remap.weights.method->by_area;
}

bool budget_needs_covered_fractions(const struct coupling *coupling, enum coupling_side side)
{
    return counts_overlap(coupling, side) && (side == SENDER || !budget_needs_coverage(coupling));
}

static ekman_status add_message(struct arena *arena, struct messages *messages, int rank,
                                int32_t count)
{
    const struct message message = {rank, messages->slot_count, count, messages->moves.count, 1};
    messages->slot_count += count;
    TRY(LIST_ADD(arena, messages->moves, (struct move){.count = count}));
    return LIST_ADD(arena, messages->list, message);
}

/* The rank that gets the sums of one of the sending context's ranks. */
static int receiver_of(const struct connection *connection, size_t sender)
{
    return connection->ranks[RECEIVER].items[sender % connection->ranks[RECEIVER].count];
}

ekman_status budget_add_sums(struct connection *connection)
{
    struct transport *transport = &connection->transport;
    struct comm_pattern *pattern = &connection->budget_pattern;
    const rank_list *senders = &connection->ranks[SENDER];
    const int own = connection->coupler->runtime->rank;
    const bool has_budget = connection->coupling->budget != BUDGET_NONE;
    const int32_t count = has_budget ? connection->infos[SENDER].levels : 1;
    const int width = has_budget ? SUM_WIDTH : 1;
    for (size_t i = 0; i < (has_budget ? senders->count : 1); i++) {
        if (senders->items[i] == own) {
            TRY(add_message(transport->memory, &pattern->sends, receiver_of(connection, i), count));
        }
        if (receiver_of(connection, i) == own) {
            TRY(add_message(transport->memory, &pattern->receives, senders->items[i], count));
        }
    }

    TRY(ALLOCATE_ZEROED(transport->memory, connection->sums, (int64_t)BUDGET_SUMS * count));
    TRY(transport_add_part(transport, pattern, width));
    transport->parts.items[0].source =
        strided_array_of(connection->sums, EKMAN_DOUBLE, width, EKMAN_LEVELS_FASTEST, 0);
    return EKMAN_OK;
}

struct cell_area {
    int64_t index;
    double area;
};

ekman_status budget_add_merged_cells(struct connection *connection, const ekman_grid *source)
{
    if (source->repairs[REPAIR_DUPLICATE] == 0) {
        return EKMAN_OK;
    }

    /* The sender passes each such cell's area to a receiver, and leaves it out of its own sum. */
    const struct endpoint *sender = connection->endpoints[SENDER];
    struct send_lists outgoing;
    struct received received;
    TRY(sparse_exchange_open(source->runtime, sizeof(struct cell_area), &outgoing));
    for (size_t i = 0; sender != NULL && i < source->duplicates.count; i++) {
        const int32_t cell = (int32_t)source->duplicates.items[i].position;
        const struct cell_area entry = {distribution_index(source->distribution, cell),
                                        sender->grids[0].areas[cell]};
        sender->grids[0].areas[cell] = 0;
        if (entry.area > 0) {
            const int receiver = receiver_of(connection, (size_t)sender->graph->runtime->rank);
            TRY(sparse_exchange_post(&outgoing, receiver, &entry));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, source->runtime->scratch, &received));

    struct merged_cells *merged = &connection->merged;
    struct arena *memory = connection->transport.memory;
    const struct cell_area *entries = received.items;
    const int levels = connection->infos[SENDER].levels;
    const int32_t count = (int32_t)received.count;
    run_list wanted = {0};
    TRY(ALLOCATE(memory, merged->areas, count));
    TRY(ALLOCATE(memory, merged->values, (int64_t)count * levels));
    for (int32_t i = 0; i < count; i++) {
        merged->areas[i] = entries[i].area;
        TRY(runs_append(source->runtime->scratch, &wanted, (struct run){entries[i].index, 1, i}));
    }
    TRY(plan_create_copy(source->distribution, &wanted, count, memory, &merged->plan.plan));
    TRY(transfer_plan_duplicates(&merged->plan, source));
    return transfer_create(&merged->plan, levels, &connection->transport, &merged->transfer);
}

/* One level's arrays. The coverage and the fractions may be null. */
struct level_arrays {
    size_t cells;
    const double *areas;
    const double *coverage;
    const double *fractions;
    double *values;
};

/* Gives, for the cells of a tile, the area that counts and that times the value. */
ALSO_FOR_AVX2 static void weigh_tile(const struct level_arrays *arrays, size_t first, size_t count,
                                     double *restrict areas, double *restrict terms)
{
    const double *const factors[] = {arrays->coverage, arrays->fractions};
    memcpy(areas, arrays->areas + first, count * sizeof *areas);
    for (size_t k = 0; k < COUNT_OF(factors); k++) {
        for (size_t i = 0; factors[k] != NULL && i < count; i++) {
            areas[i] *= factors[k][first + i];
        }
    }

    const double *values = arrays->values + first;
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
static void sum_level(const struct level_arrays *arrays, enum coupling_side side,
                      struct exact_sum *sums)
{
    double areas[ARRAY_VIEW_TILE];
    double terms[ARRAY_VIEW_TILE];
    double magnitudes[ARRAY_VIEW_TILE];
    for (size_t first = 0; first < arrays->cells; first += ARRAY_VIEW_TILE) {
        const int count = (int)MIN(ARRAY_VIEW_TILE, arrays->cells - first);
        weigh_tile(arrays, first, (size_t)count, areas, terms);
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

void budget_sum_sent(const struct endpoint *endpoint, const double *values)
{
    struct exact_sum *sums = endpoint->connection->sums;
    const struct endpoint_grid *grid = &endpoint->grids[0];
    const size_t cells = (size_t)grid->field_grid->cells;
#pragma omp parallel for num_threads(                                                              \
    runtime_threads_for(endpoint->graph->runtime, (int64_t)cells * endpoint->levels))
    for (int level = 0; level < endpoint->levels; level++) {
        const struct level_arrays arrays = {.cells = cells,
                                            .areas = grid->areas,
                                            .values = (double *)values + (size_t)level * cells};
        sums[level] = (struct exact_sum){0};
        sum_level(&arrays, SENDER, &sums[level]);
        exact_sum_carry(&sums[level]);
    }
    transfer_set_source(&endpoint->connection->merged.transfer, values);
}

/* Changes each value in proportion to its magnitude or, if all are zero, by the same amount.
 * Returns false if there is a gap and no cell to put it in. */
static bool correct(const struct level_arrays *arrays, const struct exact_sum *sums)
{
    const double gap = exact_sum_value(sums[BUDGET_SENT]) - exact_sum_value(sums[BUDGET_RECEIVED]);
    const double magnitude = exact_sum_value(sums[BUDGET_MAGNITUDE]);
    const double area = exact_sum_value(sums[BUDGET_AREA]);
    if (gap == 0 || !isfinite(gap) || !(area > 0)) {
        return gap == 0;
    }
    for (size_t cell = 0; cell < arrays->cells; cell++) {
        double *value = &arrays->values[cell];
        *value += magnitude > 0 ? gap / magnitude * fabs(*value) : gap / area;
    }
    return true;
}

static struct level_arrays arrays_of(const struct endpoint *endpoint, int level,
                                     const double *fractions, double *values)
{
    const struct coupling *coupling = endpoint->coupling;
    const struct endpoint_grid *grid = &endpoint->grids[0];
    const size_t cells = (size_t)grid->field_grid->cells;
    const size_t before = (size_t)level * cells;
    return (struct level_arrays){
        .cells = cells,
        .areas = grid->areas,
        .coverage =
            budget_needs_coverage(coupling) ? endpoint->connection->coverage + before : NULL,
        .fractions =
            fractions != NULL && !coupling_is_by_cell(coupling) ? fractions + before : NULL,
        .values = values + before};
}

static void log_line(const struct endpoint *endpoint, int64_t period, const struct exact_sum *sums,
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
                coupling_schedule_text(&endpoint->times, period).text, sent, received,
                sent == received ? 0 : (received - sent) / scale,
                !corrects   ? ""
                : is_closed ? ", corrected"
                            : ", which cannot be corrected");
}

ekman_status budget_close(const struct endpoint *endpoint, int64_t period, double *slots,
                          const double *fractions, double *values)
{
    const struct connection *connection = endpoint->connection;
    const size_t levels = (size_t)endpoint->levels;
    struct exact_sum *sums = connection->sums;
    memset(sums, 0, BUDGET_SUMS * levels * sizeof *sums);
    for (size_t slot = 0; slot < (size_t)connection->budget_pattern.receives.slot_count; slot++) {
        struct exact_sum sent;
        memcpy(&sent, slots + slot * SUM_WIDTH, sizeof sent);
        exact_sum_merge(&sums[slot % levels * BUDGET_SUMS + BUDGET_SENT], sent);
    }

    const struct merged_cells *merged = &connection->merged;
    transfer_apply(&merged->transfer, slots, merged->values);
    for (size_t level = 0; merged->plan.plan != NULL && level < levels; level++) {
        const size_t cells = (size_t)merged->plan.plan->target_count;
        const struct level_arrays arrays = {cells, merged->areas,
                                            .values = merged->values + level * cells};
        sum_level(&arrays, SENDER, &sums[level * BUDGET_SUMS]);
    }

    for (int level = 0; level < endpoint->levels; level++) {
        const struct level_arrays arrays = arrays_of(endpoint, level, fractions, values);
        sum_level(&arrays, RECEIVER, &sums[(size_t)level * BUDGET_SUMS]);
    }
    TRY(collective_sum(endpoint->graph->runtime, sums, BUDGET_SUMS * endpoint->levels));

    bool is_closed = true;
    for (int level = 0; endpoint->coupling->budget == BUDGET_CORRECT && level < endpoint->levels;
         level++) {
        const struct level_arrays arrays = arrays_of(endpoint, level, fractions, values);
        is_closed &= correct(&arrays, &sums[(size_t)level * BUDGET_SUMS]);
    }
    if (endpoint->graph->runtime->rank == 0) {
        log_line(endpoint, period, sums, is_closed);
    }
    return EKMAN_OK;
}

/* Making a receiver's fields from what has crossed: the plans' rows, then the division by the
 * fraction, the filling, the budget, and a vector's own directions. */
#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/budget.h"
#include "couple/connection.h"

static int parts_of(const struct endpoint *endpoint)
{
    return endpoint->coupling->components > 1 ? 3 : 1;
}

static void divide_by_fractions(const struct endpoint *endpoint, size_t cells, double *values)
{
    const size_t parts = (size_t)parts_of(endpoint);
    const size_t count = parts * (size_t)endpoint->levels;
    for (size_t level = 0; level < count; level++) {
        const double *fractions = values + (count + level / parts) * cells;
        double *own = values + level * cells;
        for (size_t cell = 0; cell < cells; cell++) {
            own[cell] = fractions[cell] > 0 ? own[cell] / fractions[cell] : (double)NAN;
        }
    }
}

static bool has_gap(const ekman_distribution *cells, int levels, const double *values)
{
    for (int level = 0; level < levels; level++) {
        const double *own = values + (int64_t)level * cells->count;
        for (int32_t cell = 0; cell < cells->count; cell++) {
            if (isnan(own[cell]) && !(distribution_flags(cells, cell) & EKMAN_CELL_MASKED)) {
                return true;
            }
        }
    }
    return false;
}

/* The ferry has filled the gaps that masks leave, so as a rule there is nothing to search for. */
static ekman_status fill_gaps(const struct endpoint *endpoint, struct endpoint_grid *endpoint_grid,
                              double *values)
{
    const int levels = parts_of(endpoint) * endpoint->levels;
    int64_t is_needed = has_gap(endpoint_grid->field_grid->distribution, levels, values);
    TRY(collective_max(endpoint->graph->runtime, &is_needed, 1));
    if (!is_needed) {
        return EKMAN_OK;
    }
    if (endpoint_grid->fill == NULL) {
        TRY(fill_create(endpoint_grid->grid, endpoint_grid->grid, endpoint->graph->memory,
                        &endpoint_grid->fill));
    }
    const struct strided_array field = strided_array_of(
        values, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, endpoint_grid->field_grid->cells);
    return fill_run(endpoint_grid->fill, &field, &field, (double)NAN);
}

static ekman_status apply_pair(const struct endpoint *endpoint, struct endpoint_grid *endpoint_grid,
                               const struct grid_pair *pair, const double *slots, double *values)
{
    const struct coupling *coupling = endpoint->coupling;
    const struct message_part *parts = endpoint->connection->transport.parts.items;
    const int32_t cells = endpoint_grid->field_grid->cells;
    if (pair->exchanges[APPLY_AT_TARGET] == NULL) {
        const struct strided_array all =
            strided_array_of(values, EKMAN_DOUBLE, endpoint_width(coupling, endpoint->levels),
                             EKMAN_LEVELS_SLOWEST, cells);
        strided_fill(&all, 0, cells, (double)NAN);
    }
    for (enum apply_at apply_at = 0; apply_at < APPLY_KINDS; apply_at++) {
        if (pair->exchanges[apply_at] != NULL) {
            exchange_apply_received(pair->exchanges[apply_at],
                                    slots + parts[pair->parts[apply_at]].offset, values);
        }
    }
    if (pair->finished_coverage != NULL) {
        exchange_apply_received(pair->exchanges[APPLY_AT_SOURCE],
                                slots + parts[pair->coverage_part].offset,
                                endpoint->connection->coverage);
    }
    if (coupling->fraction != NULL && !coupling->by_cell) {
        divide_by_fractions(endpoint, (size_t)cells, values);
    }
    return coupling->fills ? fill_gaps(endpoint, endpoint_grid, values) : EKMAN_OK;
}

static ekman_status make_scalar(struct endpoint *endpoint, int64_t result, const double *slots,
                                double *values)
{
    struct endpoint_grid *endpoint_grid = &endpoint->grids[0];
    const size_t size = (size_t)endpoint_grid->field_grid->cells * (size_t)endpoint->levels;
    double *work = values;
    if (endpoint->coupling->fraction != NULL) {
        TRY(endpoint_work(endpoint, endpoint_grid, 0, &work));
    }
    TRY(apply_pair(endpoint, endpoint_grid, &endpoint->connection->pairs[0][0], slots, work));
    if (work != values) {
        memcpy(values, work, size * sizeof *values);
    }
    field_grid_apply_mask(endpoint_grid->field_grid, values);
    return endpoint->coupling->budget != BUDGET_NONE
               ? budget_close(endpoint, result, slots, work != values ? work + size : NULL, values)
               : EKMAN_OK;
}

/* The Cartesian fields of a staggered sender add up. */
static ekman_status make_vector(struct endpoint *endpoint, int to, const double *slots,
                                double *const *values)
{
    const struct connection *connection = endpoint->connection;
    struct endpoint_grid *endpoint_grid = &endpoint->grids[to];
    double *sum;
    TRY(endpoint_work(endpoint, endpoint_grid, 0, &sum));
    TRY(apply_pair(endpoint, endpoint_grid, &connection->pairs[0][to], slots, sum));
    if (connection->infos[SENDER].grid_count > 1) {
        double *other;
        TRY(endpoint_work(endpoint, endpoint_grid, 1, &other));
        TRY(apply_pair(endpoint, endpoint_grid, &connection->pairs[1][to], slots, other));
        for (int64_t i = 0; i < 3 * (int64_t)endpoint_grid->field_grid->cells * endpoint->levels;
             i++) {
            sum[i] += other[i];
        }
    }
    const bool has_both = endpoint->grid_count == 1;
    return ekman_basis_from_cartesian(
        endpoint_grid->basis, EKMAN_DOUBLE, endpoint->levels, EKMAN_LEVELS_SLOWEST, (double)NAN,
        sum, to == 0 ? values[0] : NULL, to == 1 || has_both ? values[1] : NULL);
}

ekman_status couple_apply(struct endpoint *endpoint, int64_t result, const double *slots,
                          double *const *values)
{
    endpoint->connection->coupler->runtime->threads = endpoint->graph->runtime->threads;
    if (endpoint->coupling->components == 1) {
        return make_scalar(endpoint, result, slots, values[0]);
    }
    for (int to = 0; to < endpoint->grid_count; to++) {
        TRY(make_vector(endpoint, to, slots, values));
    }
    for (int i = 0; i < endpoint->coupling->components; i++) {
        field_grid_apply_mask(endpoint->receive_outputs[i].source->field_grid, values[i]);
    }
    return EKMAN_OK;
}

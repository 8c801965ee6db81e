/* Applying to what has arrived the plans' rows, then the division by the fraction, the filling,
 * the budget, and the rotation of a vector. */
#include "couple/apply.h"

#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/budget.h"

static void divide_by_fractions(const struct endpoint *endpoint, size_t cells, double *values)
{
    const size_t parts = (size_t)coupling_parts(endpoint->coupling);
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

/* Fills the gaps that missing values leave, from the receiver's own cells. The plans have filled
 * those that masks leave, so there are usually none. */
static ekman_status fill_gaps(const struct endpoint *endpoint, struct endpoint_grid *grid,
                              double *values)
{
    const int levels = coupling_parts(endpoint->coupling) * endpoint->levels;
    int64_t is_needed = has_gap(grid->field_grid->distribution, levels, values);
    TRY(collective_max(endpoint->graph->runtime, &is_needed, 1));
    if (!is_needed) {
        return EKMAN_OK;
    }
    if (grid->fill == NULL) {
        TRY(fill_create(grid->grid, grid->grid, endpoint->graph->memory, &grid->fill));
    }
    const struct strided_array field = transfer_view(values, levels, grid->field_grid->cells);
    return fill_run(grid->fill, &field, &field, (double)NAN);
}

static ekman_status apply_pair(const struct endpoint *endpoint, struct endpoint_grid *grid,
                               const struct grid_pair *pair, double *slots, double *values)
{
    const struct coupling *coupling = endpoint->coupling;
    const int32_t cells = grid->field_grid->cells;
    if (pair->transfers[APPLY_AT_TARGET].plan == NULL) {
        const struct strided_array all =
            transfer_view(values, coupling_width(coupling, endpoint->levels), cells);
        strided_fill(&all, 0, cells, (double)NAN);
    }
    for (enum apply_at kind = 0; kind < APPLY_KINDS; kind++) {
        transfer_apply(&pair->transfers[kind], slots, values);
    }
    transfer_apply(&pair->coverage, slots, endpoint->connection->coverage);
    if (coupling->fraction != NULL && !coupling_is_by_cell(coupling)) {
        divide_by_fractions(endpoint, (size_t)cells, values);
    }
    return coupling->remap.fills ? fill_gaps(endpoint, grid, values) : EKMAN_OK;
}

static ekman_status make_scalar(struct endpoint *endpoint, int64_t period, double *slots,
                                double *values)
{
    struct endpoint_grid *grid = &endpoint->grids[0];
    const size_t size = (size_t)grid->field_grid->cells * (size_t)endpoint->levels;
    double *work = values;
    if (endpoint->coupling->fraction != NULL) {
        TRY(endpoint_work(endpoint, grid, 0, &work));
    }
    TRY(apply_pair(endpoint, grid, &endpoint->connection->pairs[0][0], slots, work));
    if (work != values) {
        memcpy(values, work, size * sizeof *values);
    }
    field_grid_apply_mask(grid->field_grid, values);
    return endpoint->coupling->budget != BUDGET_NONE
               ? budget_close(endpoint, period, slots, work != values ? work + size : NULL, values)
               : EKMAN_OK;
}

/* The Cartesian fields of a staggered sender add up. */
static ekman_status make_vector(struct endpoint *endpoint, int to, double *slots,
                                double *const *values)
{
    const struct connection *connection = endpoint->connection;
    struct endpoint_grid *grid = &endpoint->grids[to];
    double *sum;
    TRY(endpoint_work(endpoint, grid, 0, &sum));
    TRY(apply_pair(endpoint, grid, &connection->pairs[0][to], slots, sum));
    if (connection->infos[SENDER].grid_count > 1) {
        double *other;
        TRY(endpoint_work(endpoint, grid, 1, &other));
        TRY(apply_pair(endpoint, grid, &connection->pairs[1][to], slots, other));
        for (int64_t i = 0; i < 3 * (int64_t)grid->field_grid->cells * endpoint->levels; i++) {
            sum[i] += other[i];
        }
    }
    const bool has_both = endpoint->grid_count == 1;
    return ekman_basis_from_cartesian(
        grid->basis, EKMAN_DOUBLE, endpoint->levels, EKMAN_LEVELS_SLOWEST, (double)NAN, sum,
        to == 0 ? values[0] : NULL, to == 1 || has_both ? values[1] : NULL);
}

ekman_status couple_apply(struct endpoint *endpoint, int64_t period, double *slots,
                          double *const *values)
{
    endpoint->connection->coupler->runtime->threads = endpoint->graph->runtime->threads;
    if (endpoint->coupling->components == 1) {
        return make_scalar(endpoint, period, slots, values[0]);
    }
    for (int to = 0; to < endpoint->grid_count; to++) {
        TRY(make_vector(endpoint, to, slots, values));
    }
    for (int i = 0; i < endpoint->coupling->components; i++) {
        field_grid_apply_mask(endpoint->outputs[i].source->field_grid, values[i]);
    }
    return EKMAN_OK;
}

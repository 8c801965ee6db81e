/* Making a receiver's fields from what has crossed: the plans' rows, then the division by the
 * fraction, the filling, the budget, and a vector's own directions. */
#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/budget.h"
#include "couple/connection.h"

static int parts_of(const struct port *port)
{
    return port->coupling->components > 1 ? 3 : 1;
}

static void divide_by_fractions(const struct port *port, size_t cells, double *values)
{
    const size_t parts = (size_t)parts_of(port);
    const size_t count = parts * (size_t)port->levels;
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
static ekman_status fill_gaps(const struct port *port, struct shore *shore, double *values)
{
    const int levels = parts_of(port) * port->levels;
    int64_t is_needed = has_gap(shore->space->distribution, levels, values);
    TRY(collective_max(port->graph->runtime, &is_needed, 1));
    if (!is_needed) {
        return EKMAN_OK;
    }
    TRY(shore->fill == NULL
            ? fill_create(shore->grid, shore->grid, port->graph->memory, &shore->fill)
            : EKMAN_OK);
    const struct field field =
        field_view(values, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, shore->space->cells);
    return fill_run(shore->fill, &field, &field, (double)NAN);
}

static ekman_status land_leg(const struct port *port, struct shore *shore, const struct leg *leg,
                             const double *slots, double *values)
{
    const struct coupling *coupling = port->coupling;
    const struct part *parts = port->connection->courier.parts.items;
    const int32_t cells = shore->space->cells;
    if (leg->exchanges[LANE_ROWS] == NULL) {
        const struct field all = field_view(
            values, EKMAN_DOUBLE, port_width(coupling, port->levels), EKMAN_LEVELS_SLOWEST, cells);
        field_fill(&all, 0, cells, (double)NAN);
    }
    for (enum lane lane = 0; lane < LANES; lane++) {
        if (leg->exchanges[lane] != NULL) {
            exchange_land(leg->exchanges[lane], slots + parts[leg->parts[lane]].offset, values);
        }
    }
    if (leg->finished_coverage != NULL) {
        exchange_land(leg->exchanges[LANE_FINISHED], slots + parts[leg->coverage_part].offset,
                      port->connection->coverage);
    }
    if (coupling->fraction != NULL && !coupling->by_cell) {
        divide_by_fractions(port, (size_t)cells, values);
    }
    return coupling->fills ? fill_gaps(port, shore, values) : EKMAN_OK;
}

static ekman_status make_scalar(struct port *port, int64_t result, const double *slots,
                                double *values)
{
    struct shore *shore = &port->shores[0];
    const size_t size = (size_t)shore->space->cells * (size_t)port->levels;
    double *work = values;
    TRY(port->coupling->fraction != NULL ? port_work(port, shore, 0, &work) : EKMAN_OK);
    TRY(land_leg(port, shore, &port->connection->legs[0][0], slots, work));
    if (work != values) {
        memcpy(values, work, size * sizeof *values);
    }
    space_apply_mask(shore->space, values);
    return port->coupling->budget != BUDGET_NONE
               ? budget_close(port, result, slots, work != values ? work + size : NULL, values)
               : EKMAN_OK;
}

/* The Cartesian fields of a staggered sender add up. */
static ekman_status make_vector(struct port *port, int to, const double *slots,
                                double *const *values)
{
    const struct connection *connection = port->connection;
    struct shore *shore = &port->shores[to];
    double *sum;
    TRY(port_work(port, shore, 0, &sum));
    TRY(land_leg(port, shore, &connection->legs[0][to], slots, sum));
    if (connection->parties[SENDER].shore_count > 1) {
        double *other;
        TRY(port_work(port, shore, 1, &other));
        TRY(land_leg(port, shore, &connection->legs[1][to], slots, other));
        for (int64_t i = 0; i < 3 * (int64_t)shore->space->cells * port->levels; i++) {
            sum[i] += other[i];
        }
    }
    const bool has_both = port->shore_count == 1;
    return ekman_basis_from_cartesian(
        shore->basis, EKMAN_DOUBLE, port->levels, EKMAN_LEVELS_SLOWEST, (double)NAN, sum,
        to == 0 ? values[0] : NULL, to == 1 || has_both ? values[1] : NULL);
}

ekman_status landing_make(struct port *port, int64_t result, const double *slots,
                          double *const *values)
{
    port->connection->coupler->runtime->threads = port->graph->runtime->threads;
    if (port->coupling->components == 1) {
        return make_scalar(port, result, slots, values[0]);
    }
    for (int to = 0; to < port->shore_count; to++) {
        TRY(make_vector(port, to, slots, values));
    }
    for (int i = 0; i < port->coupling->components; i++) {
        space_apply_mask(port->spouts[i].source->space, values[i]);
    }
    return EKMAN_OK;
}

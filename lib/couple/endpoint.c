/* One end of a coupling: its fields, grids, areas and coverage. */
#include <inttypes.h>
#include <math.h>

#include "comm/collective.h"
#include "couple/budget.h"
#include "couple/connection.h"
#include "flow/element/domain.h"
#include "flow/graph/build.h"

/* Without a model, `*field` is null for one that only a model can define. */
ekman_status port_find_field(const struct port *port, const char *id, struct config_node **field)
{
    return recipe_look_up(port->graph, "field", id, port->coupling->node->place, field);
}

ekman_status port_work(const struct port *port, struct shore *shore, int which, double **work)
{
    const int64_t size = (int64_t)shore->space->cells * port_width(port->coupling, port->levels);
    TRY(shore->work[which] == NULL ? ALLOCATE(port->graph->memory, shore->work[which], size)
                                   : EKMAN_OK);
    *work = shore->work[which];
    return EKMAN_OK;
}

static enum supply foresee_coverage(void *subject, int64_t step)
{
    const struct port *port = subject;
    return step <= port->ports->first_step + 1 ? SUPPLY_NEW : SUPPLY_SAME;
}

static ekman_status fetch_coverage(void *subject, int64_t step, double *values)
{
    const struct port *port = subject;
    const struct shore *shore = &port->shores[0];
    (void)step;
    TRY(ports_require_connection(port->ports));
    for (int32_t cell = 0; cell < shore->space->cells; cell++) {
        const uint8_t flags = distribution_flags(shore->space->distribution, cell);
        values[cell] = flags & EKMAN_CELL_MASKED ? (double)NAN : shore->shares[cell];
    }
    return EKMAN_OK;
}

ekman_status port_supply_coverage(struct port *port)
{
    /* It always has a value, so there is never anything to explain. */
    static const struct supplier_calls CALLS = {.foresee = foresee_coverage,
                                                .fetch = fetch_coverage};
    const char *id = port->coupling->ends[port->side].coverage;
    struct config_node *field = NULL;
    TRY(id != NULL ? port_find_field(port, id, &field) : EKMAN_OK);
    return field != NULL ? recipe_supply(port->graph, field, &CALLS, port, &port->coverage)
                         : EKMAN_OK;
}

/* The last that the model gave for a domain, or for one that it refers to; or null. */
static const struct own_areas *find_areas(const struct ports *ports, const struct element *domain)
{
    const struct config_node *node = domain->source == NULL ? domain->definition : NULL;
    for (; node != NULL; node = config_referent(node)) {
        for (size_t i = ports->areas.count; i-- > 0;) {
            if (ports->areas.items[i].domain == node) {
                return &ports->areas.items[i];
            }
        }
    }
    return NULL;
}

static ekman_status measure_scale(const struct port *port, struct shore *shore)
{
    const bool has_corners = grid_corner_count(shore->grid) > 0;
    struct sum sums[2] = {0};
    for (int32_t cell = 0; has_corners && cell < shore->space->cells; cell++) {
        if (grid_is_source(shore->grid, cell)) {
            sum_add(&sums[0], shore->areas[cell]);
            sum_add(&sums[1], BUDGET_RADIUS * BUDGET_RADIUS * grid_area(shore->grid, cell));
        }
    }
    TRY(collective_sum(port->graph->runtime, sums, COUNT_OF(sums)));
    shore->area_scale =
        sum_value(sums[1]) > 0 ? sum_value(sums[0]) / sum_value(sums[1]) : (double)NAN;
    return EKMAN_OK;
}

static ekman_status bind_areas(const struct port *port, struct shore *shore)
{
    const struct own_areas *own = find_areas(port->ports, shore->space->spread);
    struct fault *fault = &port->graph->runtime->fault;
    const int32_t count = shore->space->cells;
    if (own != NULL && own->count != count) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "domain '%s' was given %" PRId64 " areas on rank %d, which has %d of its cells",
                    own->domain->id, own->count, port->graph->runtime->rank, count);
    }
    if (own == NULL && grid_corner_count(shore->grid) == 0) {
        return COUPLING_FAIL(fault, port->coupling,
                             "its budget needs areas, and %s has neither those nor corners",
                             shore->space->label);
    }

    TRY(ALLOCATE_ZEROED(port->graph->memory, shore->areas, count));
    for (int32_t cell = 0; cell < count; cell++) {
        if (!grid_is_source(shore->grid, cell)) {
            continue;
        }
        shore->areas[cell] = own != NULL
                                 ? own->areas[cell]
                                 : BUDGET_RADIUS * BUDGET_RADIUS * grid_area(shore->grid, cell);
        if (own != NULL && !(isfinite(own->areas[cell]) && own->areas[cell] >= 0)) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                        "domain '%s' was given an area of %g for its cell %" PRId64,
                        own->domain->id, own->areas[cell],
                        distribution_index(shore->space->distribution, cell));
        }
    }
    return measure_scale(port, shore);
}

static ekman_status bind_shore(const struct port *port, struct shore *shore)
{
    struct graph *graph = port->graph;
    const struct coupling *coupling = port->coupling;
    const struct element *spread = shore->space->spread;
    if (coupling->method == NULL || spread == NULL || spread->kind != ELEMENT_DOMAIN) {
        const char *need = coupling_need_of_cells(coupling);
        return need == NULL ? EKMAN_OK
                            : COUPLING_FAIL(&graph->runtime->fault, coupling,
                                            "%s needs a domain, and '%s' has none", need,
                                            coupling->ends[port->side].name);
    }
    TRY(atlas_grid(graph->atlas, spread, &shore->grid));
    if (coupling->components > 1) {
        TRY(coupling_blame(&graph->runtime->fault, coupling,
                           basis_create(shore->grid, coupling->ends[port->side].directions,
                                        graph->memory, &shore->basis)));
    }
    return coupling->budget != BUDGET_NONE ? bind_areas(port, shore) : EKMAN_OK;
}

ekman_status port_bind(struct port *port)
{
    const struct coupling *coupling = port->coupling;
    struct fault *fault = &port->graph->runtime->fault;
    for (int i = 0; i < coupling->components; i++) {
        const struct space *space =
            port->side == SENDER ? sender_space(port, i) : port->spouts[i].source->space;
        if (i > 0 && space->levels != port->levels) {
            return COUPLING_FAIL(fault, coupling, "the components of '%s' have %d and %d levels",
                                 coupling->ends[port->side].name, port->levels, space->levels);
        }
        port->levels = space->levels;
        if (i == 0 || space->spread != port->shores[0].space->spread) {
            port->shores[port->shore_count].space = space;
            TRY(bind_shore(port, &port->shores[port->shore_count++]));
        }
    }

    const struct space *covered = port->coverage != NULL ? port->coverage->space : NULL;
    if (covered != NULL &&
        (covered->spread != port->shores[0].space->spread || covered->levels != 1)) {
        return COUPLING_FAIL(fault, coupling,
                             "its coverage, field '%s', must be on the domain of '%s' and have no "
                             "levels, but it is on %s",
                             coupling->ends[port->side].coverage, coupling->ends[port->side].name,
                             covered->label);
    }
    return EKMAN_OK;
}

ekman_status ports_require_connection(const struct ports *ports)
{
    const struct port *port = ports->list.count > 0 ? ports->list.items[0] : NULL;
    if (port != NULL && port->connection == NULL) {
        return FAIL(&ports->graph->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "context '%s' has the coupling of '%s' to '%s', so ekman_world_connect must "
                    "succeed after it starts, and before it receives or steps",
                    ports->graph->context->id, port->coupling->ends[SENDER].name,
                    port->coupling->ends[RECEIVER].name);
    }
    return EKMAN_OK;
}

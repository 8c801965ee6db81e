/* One end of a coupling: its fields, grids, areas and coverage. */
#include <inttypes.h>
#include <math.h>

#include "comm/collective.h"
#include "couple/budget.h"
#include "couple/connection.h"
#include "flow/element/domain.h"
#include "flow/graph/build.h"

/* Without a model, `*field` is null for one that only a model can define. */
ekman_status endpoint_find_field(const struct endpoint *endpoint, const char *id,
                                 struct config_node **field)
{
    return graph_build_look_up(endpoint->graph, "field", id, endpoint->coupling->node->place,
                               field);
}

ekman_status endpoint_work(const struct endpoint *endpoint, struct endpoint_grid *endpoint_grid,
                           int which, double **work)
{
    const int64_t size = (int64_t)endpoint_grid->field_grid->cells *
                         endpoint_width(endpoint->coupling, endpoint->levels);
    if (endpoint_grid->work[which] == NULL) {
        TRY(ALLOCATE(endpoint->graph->memory, endpoint_grid->work[which], size));
    }
    *work = endpoint_grid->work[which];
    return EKMAN_OK;
}

static enum availability availability_coverage(void *subject, int64_t step)
{
    const struct endpoint *endpoint = subject;
    return step <= endpoint->endpoints->first_step + 1 ? AVAILABILITY_NEW : AVAILABILITY_SAME;
}

static ekman_status fetch_coverage(void *subject, int64_t step, double *values)
{
    const struct endpoint *endpoint = subject;
    const struct endpoint_grid *endpoint_grid = &endpoint->grids[0];
    (void)step;
    TRY(endpoints_require_connection(endpoint->endpoints));
    for (int32_t cell = 0; cell < endpoint_grid->field_grid->cells; cell++) {
        const uint8_t flags = distribution_flags(endpoint_grid->field_grid->distribution, cell);
        values[cell] =
            flags & EKMAN_CELL_MASKED ? (double)NAN : endpoint_grid->covered_fractions[cell];
    }
    return EKMAN_OK;
}

ekman_status endpoint_provide_coverage(struct endpoint *endpoint)
{
    /* It always has a value, so there is never anything to explain. */
    static const struct provider_calls CALLS = {.availability = availability_coverage,
                                                .fetch = fetch_coverage};
    const char *id = endpoint->coupling->ends[endpoint->side].coverage;
    struct config_node *field = NULL;
    if (id != NULL) {
        TRY(endpoint_find_field(endpoint, id, &field));
    }
    return field != NULL
               ? graph_build_provided(endpoint->graph, field, &CALLS, endpoint, &endpoint->coverage)
               : EKMAN_OK;
}

/* The last that the model gave for a domain, or for one that it refers to; or null. */
static const struct own_areas *find_areas(const struct endpoints *endpoints,
                                          const struct element *domain)
{
    const struct config_node *node = domain->source == NULL ? domain->definition : NULL;
    for (; node != NULL; node = config_referent(node)) {
        for (size_t i = endpoints->areas.count; i-- > 0;) {
            if (endpoints->areas.items[i].domain == node) {
                return &endpoints->areas.items[i];
            }
        }
    }
    return NULL;
}

static ekman_status measure_scale(const struct endpoint *endpoint,
                                  struct endpoint_grid *endpoint_grid)
{
    const bool has_corners = grid_corner_count(endpoint_grid->grid) > 0;
    struct exact_sum sums[2] = {0};
    for (int32_t cell = 0; has_corners && cell < endpoint_grid->field_grid->cells; cell++) {
        if (grid_is_source(endpoint_grid->grid, cell)) {
            exact_sum_add(&sums[0], endpoint_grid->areas[cell]);
            exact_sum_add(&sums[1],
                          BUDGET_RADIUS * BUDGET_RADIUS * grid_area(endpoint_grid->grid, cell));
        }
    }
    TRY(collective_sum(endpoint->graph->runtime, sums, COUNT_OF(sums)));
    endpoint_grid->area_scale = exact_sum_value(sums[1]) > 0
                                    ? exact_sum_value(sums[0]) / exact_sum_value(sums[1])
                                    : (double)NAN;
    return EKMAN_OK;
}

static ekman_status set_up_areas(const struct endpoint *endpoint,
                                 struct endpoint_grid *endpoint_grid)
{
    const struct own_areas *own =
        find_areas(endpoint->endpoints, endpoint_grid->field_grid->distributed);
    struct fault *fault = &endpoint->graph->runtime->fault;
    const int32_t count = endpoint_grid->field_grid->cells;
    if (own != NULL && own->count != count) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "domain '%s' was given %" PRId64 " areas on rank %d, which has %d of its cells",
                    own->domain->id, own->count, endpoint->graph->runtime->rank, count);
    }
    if (own == NULL && grid_corner_count(endpoint_grid->grid) == 0) {
        return COUPLING_FAIL(fault, endpoint->coupling,
                             "its budget needs areas, and %s has neither those nor corners",
                             endpoint_grid->field_grid->label);
    }

    TRY(ALLOCATE_ZEROED(endpoint->graph->memory, endpoint_grid->areas, count));
    for (int32_t cell = 0; cell < count; cell++) {
        if (!grid_is_source(endpoint_grid->grid, cell)) {
            continue;
        }
        endpoint_grid->areas[cell] =
            own != NULL ? own->areas[cell]
                        : BUDGET_RADIUS * BUDGET_RADIUS * grid_area(endpoint_grid->grid, cell);
        if (own != NULL && !(isfinite(own->areas[cell]) && own->areas[cell] >= 0)) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                        "domain '%s' was given an area of %g for its cell %" PRId64,
                        own->domain->id, own->areas[cell],
                        distribution_index(endpoint_grid->field_grid->distribution, cell));
        }
    }
    return measure_scale(endpoint, endpoint_grid);
}

static ekman_status set_up_endpoint_grid(const struct endpoint *endpoint,
                                         struct endpoint_grid *endpoint_grid)
{
    struct graph *graph = endpoint->graph;
    const struct coupling *coupling = endpoint->coupling;
    const struct element *distributed = endpoint_grid->field_grid->distributed;
    if (coupling->method == NULL || distributed == NULL || distributed->kind != ELEMENT_DOMAIN) {
        const char *need = coupling_need_of_cells(coupling);
        return need == NULL ? EKMAN_OK
                            : COUPLING_FAIL(&graph->runtime->fault, coupling,
                                            "%s needs a domain, and '%s' has none", need,
                                            coupling->ends[endpoint->side].name);
    }
    TRY(domain_grid(graph->registry, distributed, &endpoint_grid->grid));
    if (coupling->components > 1) {
        TRY(coupling_add_context(&graph->runtime->fault, coupling,
                                 basis_create(endpoint_grid->grid,
                                              coupling->ends[endpoint->side].directions,
                                              graph->memory, &endpoint_grid->basis)));
    }
    return coupling->budget != BUDGET_NONE ? set_up_areas(endpoint, endpoint_grid) : EKMAN_OK;
}

ekman_status endpoint_setup(struct endpoint *endpoint)
{
    const struct coupling *coupling = endpoint->coupling;
    struct fault *fault = &endpoint->graph->runtime->fault;
    for (int i = 0; i < coupling->components; i++) {
        const struct field_grid *field_grid = endpoint->side == SENDER
                                                  ? sender_field_grid(endpoint, i)
                                                  : endpoint->receive_outputs[i].source->field_grid;
        if (i > 0 && field_grid->levels != endpoint->levels) {
            return COUPLING_FAIL(fault, coupling, "the components of '%s' have %d and %d levels",
                                 coupling->ends[endpoint->side].name, endpoint->levels,
                                 field_grid->levels);
        }
        endpoint->levels = field_grid->levels;
        if (i == 0 || field_grid->distributed != endpoint->grids[0].field_grid->distributed) {
            endpoint->grids[endpoint->grid_count].field_grid = field_grid;
            TRY(set_up_endpoint_grid(endpoint, &endpoint->grids[endpoint->grid_count++]));
        }
    }

    const struct field_grid *covered =
        endpoint->coverage != NULL ? endpoint->coverage->field_grid : NULL;
    if (covered != NULL && (covered->distributed != endpoint->grids[0].field_grid->distributed ||
                            covered->levels != 1)) {
        return COUPLING_FAIL(fault, coupling,
                             "its coverage, field '%s', must be on the domain of '%s' and have no "
                             "levels, but it is on %s",
                             coupling->ends[endpoint->side].coverage,
                             coupling->ends[endpoint->side].name, covered->label);
    }
    return EKMAN_OK;
}

ekman_status endpoints_require_connection(const struct endpoints *endpoints)
{
    const struct endpoint *endpoint = endpoints->list.count > 0 ? endpoints->list.items[0] : NULL;
    if (endpoint != NULL && endpoint->connection == NULL) {
        return FAIL(&endpoints->graph->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "context '%s' has the coupling of '%s' to '%s', so ekman_world_connect must "
                    "succeed after it starts, and before it receives or steps",
                    endpoints->graph->context->id, endpoint->coupling->ends[SENDER].name,
                    endpoint->coupling->ends[RECEIVER].name);
    }
    return EKMAN_OK;
}

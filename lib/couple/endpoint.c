/* Setting up one end of a coupling: its fields, grids, areas and coverage. */
#include "couple/endpoint.h"

#include <inttypes.h>
#include <math.h>

#include "comm/collective.h"
#include "flow/element/domain.h"
#include "flow/graph/build.h"

/* The radius, in metres, of the sphere on which cells have their areas. */
static const double RADIUS = 6371000;

ekman_status endpoint_find_field(const struct endpoint *endpoint, const char *id,
                                 struct config_node **field)
{
    return graph_build_look_up(endpoint->graph, "field", id, endpoint->coupling->place, field);
}

ekman_status endpoint_work(const struct endpoint *endpoint, struct endpoint_grid *grid, int which,
                           double **work)
{
    const int64_t size =
        (int64_t)grid->field_grid->cells * coupling_width(endpoint->coupling, endpoint->levels);
    if (grid->work[which] == NULL) {
        TRY(ALLOCATE(endpoint->graph->memory, grid->work[which], size));
    }
    *work = grid->work[which];
    return EKMAN_OK;
}

static enum availability coverage_availability(void *subject, int64_t step)
{
    const struct endpoint *endpoint = subject;
    return step <= endpoint->endpoints->first_step + 1 ? AVAILABILITY_NEW : AVAILABILITY_SAME;
}

static ekman_status fetch_coverage(void *subject, int64_t step, double *values)
{
    const struct endpoint *endpoint = subject;
    const struct endpoint_grid *grid = &endpoint->grids[0];
    (void)step;
    TRY(endpoint_require_connections(endpoint->endpoints));
    for (int32_t cell = 0; cell < grid->field_grid->cells; cell++) {
        const uint8_t flags = distribution_flags(grid->field_grid->distribution, cell);
        values[cell] = flags & EKMAN_CELL_MASKED ? (double)NAN : grid->covered_fractions[cell];
    }
    return EKMAN_OK;
}

ekman_status endpoint_provide_coverage(struct endpoint *endpoint)
{
    /* The coverage always has a value, so it needs no call that explains a missing one. */
    static const struct provider_calls CALLS = {.availability = coverage_availability,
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

/* The areas that the model last gave for a domain, or for one that it refers to; or null. */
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

static double earth_area(const struct endpoint_grid *grid, int32_t cell)
{
    return RADIUS * RADIUS * grid_area(grid->grid, cell);
}

static ekman_status measure_scale(const struct endpoint *endpoint, struct endpoint_grid *grid)
{
    const bool has_corners = grid_corner_count(grid->grid) > 0;
    struct exact_sum sums[2] = {0};
    for (int32_t cell = 0; has_corners && cell < grid->field_grid->cells; cell++) {
        if (grid_is_source(grid->grid, cell)) {
            exact_sum_add(&sums[0], grid->areas[cell]);
            exact_sum_add(&sums[1], earth_area(grid, cell));
        }
    }
    TRY(collective_sum(endpoint->graph->runtime, sums, COUNT_OF(sums)));
    const double on_earth = exact_sum_value(sums[1]);
    grid->area_scale = on_earth > 0 ? exact_sum_value(sums[0]) / on_earth : (double)NAN;
    return EKMAN_OK;
}

static ekman_status set_up_areas(const struct endpoint *endpoint, struct endpoint_grid *grid)
{
    const struct own_areas *own = find_areas(endpoint->endpoints, grid->field_grid->distributed);
    const int32_t count = grid->field_grid->cells;
    if (own != NULL && own->count != count) {
        return FAIL(endpoint->fault, EKMAN_ERROR_ARGUMENT,
                    "domain '%s' was given %" PRId64 " areas on rank %d, which has %d of its cells",
                    own->domain->id, own->count, endpoint->graph->runtime->rank, count);
    }
    if (own == NULL && grid_corner_count(grid->grid) == 0) {
        return COUPLING_FAIL(endpoint->fault, endpoint->coupling,
                             "its budget needs areas, and %s has neither those nor corners",
                             grid->field_grid->label);
    }

    TRY(ALLOCATE_ZEROED(endpoint->graph->memory, grid->areas, count));
    for (int32_t cell = 0; cell < count; cell++) {
        if (!grid_is_source(grid->grid, cell)) {
            continue;
        }
        grid->areas[cell] = own != NULL ? own->areas[cell] : earth_area(grid, cell);
        if (own != NULL && !(isfinite(own->areas[cell]) && own->areas[cell] >= 0)) {
            return FAIL(endpoint->fault, EKMAN_ERROR_ARGUMENT,
                        "domain '%s' was given an area of %g for its cell %" PRId64,
                        own->domain->id, own->areas[cell],
                        distribution_index(grid->field_grid->distribution, cell));
        }
    }
    return measure_scale(endpoint, grid);
}

static ekman_status set_up_grid(const struct endpoint *endpoint, struct endpoint_grid *grid)
{
    struct graph *graph = endpoint->graph;
    const struct coupling *coupling = endpoint->coupling;
    const struct element *distributed = grid->field_grid->distributed;
    if (coupling->remap.weights.method == NULL || distributed == NULL ||
        distributed->kind != ELEMENT_DOMAIN) {
        const char *option = coupling_remap_only_option(coupling);
        return option == NULL ? EKMAN_OK
                              : COUPLING_FAIL(endpoint->fault, coupling,
                                              "%s needs a domain, and '%s' has none", option,
                                              coupling->ends[endpoint->side].name);
    }
    TRY(domain_grid(graph->registry, distributed, &grid->grid));
    if (coupling->components > 1) {
        TRY(coupling_add_context(endpoint->fault, coupling,
                                 basis_create(grid->grid, coupling->ends[endpoint->side].directions,
                                              graph->memory, &grid->basis)));
    }
    return coupling->budget != BUDGET_NONE ? set_up_areas(endpoint, grid) : EKMAN_OK;
}

ekman_status endpoint_setup(struct endpoint *endpoint)
{
    const struct coupling *coupling = endpoint->coupling;
    for (int i = 0; i < coupling->components; i++) {
        const struct node *node =
            endpoint->side == SENDER ? endpoint->inputs[i].node : endpoint->outputs[i].source;
        const struct field_grid *field_grid = node->field_grid;
        if (i > 0 && field_grid->levels != endpoint->levels) {
            return COUPLING_FAIL(
                endpoint->fault, coupling, "the components of '%s' have %d and %d levels",
                coupling->ends[endpoint->side].name, endpoint->levels, field_grid->levels);
        }
        endpoint->levels = field_grid->levels;
        if (i == 0 || field_grid->distributed != endpoint->grids[0].field_grid->distributed) {
            endpoint->grids[endpoint->grid_count].field_grid = field_grid;
            TRY(set_up_grid(endpoint, &endpoint->grids[endpoint->grid_count++]));
        }
    }

    const struct field_grid *covered =
        endpoint->coverage != NULL ? endpoint->coverage->field_grid : NULL;
    if (covered != NULL && (covered->distributed != endpoint->grids[0].field_grid->distributed ||
                            covered->levels != 1)) {
        return COUPLING_FAIL(endpoint->fault, coupling,
                             "its coverage, field '%s', must be on the domain of '%s' and have no "
                             "levels, but it is on %s",
                             coupling->ends[endpoint->side].coverage,
                             coupling->ends[endpoint->side].name, covered->label);
    }
    return EKMAN_OK;
}

ekman_status endpoint_require_connections(const struct endpoints *endpoints)
{
    const struct endpoint *endpoint = endpoints->list.count > 0 ? endpoints->list.items[0] : NULL;
    if (endpoint != NULL && endpoint->connection == NULL) {
        return FAIL(endpoint->fault, EKMAN_ERROR_ARGUMENT,
                    "context '%s' has %s, so ekman_world_connect must succeed after it starts, "
                    "and before it receives or steps",
                    endpoints->graph->context->id, endpoint->coupling->label);
    }
    return EKMAN_OK;
}

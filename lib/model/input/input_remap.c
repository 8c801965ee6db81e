/* Planning the way from a file's blocks to a domain's cells, and taking it. */
#include "model/input/input_remap.h"

#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/element/registry.h"
#include "flow/element/domain.h"
#include "grid/cells/fingerprint.h"
#include "model/input/remap_choose.h"

static ekman_status build_by_index(struct gangway *gangway)
{
    const ekman_distribution *cells = gangway->cells;
    const struct run block = distribution_block(gangway->blocks);
    const struct run own = distribution_block(cells);
    int64_t differs = cells->flags != NULL || cells->order.count > 1 || own.count != block.count ||
                      (own.count > 0 && own.first != block.first) || gangway->remap != NULL;
    TRY(collective_max(cells->runtime, &differs, 1));
    return differs ? plan_create_by_index(gangway->blocks, cells, gangway->memory, &gangway->plan)
                   : EKMAN_OK;
}

static ekman_status build(struct gangway *gangway, const ekman_grid *grid)
{
    struct graph *graph = gangway->graph;
    const struct element *domain = space_domain(gangway->space);
    ekman_distribution *blocks;
    if (grid == NULL) {
        const int64_t size = gangway->cells->global_size;
        struct run block;
        TRY(distribution_share(graph->runtime, size, domain != NULL ? domain->domain.ni : 0,
                               &block));
        TRY(distribution_create_block(graph->runtime, gangway->memory, size, block.first,
                                      block.count, NULL, &blocks));
        gangway->blocks = blocks;
        return build_by_index(gangway);
    }

    const ekman_grid *target;
    const struct remap_settings settings = {.least_coverage = -1, .fills = gangway->fills};
    TRY(atlas_grid(graph->atlas, domain, &target));
    TRY(remap_create(grid, target, settings, &gangway->remap));
    arena_adopt(gangway->memory, gangway->remap->memory);
    TRY(distribution_without_mask(grid->distribution, gangway->memory, &blocks));
    gangway->blocks = blocks;
    if (gangway->method == NULL) {
        return build_by_index(gangway);
    }

    struct arena *scratch;
    ekman_weights *weights;
    TRY(arena_create(graph->runtime->scratch, &scratch));
    TRY(method_compute(gangway->method, grid, target, scratch, &weights));
    TRY(remap_plan(gangway->remap, weights, target));
    gangway->plan = gangway->remap->plan;
    arena_destroy(scratch);
    return EKMAN_OK;
}

static bool serves(const struct gangway *known, const struct gangway *wanted,
                   const struct file_grid *moving)
{
    return known->cells == wanted->cells && known->domain == wanted->domain &&
           known->method == wanted->method && known->fills == wanted->fills &&
           known->grid_fingerprint == wanted->grid_fingerprint &&
           (known->moving != NULL ? known->moving->dataset : NULL) ==
               (moving != NULL ? moving->dataset : NULL);
}

ekman_status gangway_find(struct input_survey *survey, const struct gangway_request *request,
                          gangway_list *gangways, struct gangway **gangway)
{
    struct graph *graph = survey->graph;
    const struct fitting *fitting = request->fitting;
    const char *path = fitting->variable->dataset->path;
    struct way way = {0};
    TRY(way_choose(survey, request, &way));
    struct gangway wanted = {.graph = graph,
                             .space = request->space,
                             .cells = request->space->distribution,
                             .domain = way.grid != NULL ? space_domain(request->space) : NULL,
                             .method = way.method,
                             .fills = request->input->fills && way.grid != NULL};
    TRY(way.grid != NULL ? fingerprint_grid(way.grid, &wanted.grid_fingerprint) : EKMAN_OK);
    for (size_t i = 0; i < gangways->count; i++) {
        *gangway = gangways->items[i];
        if (serves(*gangway, &wanted, way.moves ? fitting->grid : NULL)) {
            return EKMAN_OK;
        }
    }

    if (way.moves) {
        wanted.crs = fitting->crs;
        TRY(DUPLICATE(graph->memory, wanted.moving, fitting->grid, 1));
        TRY(shelf_take(survey->shelf, path, survey->lasting, &(const struct dataset *){0}));
    }
    TRY(arena_create(graph->memory, &wanted.memory));
    TRY(way.grid != NULL ? arena_keep(wanted.memory, way.grid->memory) : EKMAN_OK);
    TRY(DUPLICATE(graph->memory, *gangway, &wanted, 1));
    TRY(fault_about(&graph->runtime->fault, build(*gangway, way.grid), path));
    return LIST_ADD(graph->memory, *gangways, *gangway);
}

ekman_status gangway_reach(struct gangway *gangway, int64_t record)
{
    struct file_grid *moving = gangway->moving;
    if (moving == NULL || moving->record == record) {
        return EKMAN_OK;
    }
    ekman_grid *grid;
    arena_destroy(gangway->memory);
    memset(&gangway->exchanges, 0, sizeof gangway->exchanges);
    moving->record = record;
    TRY(arena_create(gangway->graph->memory, &gangway->memory));
    TRY(file_grid_read(moving, gangway->crs, gangway->memory, &grid));
    return fault_about(&grid->runtime->fault, build(gangway, grid), moving->dataset->path);
}

ekman_status gangway_basis(const struct gangway *gangway, ekman_directions directions,
                           const ekman_basis **basis)
{
    struct remap *remap = gangway->remap;
    TRY(remap->bases[directions] == NULL
            ? basis_create(remap->source, directions, remap->memory, &remap->bases[directions])
            : EKMAN_OK);
    *basis = remap->bases[directions];
    return EKMAN_OK;
}

static ekman_status find_exchange(struct gangway *gangway, int levels, ekman_exchange **exchange)
{
    for (size_t i = 0; i < gangway->exchanges.count; i++) {
        *exchange = gangway->exchanges.items[i];
        if ((*exchange)->task.target.levels == levels) {
            return EKMAN_OK;
        }
    }
    TRY(exchange_create(gangway->plan, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, gangway->memory,
                        exchange));
    return LIST_ADD(gangway->memory, gangway->exchanges, *exchange);
}

ekman_status gangway_cross(struct gangway *gangway, int levels, double *read, double *values)
{
    const struct field source =
        field_view(read, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, gangway->blocks->count);
    const struct field target =
        field_view(values, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, gangway->cells->count);
    ekman_exchange *exchange;
    TRY(find_exchange(gangway, levels, &exchange));
    TRY(gangway->remap != NULL ? remap_merge_twins(gangway->remap, &source) : EKMAN_OK);
    TRY(runtime_agree(gangway->cells->runtime));
    TRY(ekman_exchange_run(exchange, read, values));
    return gangway->fills ? fill_run(gangway->remap->fill, &source, &target, (double)NAN)
                          : EKMAN_OK;
}

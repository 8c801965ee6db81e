/* Planning the way from a file's blocks to a domain's cells, and taking it. */
#include "model/input/input_remap.h"

#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/element/domain.h"
#include "flow/element/registry.h"
#include "grid/cells/fingerprint.h"
#include "model/input/remap_choose.h"

static ekman_status build_by_index(struct input_remap *input_remap)
{
    const ekman_distribution *cells = input_remap->cells;
    const struct run block = distribution_block(input_remap->blocks);
    const struct run own = distribution_block(cells);
    int64_t differs = cells->flags != NULL || cells->order.count > 1 || own.count != block.count ||
                      (own.count > 0 && own.first != block.first) || input_remap->remap != NULL;
    TRY(collective_max(cells->runtime, &differs, 1));
    return differs ? plan_create_by_index(input_remap->blocks, cells, input_remap->memory,
                                          &input_remap->plan)
                   : EKMAN_OK;
}

static ekman_status build(struct input_remap *input_remap, const ekman_grid *grid)
{
    struct graph *graph = input_remap->graph;
    const struct element *domain = field_grid_domain(input_remap->field_grid);
    ekman_distribution *blocks;
    if (grid == NULL) {
        const int64_t size = input_remap->cells->global_size;
        struct run block;
        TRY(distribution_even_block(graph->runtime, size, domain != NULL ? domain->domain.ni : 0,
                                    &block));
        TRY(distribution_create_block(graph->runtime, input_remap->memory, size, block.first,
                                      block.count, NULL, &blocks));
        input_remap->blocks = blocks;
        return build_by_index(input_remap);
    }

    const ekman_grid *target;
    const struct remap_settings settings = {.min_coverage = -1, .fills = input_remap->fills};
    TRY(domain_grid(graph->registry, domain, &target));
    TRY(remap_create(grid, target, settings, &input_remap->remap));
    arena_adopt(input_remap->memory, input_remap->remap->memory);
    TRY(distribution_without_mask(grid->distribution, input_remap->memory, &blocks));
    input_remap->blocks = blocks;
    if (input_remap->method == NULL) {
        return build_by_index(input_remap);
    }

    struct arena *scratch;
    ekman_weights *weights;
    TRY(arena_create(graph->runtime->scratch, &scratch));
    TRY(method_compute(input_remap->method, grid, target, scratch, &weights));
    TRY(remap_plan(input_remap->remap, weights, target));
    input_remap->plan = input_remap->remap->plan;
    arena_destroy(scratch);
    return EKMAN_OK;
}

static bool serves(const struct input_remap *known, const struct input_remap *wanted,
                   const struct file_grid *moving)
{
    return known->cells == wanted->cells && known->domain == wanted->domain &&
           known->method == wanted->method && known->fills == wanted->fills &&
           known->grid_fingerprint == wanted->grid_fingerprint &&
           (known->moving != NULL ? known->moving->dataset : NULL) ==
               (moving != NULL ? moving->dataset : NULL);
}

ekman_status input_remap_find(struct metadata_cache *metadata,
                              const struct input_remap_request *request,
                              input_remap_list *input_remaps, struct input_remap **input_remap)
{
    struct graph *graph = metadata->graph;
    const struct dimension_match *match = request->match;
    const char *path = match->variable->dataset->path;
    struct remap_choice choice = {0};
    TRY(remap_choose(metadata, request, &choice));
    struct input_remap wanted = {
        .graph = graph,
        .field_grid = request->field_grid,
        .cells = request->field_grid->distribution,
        .domain = choice.grid != NULL ? field_grid_domain(request->field_grid) : NULL,
        .method = choice.method,
        .fills = request->input->fills && choice.grid != NULL};
    if (choice.grid != NULL) {
        TRY(fingerprint_grid(choice.grid, &wanted.grid_fingerprint));
    }
    for (size_t i = 0; i < input_remaps->count; i++) {
        *input_remap = input_remaps->items[i];
        if (serves(*input_remap, &wanted, choice.moves ? match->grid : NULL)) {
            return EKMAN_OK;
        }
    }

    if (choice.moves) {
        wanted.crs = match->crs;
        TRY(DUPLICATE(graph->memory, wanted.moving, match->grid, 1));
        TRY(dataset_cache_take(metadata->datasets, path, metadata->lasting,
                               &(const struct dataset *){0}));
    }
    TRY(arena_create(graph->memory, &wanted.memory));
    if (choice.grid != NULL) {
        TRY(arena_keep(wanted.memory, choice.grid->memory));
    }
    TRY(DUPLICATE(graph->memory, *input_remap, &wanted, 1));
    TRY(fault_add_context(&graph->runtime->fault, build(*input_remap, choice.grid), path));
    return LIST_ADD(graph->memory, *input_remaps, *input_remap);
}

ekman_status input_remap_set_record(struct input_remap *input_remap, int64_t record)
{
    struct file_grid *moving = input_remap->moving;
    if (moving == NULL || moving->record == record) {
        return EKMAN_OK;
    }
    ekman_grid *grid;
    arena_destroy(input_remap->memory);
    memset(&input_remap->exchanges, 0, sizeof input_remap->exchanges);
    moving->record = record;
    TRY(arena_create(input_remap->graph->memory, &input_remap->memory));
    TRY(file_grid_read(moving, input_remap->crs, input_remap->memory, &grid));
    return fault_add_context(&grid->runtime->fault, build(input_remap, grid),
                             moving->dataset->path);
}

ekman_status input_remap_basis(const struct input_remap *input_remap, ekman_directions directions,
                               const ekman_basis **basis)
{
    struct remap *remap = input_remap->remap;
    if (remap->bases[directions] == NULL) {
        TRY(basis_create(remap->source, directions, remap->memory, &remap->bases[directions]));
    }
    *basis = remap->bases[directions];
    return EKMAN_OK;
}

static ekman_status find_exchange(struct input_remap *input_remap, int levels,
                                  ekman_exchange **exchange)
{
    for (size_t i = 0; i < input_remap->exchanges.count; i++) {
        *exchange = input_remap->exchanges.items[i];
        if ((*exchange)->task.target.levels == levels) {
            return EKMAN_OK;
        }
    }
    TRY(exchange_create(input_remap->plan, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST,
                        input_remap->memory, exchange));
    return LIST_ADD(input_remap->memory, input_remap->exchanges, *exchange);
}

ekman_status input_remap_run(struct input_remap *input_remap, int levels, double *read,
                             double *values)
{
    const struct strided_array source = strided_array_of(
        read, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, input_remap->blocks->count);
    const struct strided_array target = strided_array_of(
        values, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, input_remap->cells->count);
    ekman_exchange *exchange;
    TRY(find_exchange(input_remap, levels, &exchange));
    if (input_remap->remap != NULL) {
        TRY(remap_merge_duplicates(input_remap->remap, &source));
    }
    TRY(runtime_agree(input_remap->cells->runtime));
    TRY(ekman_exchange_run(exchange, read, values));
    return input_remap->fills ? fill_run(input_remap->remap->fill, &source, &target, (double)NAN)
                              : EKMAN_OK;
}

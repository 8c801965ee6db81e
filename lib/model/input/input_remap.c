/* Making the remapper of a field that is read, and making it again when the file's grid moves. */
#include "model/input/input_remap.h"

#include "comm/collective.h"
#include "grid/cells/fingerprint.h"

static ekman_status create_remapper(struct input_remap *remap, const struct remap_side sides[2])
{
    TRY(remapper_create(&remap->graph->registry->remappers, sides, &remap->options,
                        &remap->remapper));
    return remapper_plan(remap->remapper);
}

static ekman_status plan_without_grid(struct input_remap *remap)
{
    ekman_runtime *runtime = remap->graph->runtime;
    const struct element *domain = field_grid_domain(remap->field_grid);
    const ekman_distribution *cells = remap->field_grid->distribution;
    struct run block;
    TRY(distribution_even_block(runtime, cells->global_size, domain != NULL ? domain->domain.ni : 0,
                                &block));
    remap->count = block.count;

    const struct run own = distribution_block(cells);
    int64_t differs = cells->flags != NULL || cells->order.count > 1 || own.count != block.count ||
                      (own.count > 0 && own.first != block.first);
    TRY(collective_max(runtime, &differs, 1));
    if (!differs) {
        return EKMAN_OK;
    }
    ekman_distribution *blocks;
    TRY(distribution_create_block(runtime, remap->graph->memory, cells->global_size, block.first,
                                  block.count, NULL, &blocks));
    TRY(create_remapper(remap, (struct remap_side[]){{.cells = blocks}, {.cells = cells}}));
    ekman_distribution_destroy(&blocks);
    return EKMAN_OK;
}

static ekman_status plan_from_grid(struct input_remap *remap, const ekman_grid *grid)
{
    struct remap_side sides[2] = {{grid->distribution, grid, .label = "the file's grid"}};
    if (remap->moving == NULL) {
        TRY(fingerprint_grid(grid, &sides[REMAP_SOURCE].fingerprint));
    }
    TRY(transform_remap_side(remap->graph->registry, field_grid_domain(remap->field_grid),
                             &sides[REMAP_TARGET]));
    remap->count = grid->distribution->count;
    return create_remapper(remap, sides);
}

static bool moves_with(const struct input_remap *known, const struct input_remap *wanted)
{
    return known->first_place == wanted->first_place &&
           field_grid_domain(known->field_grid) == field_grid_domain(wanted->field_grid) &&
           known->options.no_limit == wanted->options.no_limit &&
           known->options.fills == wanted->options.fills &&
           known->options.weights.keeps_slivers == wanted->options.weights.keeps_slivers &&
           weight_options_serve(&known->options.weights, &wanted->options.weights);
}

ekman_status input_remap_find(struct metadata_cache *metadata,
                              const struct input_remap_request *request,
                              const struct remap_choice *choice, input_remap_list *moving,
                              struct input_remap **remap)
{
    struct graph *graph = metadata->graph;
    const struct dimension_match *match = request->match;
    const char *path = match->variable->dataset->path;
    const struct input_remap wanted = {.options = choice->options,
                                       .graph = graph,
                                       .field_grid = request->field_grid,
                                       .first_place = choice->moves ? choice->grid : NULL};
    for (size_t i = 0; i < moving->count; i++) {
        *remap = moving->items[i];
        if (moves_with(*remap, &wanted)) {
            return EKMAN_OK;
        }
    }

    TRY(DUPLICATE(graph->memory, *remap, &wanted, 1));
    if (choice->moves) {
        (*remap)->crs = match->crs;
        TRY(DUPLICATE(graph->memory, (*remap)->moving, match->grid, 1));
        TRY(dataset_cache_open(metadata->datasets, path, metadata->context_memory,
                               &(const struct dataset *){0}));
        TRY(LIST_ADD(graph->memory, *moving, *remap));
    }
    return fault_add_context(&graph->runtime->fault,
                             choice->grid != NULL ? plan_from_grid(*remap, choice->grid)
                                                  : plan_without_grid(*remap),
                             path);
}

const ekman_distribution *input_remap_cells(const struct input_remap *remap)
{
    return remap->remapper != NULL ? remap->remapper->entry->sides[REMAP_SOURCE].cells
                                   : remap->field_grid->distribution;
}

ekman_status input_remap_set_record(struct input_remap *remap, int64_t record)
{
    struct file_grid *moving = remap->moving;
    if (moving == NULL || (moving->record == record && remap->remapper != NULL)) {
        return EKMAN_OK;
    }
    ekman_grid *grid;
    remapper_destroy(&remap->remapper);
    moving->record = record;
    TRY(file_grid_read(moving, remap->crs, remap->graph->memory, &grid));
    TRY(fault_add_context(&grid->runtime->fault, plan_from_grid(remap, grid),
                          moving->dataset->path));
    ekman_grid_destroy(&grid);
    return EKMAN_OK;
}

ekman_status input_remap_run(const struct input_remap *remap, const struct treatment *treatment,
                             struct pooled_array *block, struct treated_arrays *arrays,
                             struct pooled_array **values)
{
    if (remap->remapper == NULL) {
        *values = array_pool_retain(block);
        return EKMAN_OK;
    }
    const int levels = arrays->source.levels;
    const int32_t cells = remap->field_grid->cells;
    TRY(array_pool_take(&remap->graph->pool, (int64_t)cells * levels, values));
    arrays->target =
        strided_array_of((*values)->values, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, cells);
    return treated_run(remap->remapper, treatment, arrays);
}

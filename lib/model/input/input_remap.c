/* Making the remapper of a field that is read, and making it again when the file's grid moves. */
#include "model/input/input_remap.h"

#include "comm/collective.h"
#include "flow/element/domain.h"
#include "flow/element/registry.h"
#include "grid/cells/fingerprint.h"

static ekman_status create_remapper(struct input_remap *input_remap,
                                    const struct remap_side sides[2])
{
    TRY(remapper_create(&input_remap->graph->registry->remappers, sides, &input_remap->options,
                        &input_remap->remapper));
    return remapper_plan(input_remap->remapper);
}

static ekman_status plan_without_grid(struct input_remap *input_remap)
{
    ekman_runtime *runtime = input_remap->graph->runtime;
    const struct element *domain = field_grid_domain(input_remap->field_grid);
    const ekman_distribution *cells = input_remap->field_grid->distribution;
    TRY(distribution_even_block(runtime, cells->global_size, domain != NULL ? domain->domain.ni : 0,
                                &input_remap->block));

    const struct run block = input_remap->block;
    const struct run own = distribution_block(cells);
    int64_t differs = cells->flags != NULL || cells->order.count > 1 || own.count != block.count ||
                      (own.count > 0 && own.first != block.first);
    TRY(collective_max(runtime, &differs, 1));
    if (!differs) {
        return EKMAN_OK;
    }
    ekman_distribution *blocks;
    TRY(distribution_create_block(runtime, input_remap->graph->memory, cells->global_size,
                                  block.first, block.count, NULL, &blocks));
    TRY(create_remapper(input_remap, (struct remap_side[]){{.cells = blocks}, {.cells = cells}}));
    ekman_distribution_destroy(&blocks);
    return EKMAN_OK;
}

static ekman_status plan_from_grid(struct input_remap *input_remap, const ekman_grid *grid)
{
    struct remap_side sides[2] = {{grid->distribution, grid, .label = "the file's grid"}};
    if (input_remap->moving == NULL) {
        TRY(fingerprint_grid(grid, &sides[REMAP_SOURCE].fingerprint));
    }
    TRY(transform_remap_side(input_remap->graph->registry,
                             field_grid_domain(input_remap->field_grid), &sides[REMAP_TARGET]));
    input_remap->block = grid_block(grid);
    return create_remapper(input_remap, sides);
}

static bool moves_with(const struct input_remap *known, const struct input_remap *wanted)
{
    return known->first_place == wanted->first_place &&
           field_grid_domain(known->field_grid) == field_grid_domain(wanted->field_grid) &&
           known->options.fills == wanted->options.fills &&
           weight_options_serve(&known->options.weights, &wanted->options.weights);
}

ekman_status input_remap_find(struct metadata_cache *metadata,
                              const struct input_remap_request *request, input_remap_list *moving,
                              struct input_remap **input_remap)
{
    struct graph *graph = metadata->graph;
    const struct dimension_match *match = request->match;
    const char *path = match->variable->dataset->path;
    struct remap_choice choice = {0};
    TRY(remap_choose(metadata, request, &choice));
    const struct input_remap wanted = {.options = choice.options,
                                       .graph = graph,
                                       .field_grid = request->field_grid,
                                       .first_place = choice.moves ? choice.grid : NULL};
    for (size_t i = 0; i < moving->count; i++) {
        *input_remap = moving->items[i];
        if (moves_with(*input_remap, &wanted)) {
            return EKMAN_OK;
        }
    }

    TRY(DUPLICATE(graph->memory, *input_remap, &wanted, 1));
    if (choice.moves) {
        (*input_remap)->crs = match->crs;
        TRY(DUPLICATE(graph->memory, (*input_remap)->moving, match->grid, 1));
        TRY(dataset_cache_take(metadata->datasets, path, metadata->lasting,
                               &(const struct dataset *){0}));
        TRY(LIST_ADD(graph->memory, *moving, *input_remap));
    }
    return fault_add_context(&graph->runtime->fault,
                             choice.grid != NULL ? plan_from_grid(*input_remap, choice.grid)
                                                 : plan_without_grid(*input_remap),
                             path);
}

ekman_status input_remap_set_record(struct input_remap *input_remap, int64_t record)
{
    struct file_grid *moving = input_remap->moving;
    if (moving == NULL || (moving->record == record && input_remap->remapper != NULL)) {
        return EKMAN_OK;
    }
    ekman_grid *grid;
    remapper_destroy(&input_remap->remapper);
    moving->record = record;
    TRY(file_grid_read(moving, input_remap->crs, input_remap->graph->memory, &grid));
    TRY(fault_add_context(&grid->runtime->fault, plan_from_grid(input_remap, grid),
                          moving->dataset->path));
    ekman_grid_destroy(&grid);
    return EKMAN_OK;
}

/* Scalars cross a gangway as they are, and vectors as three Cartesian components. */
#include "model/input/input_vector.h"

#include "flow/element/domain.h"
#include "flow/element/registry.h"
#include "io/cf/vector_component.h"

ekman_status input_vector_plan(struct metadata_cache *metadata, const struct input *input,
                               const struct dimension_match *match, input_remap_list *input_remaps,
                               struct input_vector *vector_input)
{
    *vector_input = (struct input_vector){.input = input, .match = match, .contribution_count = 1};
    const struct input_remap_request request = {input, match, input->source->field_grid, false};
    return input_remap_find(metadata, &request, input_remaps, &vector_input->input_remaps[0]);
}

static const struct field_grid *field_grid_of_share(const struct input_vector *vector_input,
                                                    int share)
{
    return (share == 0 ? vector_input->input : vector_input->input->partner)->source->field_grid;
}

static ekman_status check_pair(struct input_vector *const pair[2])
{
    const struct config_node *entry = pair[0]->input->entry;
    const struct field_grid *field_grids[] = {field_grid_of_share(pair[0], 0),
                                              field_grid_of_share(pair[0], 1)};
    const char *problem =
        field_grid_domain(field_grids[0]) == NULL || field_grid_domain(field_grids[1]) == NULL
            ? "they do not both lie on a domain"
        : field_grids[0]->levels != field_grids[1]->levels ? "their levels differ"
        : vector_component_is_named(pair[0]->match->variable, 1) ||
                vector_component_is_named(pair[1]->match->variable, 0)
            ? "the eastward or x component comes first"
            : NULL;
    return problem == NULL ? EKMAN_OK
                           : CONFIG_FAIL(entry, config_place_of(entry, "vector"),
                                         "%s and %s cannot be a vector: %s", pair[0]->input->name,
                                         pair[1]->input->name, problem);
}

static ekman_status find_directions(struct metadata_cache *metadata,
                                    const struct input_vector *first, ekman_directions *directions)
{
    const struct input *input = first->input;
    const struct dimension_match *match = first->match;
    *directions = input->directions[0];
    if (config_get(input->entry, "from_directions") != NULL || match->grid == NULL) {
        return EKMAN_OK;
    }
    const struct cached_grid *found;
    TRY(metadata_cache_grid(metadata, match, &found));
    if (found->grid == NULL ||
        vector_component_directions(match->variable, match->grid, found->grid, directions)) {
        return EKMAN_OK;
    }
    return text_add_line(metadata->memory, &metadata->warnings,
                         "%s: nothing says which way %s and %s point, so they are taken as east "
                         "and north; from_directions settles it",
                         match->variable->dataset->path, input->name, input->partner->name);
}

/* The input is one source component, and the other is left out. */
static struct remap_vector vector_of(const struct input_vector *vector_input)
{
    const int own = vector_input->input->is_second;
    struct remap_vector remapping = {.from = vector_input->from,
                                     .to = vector_input->input->directions[1]};
    remapping.remappers[own][own] = vector_input->input_remaps[0]->remapper;
    remapping.remappers[own][!own] = vector_input->input_remaps[1]->remapper;
    return remapping;
}

static struct remap_format format_of(const struct input_vector *vector_input)
{
    struct remap_format format =
        remap_format_of(EKMAN_DOUBLE, vector_input->input->source->field_grid->levels);
    format.may_change_source = true;
    return format;
}

static ekman_status plan_rotation(struct metadata_cache *metadata, input_remap_list *input_remaps,
                                  struct input_vector *vector_input)
{
    struct input_remap_request request = {vector_input->input, vector_input->match,
                                          field_grid_of_share(vector_input, 0), true};
    vector_input->contribution_count = 2;
    TRY(input_remap_find(metadata, &request, input_remaps, &vector_input->input_remaps[0]));
    vector_input->input_remaps[1] = vector_input->input_remaps[0];
    if (field_grid_domain(field_grid_of_share(vector_input, 1)) !=
        field_grid_domain(request.field_grid)) {
        request.field_grid = field_grid_of_share(vector_input, 1);
        TRY(input_remap_find(metadata, &request, input_remaps, &vector_input->input_remaps[1]));
    }
    const struct remap_vector remapping = vector_of(vector_input);
    return remap_vector_prepare(&remapping, format_of(vector_input));
}

ekman_status input_vector_pair(struct metadata_cache *metadata, input_remap_list *input_remaps,
                               struct input_vector *pair[2])
{
    TRY(check_pair(pair));
    TRY(find_directions(metadata, pair[0], &pair[0]->from));
    pair[1]->from = pair[0]->from;
    if (pair[0]->input_remaps[0]->options.weights.method == NULL &&
        pair[1]->input_remaps[0]->options.weights.method == NULL &&
        pair[0]->from == pair[0]->input->directions[1]) {
        return EKMAN_OK;
    }
    TRY(plan_rotation(metadata, input_remaps, pair[0]));
    return plan_rotation(metadata, input_remaps, pair[1]);
}

static ekman_status follow_vector(const struct input_vector *vector_input, struct array_pool *pool,
                                  int64_t record, const double *block,
                                  struct pooled_array *contributions[2])
{
    const int own = vector_input->input->is_second;
    TRY(input_remap_set_record(vector_input->input_remaps[1], record));
    TRY(array_pool_take(pool, node_size(vector_input->input->source), &contributions[0]));
    TRY(array_pool_take(pool, node_size(vector_input->input->partner->source), &contributions[1]));
    const struct remap_vector remapping = vector_of(vector_input);
    return remap_vector_run(&remapping, format_of(vector_input), (const void *[]){block, block},
                            (void *[]){contributions[own]->values, contributions[!own]->values},
                            NULL);
}

ekman_status input_vector_apply(const struct input_vector *vector_input, struct array_pool *pool,
                                int64_t record, struct pooled_array *block,
                                struct pooled_array *contributions[2])
{
    struct input_remap *input_remap = vector_input->input_remaps[0];
    TRY(input_remap_set_record(input_remap, record));
    if (vector_input->contribution_count == 2) {
        TRY(follow_vector(vector_input, pool, record, block->values, contributions));
    } else if (input_remap->remapper != NULL) {
        TRY(array_pool_take(pool, node_size(vector_input->input->source), &contributions[0]));
        TRY(runtime_agree(input_remap->graph->runtime));
        TRY(remapper_run(input_remap->remapper, format_of(vector_input), block->values,
                         contributions[0]->values, NULL));
    } else {
        contributions[0] = array_pool_retain(block);
    }
    array_pool_release(&block);
    return EKMAN_OK;
}

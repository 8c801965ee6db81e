/* Scalars cross a gangway as they are, and vectors as three Cartesian components. */
#include "model/input/input_vector.h"

#include "flow/element/domain.h"
#include "flow/element/registry.h"
#include "io/cf/vector_component.h"

enum {
    CARTESIAN = 3
};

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

static ekman_status plan_turning(struct metadata_cache *metadata, input_remap_list *input_remaps,
                                 struct input_vector *vector_input)
{
    struct graph *graph = metadata->graph;
    vector_input->contribution_count = 2;
    for (int share = 0; share < 2; share++) {
        const struct input_remap_request request = {vector_input->input, vector_input->match,
                                                    field_grid_of_share(vector_input, share), true};
        const ekman_grid *target;
        TRY(input_remap_find(metadata, &request, input_remaps, &vector_input->input_remaps[share]));
        TRY(domain_grid(graph->registry, field_grid_domain(request.field_grid), &target));
        TRY(basis_create(target, vector_input->input->directions[1], graph->memory,
                         &vector_input->bases[share]));
    }
    return input_remap_basis(vector_input->input_remaps[0], vector_input->from,
                             &(const ekman_basis *){0});
}

ekman_status input_vector_pair(struct metadata_cache *metadata, input_remap_list *input_remaps,
                               struct input_vector *pair[2])
{
    TRY(check_pair(pair));
    TRY(find_directions(metadata, pair[0], &pair[0]->from));
    pair[1]->from = pair[0]->from;
    if (pair[0]->input_remaps[0]->method == NULL && pair[1]->input_remaps[0]->method == NULL &&
        pair[0]->from == pair[0]->input->directions[1]) {
        return EKMAN_OK;
    }
    TRY(plan_turning(metadata, input_remaps, pair[0]));
    return plan_turning(metadata, input_remaps, pair[1]);
}

/* `values` is the Cartesian form of one component. Shares on the same domain cross together. */
static ekman_status cross_vector(const struct input_vector *vector_input, struct array_pool *pool,
                                 int64_t record, double *values,
                                 struct pooled_array *contributions[2])
{
    const int levels = vector_input->input->source->field_grid->levels;
    struct pooled_array *crossed = NULL;
    for (int share = 0; share < 2; share++) {
        struct input_remap *input_remap = vector_input->input_remaps[share];
        const int64_t size = (int64_t)input_remap->cells->count * levels;
        if (share == 0 || input_remap != vector_input->input_remaps[0]) {
            array_pool_release(&crossed);
            TRY(array_pool_take(pool, CARTESIAN * size, &crossed));
            TRY(input_remap_set_record(input_remap, record));
            TRY(input_remap_run(input_remap, CARTESIAN * levels, values, crossed->values));
        }
        const bool is_second = vector_input->input->is_second != (share == 1);
        TRY(array_pool_take(pool, size, &contributions[share]));
        TRY(ekman_basis_from_cartesian(vector_input->bases[share], EKMAN_DOUBLE, levels,
                                       EKMAN_LEVELS_SLOWEST, (double)NAN, crossed->values,
                                       is_second ? NULL : contributions[share]->values,
                                       is_second ? contributions[share]->values : NULL));
    }
    array_pool_release(&crossed);
    return EKMAN_OK;
}

static ekman_status follow_vector(const struct input_vector *vector_input, struct array_pool *pool,
                                  int64_t record, const double *block,
                                  struct pooled_array *contributions[2])
{
    const int levels = vector_input->input->source->field_grid->levels;
    const bool is_second = vector_input->input->is_second;
    const ekman_basis *basis;
    struct pooled_array *cartesian;
    TRY(input_remap_basis(vector_input->input_remaps[0], vector_input->from, &basis));
    TRY(array_pool_take(pool, CARTESIAN * (int64_t)basis->count * levels, &cartesian));
    TRY(ekman_basis_to_cartesian(basis, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, (double)NAN,
                                 is_second ? NULL : block, is_second ? block : NULL,
                                 cartesian->values));
    TRY(cross_vector(vector_input, pool, record, cartesian->values, contributions));
    array_pool_release(&cartesian);
    return EKMAN_OK;
}

ekman_status input_vector_apply(const struct input_vector *vector_input, struct array_pool *pool,
                                int64_t record, struct pooled_array *block,
                                struct pooled_array *contributions[2])
{
    struct input_remap *input_remap = vector_input->input_remaps[0];
    const struct node *source = vector_input->input->source;
    TRY(input_remap_set_record(input_remap, record));
    if (vector_input->contribution_count == 2) {
        TRY(follow_vector(vector_input, pool, record, block->values, contributions));
    } else if (input_remap->plan != NULL) {
        TRY(array_pool_take(pool, node_size(source), &contributions[0]));
        TRY(input_remap_run(input_remap, source->field_grid->levels, block->values,
                            contributions[0]->values));
    } else {
        contributions[0] = array_pool_retain(block);
    }
    array_pool_release(&block);
    return EKMAN_OK;
}

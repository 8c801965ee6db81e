/* Reading the two components of a vector, and rotating them to the model's directions. */
#include "io/cf/vector_component.h"
#include "model/input/forcing_internal.h"

static ekman_status check_pair(const struct input *u, const struct input *v)
{
    const struct field_grid *grids[] = {u->source->field_grid, v->source->field_grid};
    const char *problem = NULL;
    if (field_grid_domain(grids[0]) == NULL || field_grid_domain(grids[1]) == NULL) {
        problem = "they do not both lie on a domain";
    } else if (grids[0]->levels != grids[1]->levels) {
        problem = "their levels differ";
    } else if (vector_component_is_named(u->forcing_field->match.variable, 1) ||
               vector_component_is_named(v->forcing_field->match.variable, 0)) {
        problem = "the eastward or x component comes first";
    }
    return problem == NULL
               ? EKMAN_OK
               : CONFIG_FAIL(u->entry, config_place_of(u->entry, "vector"),
                             "%s and %s cannot be a vector: %s", u->name, v->name, problem);
}

/* Without from_directions, the variables' names say which way the components point. */
static ekman_status find_directions(const struct input *first, ekman_directions *directions)
{
    struct metadata_cache *metadata = &first->forcing_field->forcing->metadata;
    const struct dimension_match *match = &first->forcing_field->match;
    *directions = first->directions[0];
    if (config_get(first->entry, "from_directions") != NULL || match->grid == NULL) {
        return EKMAN_OK;
    }
    const struct input_remap_request request = {first, match, first->source->field_grid, true};
    struct region_request region;
    const struct cached_grid *found;
    TRY(remap_choose_region(metadata, &request, &region));
    TRY(metadata_cache_region(metadata, match, region, &found));
    if (found->grid == NULL ||
        vector_component_directions(match->variable, match->grid, found->grid, directions)) {
        return EKMAN_OK;
    }
    return text_add_line(metadata->memory, &metadata->warnings,
                         "%s: nothing says which way %s and %s point, so they are taken as east "
                         "and north; from_directions can say which way they do",
                         match->variable->dataset->path, first->name, first->partner->name);
}

/* The input is one of the source components, and the other is left out. */
static struct remap_vector vector_of(const struct input *input)
{
    const struct forcing_field *field = input->forcing_field;
    const int own = input->is_second;
    struct remap_vector remapping = {.from = field->from, .to = input->directions[1]};
    remapping.remappers[own][own] = field->remaps[0]->remapper;
    remapping.remappers[own][!own] = field->remaps[1]->remapper;
    return remapping;
}

static ekman_status plan_rotation(const struct input *input)
{
    struct forcing_field *field = input->forcing_field;
    const struct field_grid *grids[] = {input->source->field_grid,
                                        input->partner->source->field_grid};
    const bool is_staggered = field_grid_domain(grids[0]) != field_grid_domain(grids[1]);
    field->contribution_count = 2;
    for (int k = 0; k <= is_staggered; k++) {
        const struct input_remap_request request = {input, &field->match, grids[k], true};
        TRY(input_treatment_plan(&request, &field->remaps[k]));
    }
    field->remaps[1] = field->remaps[is_staggered];

    const struct remap_vector remapping = vector_of(input);
    return remap_vector_prepare(&remapping, remap_format_of(EKMAN_DOUBLE, grids[0]->levels));
}

ekman_status input_vector_set_up(const struct input *first)
{
    struct forcing_field *u = first->forcing_field;
    struct forcing_field *v = first->partner->forcing_field;
    TRY(check_pair(first, first->partner));
    TRY(find_directions(first, &u->from));
    v->from = u->from;
    if (u->remaps[0]->options.weights.method == NULL &&
        v->remaps[0]->options.weights.method == NULL && u->from == first->directions[1]) {
        return EKMAN_OK;
    }
    TRY(plan_rotation(first));
    return plan_rotation(first->partner);
}

ekman_status input_vector_run(const struct input *input, const struct treated_arrays *arrays,
                              struct loaded_record *loaded)
{
    struct array_pool *pool = &input->forcing_field->forcing->graph->pool;
    struct pooled_array **results = loaded->contributions;
    TRY(array_pool_take(pool, node_size(input->source), &results[0]));
    TRY(array_pool_take(pool, node_size(input->partner->source), &results[1]));

    struct input_remap *const *remaps = input->forcing_field->remaps;
    const int own = input->is_second;
    const void *block = arrays->source.values;
    const struct remap_vector remapping = vector_of(input);
    if (arrays->parts != NULL) {
        treated_multiply_by_part(remaps[0]->remapper, arrays);
    }
    TRY(remap_vector_run(&remapping,
                         remap_format_of(EKMAN_DOUBLE, input->source->field_grid->levels),
                         (const void *[]){block, block},
                         (void *[]){results[own]->values, results[!own]->values}, NULL));
    for (int k = 0; k < 2 && arrays->parts != NULL; k++) {
        struct treated_arrays contribution = *arrays;
        contribution.target.values = results[k]->values;
        TRY(treated_divide_by_part(remaps[k]->remapper, &contribution));
    }
    return EKMAN_OK;
}

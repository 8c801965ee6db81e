/* Finding out whether a file has a domain's cells. */
#include "model/input/remap_choose.h"

#include <math.h>

#include "comm/collective.h"
#include "flow/element/domain.h"
#include "flow/element/node_query.h"
#include "io/cf/vector_component.h"

/* Two centres within this many degrees are the same: files often have coordinates as floats. */
static const double SAME_CENTRE = 1e-4;

static bool has_same_shape(const struct file_grid *described, const struct element *domain)
{
    const struct grid_shape shape = described->shape;
    return grid_shape_size(shape) == domain->length &&
           (shape.rank == 1 || domain->domain.type == DOMAIN_UNSTRUCTURED ||
            shape.lengths[shape.rank - 1] == domain->domain.ni);
}

static bool centre_differs(const struct element *domain, int32_t cell, const double centre[2])
{
    const struct domain *cells = &domain->domain;
    const bool has_axes = cells->type == DOMAIN_RECTILINEAR;
    const int64_t index = has_axes ? distribution_index(domain->distribution, cell) : 0;
    double lon;
    double lat;
    if (cells->has_centres) {
        lon = cells->lon[has_axes ? index % cells->ni : cell];
        lat = cells->lat[has_axes ? index / cells->ni : cell];
    } else {
        grid_centre(domain->grid, cell, &lon, &lat);
    }
    return fabs(lat - centre[1]) > SAME_CENTRE ||
           (fabs(remainder(lon - centre[0], 360)) > SAME_CENTRE && fabs(lat) < 90 - SAME_CENTRE);
}

/* Centres that the file does not have, or that were repaired, do not count as different. */
static ekman_status compare_centres(struct grid_registry *registry, const ekman_grid *grid,
                                    const struct element *domain, bool *same)
{
    struct arena *scratch;
    double *centres;
    double *fetched;
    ekman_distribution *blocks;
    ekman_plan *plan;
    if (!domain->domain.has_centres) {
        TRY(domain_grid(registry, domain, &(const ekman_grid *){0}));
    }
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, centres, 2 * (int64_t)grid->distribution->count));
    TRY(ALLOCATE(scratch, fetched, 2 * (int64_t)element_count(domain)));
    for (int32_t cell = 0; cell < grid->distribution->count; cell++) {
        double *centre = centres + 2 * (int64_t)cell;
        centre[0] = centre[1] = (double)NAN;
        if (grid_is_source(grid, cell)) {
            grid_centre(grid, cell, &centre[0], &centre[1]);
        }
    }
    TRY(distribution_without_mask(grid->distribution, scratch, &blocks));
    TRY(plan_create_by_index(blocks, domain->distribution, scratch, &plan));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 2, EKMAN_LEVELS_FASTEST, centres, fetched));

    int64_t differing = 0;
    for (int32_t cell = 0; cell < element_count(domain); cell++) {
        differing += distribution_flags(domain->distribution, cell) == 0 &&
                     centre_differs(domain, cell, fetched + 2 * (int64_t)cell);
    }
    arena_destroy(scratch);
    TRY(collective_add(registry->runtime, &differing, 1));
    *same = differing <= grid->repairs[REPAIR_CENTRES];
    return EKMAN_OK;
}

static ekman_status reject_without_coordinates(const struct input_remap_request *request)
{
    const struct input *input = request->input;
    const struct dimension_match *match = request->match;
    const bool is_file = field_grid_domain(request->field_grid) != NULL && match->grid == NULL;
    const char *option = request->rotates ? "vector" : input_remap_attribute(input);
    return CONFIG_FAIL(input->entry, config_place_of(input->entry, option),
                       "%s has a %s, but there are no longitudes and latitudes %s %s",
                       config_label(input->entry).text, option, is_file ? "for it in" : "on",
                       is_file ? match->variable->dataset->path : request->field_grid->label);
}

/* A variable without the grid's time stays at its first position, as in `ekman regrid`. */
static ekman_status check_movement(const struct input_remap_request *request,
                                   const struct dimension *time, bool *moves)
{
    const struct variable *variable = request->match->variable;
    const int position = time != NULL ? variable_position(variable, time) : -1;
    *moves = position >= 0;
    if (*moves && (position != request->match->record || request->input->series.split != NULL)) {
        return FAIL(&variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: its grid moves with time, so %s must be read record by record from one "
                    "file",
                    variable->dataset->path, variable->path);
    }
    const struct config_node *entry = request->input->entry;
    if (*moves && request->input->remap.weights.path != NULL) {
        return CONFIG_FAIL(entry, config_place_of(entry, "weight_filename"),
                           "the grid of %s moves with time, so its weights cannot all be in one "
                           "file; without a weight_filename, each position gets a file of its own",
                           variable->dataset->path);
    }
    return EKMAN_OK;
}

static ekman_status choose_treatment(struct metadata_cache *metadata,
                                     const struct input_remap_request *request,
                                     struct remap_choice *choice)
{
    const struct input *input = request->input;
    const struct dimension_match *match = request->match;
    struct weight_options *weights = &choice->options.weights;
    const ekman_grid *target;
    TRY(domain_grid(metadata->graph->registry, field_grid_domain(request->field_grid), &target));
    const bool is_default = config_get(input->entry, "method") == NULL;
    const struct located_field field = {match->variable, &match->grid->horizontal, choice->grid,
                                        match->grid};
    const struct treatment_request asked = {
        .method = is_default ? treatment_default_method(target) : weights->method,
        .is_default = is_default,
        .is_own = input->has_own_method,
        .has_fixed_weights = weights->mode == WEIGHTS_READ || weights->path != NULL,
        .has_cells = grid_corner_count(choice->grid) > 0 && grid_corner_count(target) > 0,
        .is_component = input->partner != NULL,
        .fills = choice->options.fills};
    TRY(treatment_choose(&field, &asked, metadata->graph->memory, &choice->treatment));
    choice->has_weights = true;
    if (choice->treatment.method != asked.method && asked.has_fixed_weights) {
        *weights = (struct weight_options){0}; /* the file is for the other fields' method */
    }
    weights->method = choice->treatment.method;

    const char *path = match->variable->dataset->path;
    if (choice->treatment.caveat != NULL) {
        TRY(text_add_line(metadata->memory, &metadata->warnings, "%s: %s %s", path, input->name,
                          choice->treatment.caveat));
    }
    return input->partner == NULL &&
                   vector_component_follows_grid(match->variable, match->grid, choice->grid)
               ? text_add_line(metadata->memory, &metadata->warnings,
                               "%s: %s is a component along the lines of the file's grid, and is "
                               "remapped as a scalar; name both components in vector",
                               path, input->name)
               : EKMAN_OK;
}

/* A fill may take any cell, and saved weights are for the whole grid. A record of a vector's
 * component is read once for the domains of both components. */
ekman_status remap_choose_region(const struct metadata_cache *metadata,
                                 const struct input_remap_request *request,
                                 struct region_request *region)
{
    const struct input *input = request->input;
    const struct method *method = input->remap.weights.method;
    const struct element *domain = field_grid_domain(input->source->field_grid);
    *region = (struct region_request){0};
    if (!file_grid_has_regions(request->match->grid) ||
        has_same_shape(request->match->grid, domain) ||
        !(domain->domain.has_centres || domain->domain.corner_count > 0) || method == NULL ||
        input->remap.fills || weight_options_use_file(&input->remap.weights) ||
        (input->partner != NULL &&
         field_grid_domain(input->partner->source->field_grid) != domain)) {
        return EKMAN_OK;
    }
    region->by_centres = !treatment_may_use_cells(request->match->variable, method);
    return domain_grid(metadata->graph->registry, domain, &region->target);
}

ekman_status remap_choose(struct metadata_cache *metadata,
                          const struct input_remap_request *request, struct remap_choice *choice)
{
    const struct input *input = request->input;
    const struct dimension_match *match = request->match;
    const struct element *domain = field_grid_domain(request->field_grid);
    const bool asks_to_remap = input_remap_attribute(input) != NULL || request->rotates;
    if (domain == NULL) {
        /* A group may give its options to fields with and without a domain alike. */
        return asks_to_remap && input->has_own_remapping ? reject_without_coordinates(request)
                                                         : EKMAN_OK;
    }
    const bool fits = match->grid == NULL || has_same_shape(match->grid, domain);
    if (match->grid == NULL || !(domain->domain.has_centres || domain->domain.corner_count > 0)) {
        if (!fits && !request->rotates) {
            return dimension_match_reject(match, input, ", and no coordinates to remap it to");
        }
        return asks_to_remap ? reject_without_coordinates(request) : EKMAN_OK;
    }

    struct region_request region;
    TRY(remap_choose_region(metadata, request, &region));
    const struct cached_grid *found;
    TRY(metadata_cache_region(metadata, match, region, &found));
    if (found->grid == NULL && (!fits || asks_to_remap)) {
        return fault_copy(arena_fault(metadata->memory), &found->fault);
    }
    if (found->grid == NULL) {
        return text_add_line(metadata->memory, &metadata->warnings,
                             "%s; so it is taken to have the cells of %s", found->fault.message,
                             node_query_label(domain).text);
    }
    bool same = found->grid == domain->grid;
    if (fits && !same) {
        TRY(compare_centres(metadata->graph->registry, found->grid, domain, &same));
    }
    TRY(check_movement(request, found->time, &choice->moves));
    choice->options = input->remap;
    if (same && !choice->moves) {
        choice->grid = input->remap.fills || request->rotates ? found->grid : NULL;
        choice->options.weights = (struct weight_options){0};
        return EKMAN_OK;
    }

    choice->grid = found->grid;
    TRY(choose_treatment(metadata, request, choice));
    if (fits && config_get(input->entry, "method") == NULL &&
        input->remap.weights.mode != WEIGHTS_READ && !request->rotates) {
        return text_add_line(metadata->memory, &metadata->warnings,
                             "%s: its grid has the shape of %s and other coordinates, so it is "
                             "remapped; name a method if that is meant, or else method=\"copy\"",
                             match->variable->dataset->path, node_query_label(domain).text);
    }
    return EKMAN_OK;
}

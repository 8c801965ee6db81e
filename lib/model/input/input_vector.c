/* Scalars cross a gangway as they are, and vectors as three Cartesian components. */
#include "model/input/input_vector.h"

#include "flow/element/registry.h"
#include "flow/element/domain.h"
#include "io/cf/vector_component.h"

enum {
    CARTESIAN = 3
};

ekman_status route_plan(struct input_survey *survey, const struct input *input,
                        const struct fitting *fitting, gangway_list *gangways, struct route *route)
{
    *route = (struct route){.input = input, .fitting = fitting, .share_count = 1};
    const struct gangway_request request = {input, fitting, input->source->space, false};
    return gangway_find(survey, &request, gangways, &route->gangways[0]);
}

static const struct space *space_of_share(const struct route *route, int share)
{
    return (share == 0 ? route->input : route->input->partner)->source->space;
}

static ekman_status check_pair(struct route *const pair[2])
{
    const struct config_node *entry = pair[0]->input->entry;
    const struct space *spaces[] = {space_of_share(pair[0], 0), space_of_share(pair[0], 1)};
    const char *problem = space_domain(spaces[0]) == NULL || space_domain(spaces[1]) == NULL
                              ? "they do not both lie on a domain"
                          : spaces[0]->levels != spaces[1]->levels ? "their levels differ"
                          : component_is_named(pair[0]->fitting->variable, 1) ||
                                  component_is_named(pair[1]->fitting->variable, 0)
                              ? "the eastward or x component comes first"
                              : NULL;
    return problem == NULL ? EKMAN_OK
                           : CONFIG_FAIL(entry, config_place_of(entry, "vector"),
                                         "%s and %s cannot be a vector: %s", pair[0]->input->name,
                                         pair[1]->input->name, problem);
}

static ekman_status find_directions(struct input_survey *survey, const struct route *first,
                                    ekman_directions *directions)
{
    const struct input *input = first->input;
    const struct fitting *fitting = first->fitting;
    *directions = input->directions[0];
    if (config_get(input->entry, "from_directions") != NULL || fitting->grid == NULL) {
        return EKMAN_OK;
    }
    const struct surveyed_grid *found;
    TRY(survey_grid(survey, fitting, &found));
    if (found->grid == NULL ||
        component_find_directions(fitting->variable, fitting->grid, found->grid, directions)) {
        return EKMAN_OK;
    }
    return text_add_line(survey->memory, &survey->warnings,
                         "%s: nothing says which way %s and %s point, so they are taken as east "
                         "and north; from_directions settles it",
                         fitting->variable->dataset->path, input->name, input->partner->name);
}

static ekman_status plan_turning(struct input_survey *survey, gangway_list *gangways,
                                 struct route *route)
{
    struct graph *graph = survey->graph;
    route->share_count = 2;
    for (int share = 0; share < 2; share++) {
        const struct gangway_request request = {route->input, route->fitting,
                                                space_of_share(route, share), true};
        const ekman_grid *target;
        TRY(gangway_find(survey, &request, gangways, &route->gangways[share]));
        TRY(atlas_grid(graph->atlas, space_domain(request.space), &target));
        TRY(basis_create(target, route->input->directions[1], graph->memory, &route->bases[share]));
    }
    return gangway_basis(route->gangways[0], route->from, &(const ekman_basis *){0});
}

ekman_status route_pair(struct input_survey *survey, gangway_list *gangways, struct route *pair[2])
{
    TRY(check_pair(pair));
    TRY(find_directions(survey, pair[0], &pair[0]->from));
    pair[1]->from = pair[0]->from;
    if (pair[0]->gangways[0]->method == NULL && pair[1]->gangways[0]->method == NULL &&
        pair[0]->from == pair[0]->input->directions[1]) {
        return EKMAN_OK;
    }
    TRY(plan_turning(survey, gangways, pair[0]));
    return plan_turning(survey, gangways, pair[1]);
}

/* `values` is the Cartesian form of one component. Shares on the same domain cross together. */
static ekman_status cross_vector(const struct route *route, struct stock *stock, int64_t record,
                                 double *values, struct loan *shares[2])
{
    const int levels = route->input->source->space->levels;
    struct loan *crossed = NULL;
    for (int share = 0; share < 2; share++) {
        struct gangway *gangway = route->gangways[share];
        const int64_t size = (int64_t)gangway->cells->count * levels;
        if (share == 0 || gangway != route->gangways[0]) {
            stock_return(&crossed);
            TRY(stock_take(stock, CARTESIAN * size, &crossed));
            TRY(gangway_reach(gangway, record));
            TRY(gangway_cross(gangway, CARTESIAN * levels, values, crossed->values));
        }
        const bool is_second = route->input->is_second != (share == 1);
        TRY(stock_take(stock, size, &shares[share]));
        TRY(ekman_basis_from_cartesian(route->bases[share], EKMAN_DOUBLE, levels,
                                       EKMAN_LEVELS_SLOWEST, (double)NAN, crossed->values,
                                       is_second ? NULL : shares[share]->values,
                                       is_second ? shares[share]->values : NULL));
    }
    stock_return(&crossed);
    return EKMAN_OK;
}

static ekman_status follow_vector(const struct route *route, struct stock *stock, int64_t record,
                                  const double *block, struct loan *shares[2])
{
    const int levels = route->input->source->space->levels;
    const bool is_second = route->input->is_second;
    const ekman_basis *basis;
    struct loan *cartesian;
    TRY(gangway_basis(route->gangways[0], route->from, &basis));
    TRY(stock_take(stock, CARTESIAN * (int64_t)basis->count * levels, &cartesian));
    TRY(ekman_basis_to_cartesian(basis, EKMAN_DOUBLE, levels, EKMAN_LEVELS_SLOWEST, (double)NAN,
                                 is_second ? NULL : block, is_second ? block : NULL,
                                 cartesian->values));
    TRY(cross_vector(route, stock, record, cartesian->values, shares));
    stock_return(&cartesian);
    return EKMAN_OK;
}

ekman_status route_follow(const struct route *route, struct stock *stock, int64_t record,
                          struct loan *block, struct loan *shares[2])
{
    struct gangway *gangway = route->gangways[0];
    const struct node *source = route->input->source;
    TRY(gangway_reach(gangway, record));
    if (route->share_count == 2) {
        TRY(follow_vector(route, stock, record, block->values, shares));
    } else if (gangway->plan != NULL) {
        TRY(stock_take(stock, node_size(source), &shares[0]));
        TRY(gangway_cross(gangway, source->space->levels, block->values, shares[0]->values));
    } else {
        shares[0] = stock_share(block);
    }
    stock_return(&block);
    return EKMAN_OK;
}

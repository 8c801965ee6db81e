/* Telling whether a file has a domain's cells, and planning the way to them. */
#include "model/gangway.h"

#include <math.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/outline.h"
#include "grid/fingerprint.h"

/* Degrees by which one place may differ from itself: files often have coordinates as floats. */
static const double SAME_PLACE = 1e-4;

static bool has_same_shape(const struct file_grid *described, const struct element *domain)
{
    const struct grid_shape shape = described->shape;
    return grid_shape_size(shape) == domain->length &&
           (shape.rank == 1 || domain->domain.type == DOMAIN_UNSTRUCTURED ||
            shape.lengths[shape.rank - 1] == domain->domain.ni);
}

static bool lies_elsewhere(const struct element *domain, int32_t cell, const double centre[2])
{
    const struct domain *cells = &domain->domain;
    const bool has_lines = cells->type == DOMAIN_RECTILINEAR;
    const int64_t index = has_lines ? distribution_index(domain->distribution, cell) : 0;
    double lon;
    double lat;
    if (cells->has_centres) {
        lon = cells->lon[has_lines ? index % cells->ni : cell];
        lat = cells->lat[has_lines ? index / cells->ni : cell];
    } else {
        grid_centre(domain->grid, cell, &lon, &lat);
    }
    return fabs(lat - centre[1]) > SAME_PLACE ||
           (fabs(remainder(lon - centre[0], 360)) > SAME_PLACE && fabs(lat) < 90 - SAME_PLACE);
}

/* Centres that the file lacks, or that were repaired in reading it, do not count against it. */
static ekman_status compare_places(struct atlas *atlas, const ekman_grid *grid,
                                   const struct element *domain, bool *same)
{
    struct arena *scratch;
    double *centres;
    double *fetched;
    ekman_distribution *blocks;
    ekman_plan *plan;
    TRY(domain->domain.has_centres ? EKMAN_OK
                                   : atlas_grid(atlas, domain, &(const ekman_grid *){0}));
    TRY(arena_create(atlas->runtime->scratch, &scratch));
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

    int64_t strays = 0;
    for (int32_t cell = 0; cell < element_count(domain); cell++) {
        strays += distribution_flags(domain->distribution, cell) == 0 &&
                  lies_elsewhere(domain, cell, fetched + 2 * (int64_t)cell);
    }
    arena_destroy(scratch);
    TRY(collective_add(atlas->runtime, &strays, 1));
    *same = strays <= grid->repairs[REPAIR_CENTRES];
    return EKMAN_OK;
}

/* How a field is to go. */
struct way {
    const ekman_grid *grid; /* the file's; null unless it is needed */
    const struct method *method;
    bool moves;
};

static ekman_status refuse_without_places(const struct gangway_request *request)
{
    const struct input *input = request->input;
    const struct fitting *fitting = request->fitting;
    const bool is_file = space_domain(request->space) != NULL && fitting->grid == NULL;
    const char *option = request->turns ? "vector" : input->method != NULL ? "method" : "fill";
    return CONFIG_FAIL(input->entry, config_place_of(input->entry, option),
                       "%s has a %s, but there are no longitudes and latitudes %s %s",
                       config_label(input->entry).text, option, is_file ? "for it in" : "on",
                       is_file ? fitting->variable->dataset->path : request->space->label);
}

/* A variable without that time stays at the grid's first place, as under `ekman regrid`. */
static ekman_status follows_movement(const struct gangway_request *request,
                                     const struct dimension *time, bool *follows)
{
    const struct variable *variable = request->fitting->variable;
    const int place = time != NULL ? variable_position(variable, time) : -1;
    *follows = place >= 0;
    if (*follows && (place != request->fitting->record || request->input->series.split != NULL)) {
        return FAIL(&variable->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: its grid moves with time, so %s must be read record by record from one "
                    "file",
                    variable->dataset->path, variable->path);
    }
    return EKMAN_OK;
}

static ekman_status choose_way(struct input_survey *survey, const struct gangway_request *request,
                               struct way *way)
{
    const struct input *input = request->input;
    const struct fitting *fitting = request->fitting;
    const struct element *domain = space_domain(request->space);
    const bool asks = input->method != NULL || input->fills || request->turns;
    if (domain == NULL) {
        /* A group may give its options to profiles and maps alike. */
        return asks && input->has_own_remapping ? refuse_without_places(request) : EKMAN_OK;
    }
    const bool fits = fitting->grid == NULL || has_same_shape(fitting->grid, domain);
    if (fitting->grid == NULL || !(domain->domain.has_centres || domain->domain.corner_count > 0)) {
        TRY(fits || request->turns
                ? EKMAN_OK
                : fitting_refuse(fitting, input, ", and no coordinates to remap it to"));
        return asks ? refuse_without_places(request) : EKMAN_OK;
    }

    const struct surveyed_grid *found;
    TRY(survey_grid(survey, fitting, &found));
    if (found->grid == NULL && (!fits || asks)) {
        return FAIL(arena_fault(survey->memory), EKMAN_ERROR_INPUT, "%s", found->fault.message);
    }
    if (found->grid == NULL) {
        return text_add_line(survey->memory, &survey->warnings,
                             "%s; so it is taken to have the cells of %s", found->fault.message,
                             outline_label(domain).text);
    }
    bool same = found->grid == domain->grid;
    TRY(fits && !same ? compare_places(survey->graph->atlas, found->grid, domain, &same)
                      : EKMAN_OK);
    TRY(follows_movement(request, found->time, &way->moves));
    same = same && !way->moves;
    way->grid = !same || input->fills || request->turns ? found->grid : NULL;
    way->method = same                    ? NULL
                  : input->method != NULL ? input->method
                                          : method_named("conservative");
    if (way->method != NULL && way->method->by_area && grid_corner_count(found->grid) == 0) {
        return CONFIG_FAIL(input->entry, config_place_of(input->entry, "method"),
                           "%s has points but no cell corners, which the %s method needs; give %s "
                           "method=\"bilinear\", \"nearest\" or \"idw\"",
                           fitting->variable->dataset->path, way->method->name,
                           config_label(input->entry).text);
    }
    if (fits && !same && input->method == NULL && !request->turns) {
        return text_add_line(survey->memory, &survey->warnings,
                             "%s: its grid has the shape of %s and other coordinates, so it is "
                             "remapped; name a method if that is meant, or else method=\"copy\"",
                             fitting->variable->dataset->path, outline_label(domain).text);
    }
    return EKMAN_OK;
}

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
    TRY(choose_way(survey, request, &way));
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

/* Gives a domain its longitudes and latitudes, from its XML attributes or from a grid. */
#include <inttypes.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/element/domain.h"
#include "plan/exchange.h"

/* The cells of a row or column may differ by this many degrees, since they may have been floats. */
static const double SAME_LINE = 1e-4;

enum side {
    LON,
    LAT
};

/* What the items of a list of coordinates stand for. A line is a column or a row. */
enum indexing {
    EACH_LOCAL_CELL,
    EACH_CELL,
    EACH_LOCAL_LINE, /* only on a rectilinear domain, as is EACH_LINE */
    EACH_LINE,
    INDEXINGS
};

struct list {
    const double *numbers; /* null if there are none */
    int width;             /* numbers per item */
    enum indexing indexing;
    unsigned fits; /* a bit for each indexing that its length allows */
};

/* The coordinates of this rank's cells, as they were given. */
struct given {
    struct element *element;
    int32_t row_length;
    struct list centres[2];
    struct list corners[2];
};

static int64_t line_count(const struct domain *domain, enum side side)
{
    return side == LON ? domain->ni : domain->nj;
}

static int64_t line_of(const struct domain *domain, enum side side, int64_t index)
{
    return side == LON ? index % domain->ni : index / domain->ni;
}

static const double *item_of(const struct given *given, const struct list *list, enum side side,
                             int32_t position, int64_t index)
{
    int64_t item = position;
    if (list->indexing == EACH_LOCAL_LINE) {
        item = side == LON ? position % given->row_length : position / given->row_length;
    } else if (list->indexing != EACH_LOCAL_CELL) {
        item = list->indexing == EACH_CELL ? index : line_of(&given->element->domain, side, index);
    }
    return list->numbers + item * list->width;
}

static ekman_status find_list(const struct given *given, enum side side, bool of_corners,
                              struct list *list)
{
    static const char *const NAMES[2][2][2] = {
        {{"lonvalue_1d", "lonvalue_2d"}, {"latvalue_1d", "latvalue_2d"}},
        {{"bounds_lon_1d", "bounds_lon_2d"}, {"bounds_lat_1d", "bounds_lat_2d"}}};
    const struct element *element = given->element;
    const struct config_node *node = element->definition;
    const struct config_value *plane = config_get(node, NAMES[of_corners][side][1]);
    const struct config_value *value =
        plane != NULL ? plane : config_get(node, NAMES[of_corners][side][0]);
    const int64_t cells = element_count(element);
    if (value == NULL || cells == 0) {
        return EKMAN_OK;
    }

    const int64_t width =
        of_corners ? config_integer(node, "nvertex", value->rank > 1 ? value->shape[0] : 0) : 1;
    const bool has_lines = element->domain.type == DOMAIN_RECTILINEAR;
    const int min = element->domain.type == DOMAIN_UNSTRUCTURED ? 1 : has_lines ? 2 : 3;
    if (of_corners && (width < min || width > POLYGON_MAX_CORNERS)) {
        return CONFIG_FAIL(node, value->place,
                           "%s has corners, so it needs an nvertex from %d to %d",
                           config_label(node).text, min, POLYGON_MAX_CORNERS);
    }
    const int64_t row = given->row_length;
    const int64_t local_lines = row == 0 ? -1 : side == LON ? row : cells / row;
    const int64_t counts[] = {cells, element->length, has_lines ? local_lines : -1,
                              has_lines ? line_count(&element->domain, side) : -1};
    const bool is_transposed = value == plane && value->rank == 2 + of_corners && row > 0 &&
                               value->count == width * cells && value->shape[of_corners] != row;
    *list = (struct list){.numbers = value->numbers, .width = (int)width};
    for (enum indexing indexing = 0; indexing < INDEXINGS; indexing++) {
        list->fits |= (unsigned)(value->count == width * counts[indexing]) << indexing;
    }
    if (list->fits != 0 && !is_transposed) {
        return EKMAN_OK;
    }
    return CONFIG_FAIL(node, value->place,
                       "the %s of %s has %" PRId64
                       " values%s, which do not fit this rank's %" PRId64 " x %" PRId64 " cells",
                       value->name, config_label(node).text, value->count,
                       is_transposed ? " in rows of another length" : "", row > 0 ? row : cells,
                       row > 0 ? cells / row : 1);
}

/* Finds whether a list, read cell by cell, is constant along each column or row. */
static ekman_status is_constant_by_line(struct arena *scratch, const struct element *element,
                                        const struct list *list, enum side side, bool *is_constant)
{
    const double **seen;
    TRY(ALLOCATE_ZEROED(scratch, seen, line_count(&element->domain, side)));
    for (int32_t cell = 0; cell < element_count(element) && *is_constant; cell++) {
        const int64_t index = distribution_index(element->distribution, cell);
        const double **first = &seen[line_of(&element->domain, side, index)];
        const double *value = list->numbers + (int64_t)cell * list->width;
        *first = *first != NULL ? *first : value;
        *is_constant = fabs(*value - **first) <= SAME_LINE;
    }
    arena_free(seen);
    return EKMAN_OK;
}

/* A length is ambiguous if a rank has as many cells as an axis has lines. Longitudes and latitudes
 * are then read in the same way: by cell, unless that would make them vary along a line. */
static ekman_status choose_indexing(struct arena *scratch, const struct element *element,
                                    struct list lists[2])
{
    unsigned common = lists[LON].fits & lists[LAT].fits;
    if ((common >> EACH_LOCAL_CELL & 1) && (common >> EACH_LINE & 1)) {
        bool is_constant = true;
        TRY(is_constant_by_line(scratch, element, &lists[LON], LON, &is_constant));
        TRY(is_constant_by_line(scratch, element, &lists[LAT], LAT, &is_constant));
        common = is_constant ? common : 1U << EACH_LINE;
    }
    for (enum side side = LON; side <= LAT && lists[side].fits != 0; side++) {
        lists[side].indexing =
            (enum indexing)__builtin_ctz(common != 0 ? common : lists[side].fits);
    }
    return EKMAN_OK;
}

/* Finds the width of a pair of lists (0 if absent), on which all ranks with cells must agree. */
static ekman_status agree_on_width(ekman_runtime *runtime, const struct given *given,
                                   const struct list lists[2], const char *what, int *width)
{
    int64_t widest = MAX(lists[LON].width, lists[LAT].width);
    TRY(collective_max(runtime, &widest, 1));
    if (element_count(given->element) > 0 &&
        (lists[LON].width != widest || lists[LAT].width != widest)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "every rank with cells must give the same kind of %s, as both longitudes and "
                    "latitudes",
                    what);
    }
    *width = (int)widest;
    return EKMAN_OK;
}

/* Reads a cell's longitude or latitude, followed by its two bounds if it has corners. */
static void read_line(const struct given *given, enum side side, int32_t position, int64_t index,
                      double line[3])
{
    const struct list *corners = &given->corners[side];
    line[0] = given->centres[side].numbers != NULL
                  ? *item_of(given, &given->centres[side], side, position, index)
                  : (double)NAN;
    line[1] = line[2] = 0;
    if (corners->numbers == NULL) {
        return;
    }

    const double *values = item_of(given, corners, side, position, index);
    int ends[] = {0, 0};
    for (int k = 1; k < corners->width; k++) {
        ends[0] = values[k] < values[ends[0]] ? k : ends[0];
        ends[1] = values[k] > values[ends[1]] ? k : ends[1];
    }
    const double low = values[ends[0]];
    const double high = values[ends[1]];
    const bool wraps = side == LON && high - low > 180 &&
                       (line[0] < low || line[0] > high ||
                        (high - low < 360 && (line[0] == low || line[0] == high)));
    line[1] = corners->width == 2 ? values[0] : wraps ? high : low;
    line[2] = corners->width == 2 ? values[1] : wraps ? low : high;
    line[0] = isnan(line[0]) ? (low + high) / 2 : line[0];
}

/* Finds four numbers for each line from this rank's cells: the maxima of the centre and of its two
 * bounds, and the negative of the centre's minimum. */
static void find_extremes(const struct given *given, enum side side, double *extremes)
{
    const struct domain *domain = &given->element->domain;
    const run_list *order = &given->element->distribution->order;
    const bool by_cell =
        given->centres[side].indexing < EACH_LOCAL_LINE ||
        (given->corners[side].numbers != NULL && given->corners[side].indexing < EACH_LOCAL_LINE);
    for (size_t i = 0; i < order->count; i++) {
        const struct run run = order->items[i];
        const int64_t count = by_cell || side == LAT ? run.count : MIN(run.count, domain->ni);
        for (int64_t k = 0; k < count;) {
            double line[3];
            double *kept = extremes + 4 * line_of(domain, side, run.first + k);
            read_line(given, side, run.value + (int32_t)k, run.first + k, line);
            for (int item = 0; item < 3; item++) {
                kept[item] = MAX(line[item], kept[item]);
            }
            kept[3] = MAX(-line[0], kept[3]);
            k += by_cell || side == LON ? 1 : domain->ni - (run.first + k) % domain->ni;
        }
    }

    /* A list for the whole axis also gives the lines in which no rank holds a cell. */
    const bool is_whole =
        given->centres[side].indexing == EACH_LINE &&
        (given->corners[side].numbers == NULL || given->corners[side].indexing == EACH_LINE);
    for (int64_t k = 0; k < line_count(domain, side) && is_whole; k++) {
        read_line(given, side, 0, side == LON ? k : k * domain->ni, extremes + 4 * k);
        extremes[4 * k + 3] = -extremes[4 * k];
    }
}

static ekman_status gather_axis(struct grid_registry *registry, const struct given *given,
                                enum side side, int corner_count, const double **values)
{
    struct element *element = given->element;
    const int64_t count = line_count(&element->domain, side);
    double *extremes;
    double *centres;
    double *bounds;
    TRY(arena_check_size(&registry->runtime->fault, 56 * (double)count, "its axes"));
    TRY(ALLOCATE(registry->runtime->scratch, extremes, 4 * count));
    TRY(ALLOCATE(registry->memory, centres, count));
    TRY(ALLOCATE(registry->memory, bounds, 2 * count));
    for (int64_t i = 0; i < 4 * count; i++) {
        extremes[i] = -(double)INFINITY;
    }
    find_extremes(given, side, extremes);
    TRY(collective_max_real(registry->runtime, extremes, (int)(4 * count)));

    const double *last = extremes + 4 * (count - 1);
    const double first_step = count > 1 ? extremes[4] - extremes[0] : 0;
    const bool descends = side == LON ? isfinite(first_step) && trig_unwrap(first_step, 0) < 0
                                      : last[0] < extremes[0];
    const int swapped = corner_count > 2 && descends;
    for (int64_t i = 0; i < count; i++) {
        const double *line = extremes + 4 * i;
        if (line[0] + line[3] > SAME_LINE) {
            return FAIL(&registry->runtime->fault, EKMAN_ERROR_INPUT,
                        "it is rectilinear, but its %s %" PRId64 " has %s from %g to %g",
                        side == LON ? "column" : "row", i, side == LON ? "longitudes" : "latitudes",
                        -line[3], line[0]);
        }
        const bool is_known = isfinite(line[0]);
        centres[i] = is_known ? line[0] : (double)NAN;
        bounds[2 * i] = is_known ? line[1 + swapped] : (double)NAN;
        bounds[2 * i + 1] = is_known ? line[2 - swapped] : (double)NAN;
    }
    arena_free(extremes);
    *values = centres;
    element->edges[side] = corner_count > 0 ? bounds : NULL;
    return EKMAN_OK;
}

static ekman_status by_local_cell(struct arena *arena, const struct given *given,
                                  const struct list *list, const double **values)
{
    const ekman_distribution *cells = given->element->distribution;
    if (list->indexing == EACH_LOCAL_CELL) {
        *values = list->numbers;
        return EKMAN_OK;
    }
    const size_t width = (size_t)list->width;
    double *mine;
    TRY(ALLOCATE(arena, mine, (size_t)cells->count * width));
    for (size_t i = 0; i < cells->order.count; i++) {
        const struct run run = cells->order.items[i];
        memcpy(mine + (size_t)run.value * width, list->numbers + (size_t)run.first * width,
               (size_t)run.count * width * sizeof *mine);
    }
    *values = mine;
    return EKMAN_OK;
}

static ekman_status set_coordinates(struct grid_registry *registry, const struct given *given)
{
    struct element *element = given->element;
    struct domain *domain = &element->domain;
    int centre_width;
    int corner_count;
    TRY(agree_on_width(registry->runtime, given, given->centres, "centres", &centre_width));
    TRY(agree_on_width(registry->runtime, given, given->corners, "corners", &corner_count));
    if (domain->type != DOMAIN_RECTILINEAR) {
        domain->has_centres = centre_width > 0;
        domain->corner_count = corner_count;
        TRY(by_local_cell(registry->memory, given, &given->centres[LON], &domain->lon));
        TRY(by_local_cell(registry->memory, given, &given->centres[LAT], &domain->lat));
        TRY(by_local_cell(registry->memory, given, &given->corners[LON], &domain->corner_lon));
        return by_local_cell(registry->memory, given, &given->corners[LAT], &domain->corner_lat);
    }

    domain->has_centres = centre_width > 0 || corner_count > 0;
    if (domain->has_centres) {
        TRY(gather_axis(registry, given, LON, corner_count, &domain->lon));
        TRY(gather_axis(registry, given, LAT, corner_count, &domain->lat));
    }
    domain->corner_count = corner_count > 0 ? 2 : 0;
    domain->corner_lon = element->edges[LON];
    domain->corner_lat = element->edges[LAT];
    return EKMAN_OK;
}

ekman_status domain_coordinates_read(struct grid_registry *registry, struct element *domain,
                                     int32_t row_length)
{
    struct given given = {.element = domain, .row_length = row_length};
    for (enum side side = LON; side <= LAT; side++) {
        TRY(find_list(&given, side, false, &given.centres[side]));
        TRY(find_list(&given, side, true, &given.corners[side]));
    }
    TRY(choose_indexing(registry->runtime->scratch, domain, given.centres));
    TRY(choose_indexing(registry->runtime->scratch, domain, given.corners));
    return set_coordinates(registry, &given);
}

static void take_axes(struct element *element, const struct zonal *zonal)
{
    struct domain *domain = &element->domain;
    domain->has_centres = true;
    domain->lon = zonal->lon.centres;
    domain->lat = zonal->lat.centres;
    element->edges[LON] = zonal->lon.bounds;
    element->edges[LAT] = zonal->lat.bounds;
    if (!zonal->lon.inferred && !zonal->lat.inferred) {
        domain->corner_count = 2;
        domain->corner_lon = zonal->lon.bounds;
        domain->corner_lat = zonal->lat.bounds;
    }
}

/* Lists the centres of a grid's local cells, and their corners unless those were inferred. Unless
 * `must_copy`, the lists may point into the grid. */
static ekman_status list_cells(struct arena *arena, const ekman_grid *grid, bool must_copy,
                               struct given *given)
{
    const struct mesh *mesh = &grid->mesh;
    const int width = grid->repairs[REPAIR_INFERRED] > 0 ? 0 : grid_corner_count(grid);
    const int32_t count = grid->distribution->count;
    double *centres[] = {mesh->lon, mesh->lat};
    double *corners[] = {mesh->corner_lon, mesh->corner_lat};
    must_copy |= grid->zonal != NULL || mesh->starts != NULL || grid->has_curved_edges;
    for (enum side side = LON; side <= LAT; side++) {
        if (must_copy) {
            TRY(ALLOCATE(arena, centres[side], count));
            TRY(ALLOCATE(arena, corners[side], (int64_t)count * width));
        }
        given->centres[side] = (struct list){.numbers = centres[side], .width = 1};
        given->corners[side] =
            (struct list){.numbers = width > 0 ? corners[side] : NULL, .width = width};
    }
    for (int32_t cell = 0; cell < count && must_copy; cell++) {
        const int64_t first = (int64_t)cell * width;
        grid_centre(grid, cell, &centres[LON][cell], &centres[LAT][cell]);
        if (width > 0) {
            grid_corners(grid, cell, corners[LON] + first, corners[LAT] + first);
        }
    }
    return EKMAN_OK;
}

ekman_status domain_coordinates_take(struct grid_registry *registry, struct element *domain,
                                     const ekman_grid *grid)
{
    if (domain->domain.type == DOMAIN_RECTILINEAR && grid->zonal != NULL) {
        take_axes(domain, grid->zonal);
        return EKMAN_OK;
    }
    struct given given = {.element = domain};
    TRY(list_cells(registry->memory, grid, false, &given));
    return set_coordinates(registry, &given);
}

ekman_status domain_coordinates_copy(struct grid_registry *registry, struct element *domain,
                                     const ekman_grid *grid)
{
    struct domain *cells = &domain->domain;
    *cells = (struct domain){.type = cells->type, .ni = cells->ni, .nj = cells->nj};
    if (cells->type == DOMAIN_RECTILINEAR && grid->zonal != NULL) {
        return domain_coordinates_take(registry, domain, grid);
    }

    struct arena *scratch;
    struct given given = {.element = domain};
    ekman_distribution *unmasked;
    ekman_plan *plan;
    const int32_t count = element_count(domain);
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(list_cells(scratch, grid, true, &given));
    TRY(distribution_without_mask(grid->distribution, scratch, &unmasked));
    TRY(plan_create_copy(unmasked, &domain->distribution->order, count, scratch, &plan));
    for (int k = 0; k < (given.corners[LON].width > 0 ? 4 : 2); k++) {
        struct list *list = k < 2 ? &given.centres[k] : &given.corners[k - 2];
        double *moved;
        TRY(ALLOCATE(registry->memory, moved, (int64_t)count * list->width));
        TRY(exchange_once(plan, EKMAN_DOUBLE, list->width, EKMAN_LEVELS_FASTEST, list->numbers,
                          moved));
        list->numbers = moved;
    }
    arena_destroy(scratch);
    return set_coordinates(registry, &given);
}

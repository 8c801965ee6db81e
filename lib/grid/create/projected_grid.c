/* Makes the cells of a grid that is rectilinear on a map, and trims them to the map's rim. */
#include "grid/create/projected_grid.h"

#include <string.h>

#include "base/text.h"
#include "grid/create/finish.h"
#include "grid/create/region_projected.h"

/* Scan angles are below this many radians, and no image is as few metres wide. */
static const double LARGEST_SCAN_ANGLE = 1.5;

/* The rim is found by this many bisections, which is to 1e-9 of a cell. */
enum {
    RIM_BISECTIONS = 30
};

struct map_point {
    double x;
    double y;
};

/* The edge before cell k of an axis, or after the last. */
static double edge_of(const struct given_axis *axis, int64_t k)
{
    const double *centres = axis->centres;
    const int64_t last = axis->count - 1;
    if (axis->bounds != NULL) {
        const double *pair = &axis->bounds[2 * MIN(k, last)];
        const bool lower = (centres[last] >= centres[0]) == (k <= last);
        return lower ? MIN(pair[0], pair[1]) : MAX(pair[0], pair[1]);
    }
    return k == 0     ? 1.5 * centres[0] - 0.5 * centres[1]
           : k > last ? 1.5 * centres[last] - 0.5 * centres[last - 1]
                      : (centres[k - 1] + centres[k]) / 2;
}

static ekman_status check_axis(struct fault *fault, const struct given_axis *axis, const char *name)
{
    if (axis->count == 1 && axis->bounds == NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "a single %s needs bounds to make a cell", name);
    }
    for (int64_t i = 1; i < axis->count; i++) {
        const double *centres = axis->centres;
        if (!((centres[i] - centres[i - 1]) * (centres[1] - centres[0]) > 0)) {
            return FAIL(fault, EKMAN_ERROR_INPUT, "the %s axis is out of order: %g follows %g",
                        name, centres[i], centres[i - 1]);
        }
    }
    return EKMAN_OK;
}

static ekman_status scale_axis(struct arena *arena, double factor, double offset,
                               struct given_axis *axis)
{
    if (factor == 1 && offset == 0) {
        return EKMAN_OK;
    }
    double *values;
    TRY(ALLOCATE(arena, values, 3 * axis->count));
    for (int64_t i = 0; i < axis->count; i++) {
        values[i] = factor * axis->centres[i] + offset;
    }
    for (int64_t i = 0; i < 2 * axis->count && axis->bounds != NULL; i++) {
        values[axis->count + i] = factor * axis->bounds[i] + offset;
    }
    axis->centres = values;
    axis->bounds = axis->bounds != NULL ? values + axis->count : NULL;
    return EKMAN_OK;
}

static bool could_be_scan_angles(const struct given_axis *axis)
{
    return axis->count > 0 && fabs(axis->centres[0]) < LARGEST_SCAN_ANGLE &&
           fabs(axis->centres[axis->count - 1]) < LARGEST_SCAN_ANGLE;
}

/* Puts both axes in the units of x, which are degrees about a rotated pole. */
static ekman_status unify_units(struct arena *arena, struct projected_axes *axes)
{
    axes->x_units = !crs_has_no_units(axes->x_units)   ? axes->x_units
                    : !crs_has_no_units(axes->y_units) ? axes->y_units
                                                       : NULL;
    const struct crs_unit x = crs_parse_units(axes->x_units);
    const struct crs_unit y = crs_parse_units(axes->y_units);
    if (x.metres * y.metres > 0 || x.radians * y.radians > 0) {
        TRY(scale_axis(arena, (y.metres + y.radians) / (x.metres + x.radians), 0, &axes->y));
    }

    if (axes->crs == NULL && crs_is_rotated_pole(axes->mapping)) {
        const double degrees = crs_is_radians(axes->x_units) ? TRIG_DEGREES : 1;
        TRY(scale_axis(arena, degrees, 0, &axes->x));
        TRY(scale_axis(arena, degrees, 0, &axes->y));
        axes->x_units = "degrees";
    }
    if (axes->x_units == NULL && could_be_scan_angles(&axes->x) && could_be_scan_angles(&axes->y) &&
        text_is_one_of(attributes_text(axes->mapping, "grid_mapping_name"), "geostationary")) {
        axes->x_units = "rad";
    }
    axes->y_units = axes->x_units;
    return EKMAN_OK;
}

static bool counts_cells(const struct given_axis *axis)
{
    if (axis->count == 0) {
        return false;
    }
    const double first = MIN(axis->centres[0], axis->centres[axis->count - 1]);
    const double last = MAX(axis->centres[0], axis->centres[axis->count - 1]);
    return (first == 0 || first == 1) && last - first == (double)(axis->count - 1);
}

static ekman_status reject_indices(struct fault *fault, const struct projected_axes *axes)
{
    if (axes->crs == NULL && axes->x_units == NULL && counts_cells(&axes->x) &&
        counts_cells(&axes->y)) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "the x and y axes have no units and only count the cells, so the projection "
                    "cannot place them; give the grid in --from");
    }
    return EKMAN_OK;
}

/* What lies off the Earth is connected to the outside of a map, so the grid's outline shows whether
 * it has any. Most grids thus need no round trip for each cell. */
static bool lies_on_earth(const struct projected_axes *axes, const struct projection *projection)
{
    const struct given_axis *x = &axes->x;
    const struct given_axis *y = &axes->y;
    bool on_earth = true;
    for (int64_t i = 0; i <= x->count && on_earth; i++) {
        on_earth = projection_is_on_earth(projection, edge_of(x, i), edge_of(y, 0)) &&
                   projection_is_on_earth(projection, edge_of(x, i), edge_of(y, y->count));
    }
    for (int64_t j = 0; j <= y->count && on_earth; j++) {
        on_earth = projection_is_on_earth(projection, edge_of(x, 0), edge_of(y, j)) &&
                   projection_is_on_earth(projection, edge_of(x, x->count), edge_of(y, j));
    }
    return on_earth;
}

/* Returns where the line from a point on the Earth to one off it leaves the Earth. */
static struct map_point find_rim(const struct projection *projection, struct map_point on,
                                 struct map_point off)
{
    for (int step = 0; step < RIM_BISECTIONS; step++) {
        const struct map_point middle = {(on.x + off.x) / 2, (on.y + off.y) / 2};
        *(projection_is_on_earth(projection, middle.x, middle.y) ? &on : &off) = middle;
    }
    return on;
}

/* Moves corner k to the nearest point of the rim along the cell's edges or, if they do not reach
 * the Earth, towards its centre. */
static struct map_point trim_corner(const struct projection *projection, struct map_point centre,
                                    const struct map_point corners[4], const bool on_earth[4],
                                    int k)
{
    struct map_point nearest = centre;
    double least = (double)INFINITY;
    for (int side = 1; side < 4; side += 2) {
        if (on_earth[(k + side) % 4]) {
            const struct map_point rim = find_rim(projection, corners[(k + side) % 4], corners[k]);
            const double distance = hypot(rim.x - corners[k].x, rim.y - corners[k].y);
            nearest = distance < least ? rim : nearest;
            least = MIN(distance, least);
        }
    }
    return isfinite(least) ? nearest : find_rim(projection, centre, corners[k]);
}

/* The rows of nodes around a run of cells. Each is transformed once. */
struct nodes {
    int64_t first_row;
    int64_t first_column;
    int64_t width;
    int64_t steps[4]; /* from a cell's first node to its corners, anticlockwise */
    double *lon;
    double *lat;
    bool *on_earth; /* null if no cell is to be trimmed */
};

static struct map_point node_on_map(const struct projected_axes *axes, const struct nodes *nodes,
                                    int64_t node)
{
    return (struct map_point){edge_of(&axes->x, nodes->first_column + node % nodes->width),
                              edge_of(&axes->y, nodes->first_row + node / nodes->width)};
}

static ekman_status place_nodes(struct arena *scratch, const struct projected_axes *axes,
                                const struct projection *projection, struct run block, bool trims,
                                struct nodes *nodes)
{
    /* Where one axis descends, going round the other way keeps the corners anticlockwise. */
    const bool mirrored = (edge_of(&axes->x, 1) > edge_of(&axes->x, 0)) !=
                          (edge_of(&axes->y, 1) > edge_of(&axes->y, 0));
    const bool in_one_row = block.first % axes->x.count + block.count <= axes->x.count;
    const int64_t width = (in_one_row ? block.count : axes->x.count) + 1;
    *nodes = (struct nodes){.first_row = block.first / axes->x.count,
                            .first_column = in_one_row ? block.first % axes->x.count : 0,
                            .width = width,
                            .steps = {0, mirrored ? width : 1, width + 1, mirrored ? 1 : width}};
    const int64_t count =
        (numbers_divide_up(run_end(block), axes->x.count) + 1 - nodes->first_row) * width;
    TRY(ALLOCATE(scratch, nodes->lon, count));
    TRY(ALLOCATE(scratch, nodes->lat, count));
    if (trims) {
        TRY(ALLOCATE(scratch, nodes->on_earth, count));
    }
    for (int64_t node = 0; node < count; node++) {
        const struct map_point point = node_on_map(axes, nodes, node);
        nodes->lon[node] = point.x;
        nodes->lat[node] = point.y;
        projection_invert(projection, &nodes->lon[node], &nodes->lat[node], 1);

        if (nodes->on_earth != NULL) {
            nodes->on_earth[node] = projection_is_on_earth(projection, point.x, point.y);
        }
    }
    return EKMAN_OK;
}

/* Erases a cell whose centre is off the Earth, and trims one that crosses the rim. */
static void trim_cell(const struct projected_axes *axes, const struct projection *projection,
                      const struct nodes *nodes, int64_t first_node, const struct mesh *mesh,
                      int32_t cell)
{
    struct map_point corners[4];
    bool on_earth[4];
    for (int k = 0; k < 4; k++) {
        corners[k] = node_on_map(axes, nodes, first_node + nodes->steps[k]);
        on_earth[k] = nodes->on_earth[first_node + nodes->steps[k]];
    }
    if (on_earth[0] && on_earth[1] && on_earth[2] && on_earth[3]) {
        return;
    }

    const struct map_point centre = {mesh->lon[cell], mesh->lat[cell]};
    const bool has_centre = projection_is_on_earth(projection, centre.x, centre.y);
    double *lon = mesh->corner_lon + mesh_start(mesh, cell);
    double *lat = mesh->corner_lat + mesh_start(mesh, cell);
    for (int k = 0; k < 4; k++) {
        if (!has_centre) {
            lon[k] = lat[k] = mesh->lon[cell] = mesh->lat[cell] = (double)NAN;
        } else if (!on_earth[k]) {
            const struct map_point rim = trim_corner(projection, centre, corners, on_earth, k);
            lon[k] = rim.x;
            lat[k] = rim.y;
            projection_invert(projection, &lon[k], &lat[k], 1);
        }
    }
}

/* The value of the run is the position of its first cell. */
static ekman_status fill_cells(const struct mesh *mesh, struct arena *scratch,
                               const struct projected_axes *axes,
                               const struct projection *projection, struct run run, bool trims)
{
    struct nodes nodes;
    TRY(place_nodes(scratch, axes, projection, run, trims, &nodes));

    for (int32_t cell = run.value; cell < run.value + run.count; cell++) {
        const int64_t i = (run.first + cell - run.value) % axes->x.count;
        const int64_t j = (run.first + cell - run.value) / axes->x.count;
        const int64_t first_node = (j - nodes.first_row) * nodes.width + i - nodes.first_column;
        mesh->lon[cell] = axes->x.centres[i];
        mesh->lat[cell] = axes->y.centres[j];
        for (int k = 0; k < 4; k++) {
            mesh->corner_lon[mesh_start(mesh, cell) + k] = nodes.lon[first_node + nodes.steps[k]];
            mesh->corner_lat[mesh_start(mesh, cell) + k] = nodes.lat[first_node + nodes.steps[k]];
        }
        if (nodes.on_earth != NULL) {
            trim_cell(axes, projection, &nodes, first_node, mesh, cell);
        }
    }
    projection_invert(projection, mesh->lon + run.value, mesh->lat + run.value, run.count);
    return EKMAN_OK;
}

ekman_status projected_grid_record_mapping(ekman_grid *grid, struct projected_axes axes)
{
    struct grid_mapping *mapping = &grid->mapping;
    TRY(unify_units(grid->memory, &axes));
    TRY(DUPLICATE(grid->memory, mapping->x, axes.x.centres, axes.x.count));
    TRY(DUPLICATE(grid->memory, mapping->y, axes.y.centres, axes.y.count));

    /* Axes without units are in those of a whole definition, which need not be metres. */
    const char *units =
        axes.x_units == NULL && crs_definition(axes.mapping, 0) == NULL ? "m" : axes.x_units;
    if (units != NULL) {
        TRY(DUPLICATE(grid->memory, mapping->units, units, strlen(units) + 1));
    }
    return attributes_copy(grid->memory, axes.mapping, &mapping->attributes);
}

/* The edges of cells on axes of longitude and latitude are true parallels and meridians. */
static ekman_status create_lonlat(ekman_runtime *runtime, struct arena *owner,
                                  struct arena *scratch, struct projected_axes *axes,
                                  const struct projection *projection, ekman_grid **grid)
{
    TRY(reject_indices(&runtime->fault, axes));
    const double degrees = projection->scale * projection->crs->degrees;
    TRY(scale_axis(scratch, degrees, projection->crs->prime_meridian, &axes->x));
    TRY(scale_axis(scratch, degrees, 0, &axes->y));
    TRY(region_begin_on_axes(runtime, owner, axes->region, axes->x, axes->y, grid));
    return grid_finish_axes(*grid, axes->x, axes->y);
}

static ekman_status create_on_map(ekman_runtime *runtime, struct arena *owner,
                                  struct arena *scratch, const struct projected_axes *axes,
                                  const struct projection *projection, ekman_grid **grid)
{
    TRY(check_axis(&runtime->fault, &axes->x, "x"));
    TRY(check_axis(&runtime->fault, &axes->y, "y"));

    const struct grid_shape shape = {2, {axes->y.count, axes->x.count}};
    const bool seeks_region =
        axes->region.target != NULL && region_suits(shape) && lies_on_earth(axes, projection);
    TRY(region_begin_on_map(runtime, owner,
                            seeks_region ? axes->region : (struct region_request){0}, projection,
                            axes->x, axes->y, grid));
    const bool rotated = projection->crs == NULL || projection->crs->unit.metres == 0;
    if (!rotated && projection->crs->unit.metres == 1) {
        TRY(reject_indices(&runtime->fault, axes));
    }

    /* Cells stretch without limit towards the rim of a disc, so they are not trimmed to it. The
     * repairs infer their corners from the centres, and leave out those that have no centre. */
    const bool trims = !seeks_region && projection->crs != NULL && !projection->crs->is_disc &&
                       !lies_on_earth(axes, projection);
    const ekman_distribution *cells = (*grid)->distribution;
    struct arena *node_memory;
    TRY(arena_create(scratch, &node_memory));
    TRY(mesh_allocate((*grid)->memory, cells->count, 4, &(*grid)->mesh));
    for (size_t i = 0; i < cells->order.count; i++) {
        TRY(fill_cells(&(*grid)->mesh, node_memory, axes, projection, cells->order.items[i],
                       trims));
        arena_clear(node_memory);
    }
    arena_destroy(node_memory);
    (*grid)->kind = rotated ? "rotated pole" : "projected";
    if (axes->crs == NULL) {
        TRY(projected_grid_record_mapping(*grid, *axes));
    }
    return grid_finish_mesh(*grid);
}

ekman_status projected_grid_create(ekman_runtime *runtime, struct arena *owner,
                                   struct projected_axes axes, ekman_grid **grid)
{
    struct arena *scratch;
    struct projection projection;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(unify_units(scratch, &axes));
    TRY(projection_create(scratch, axes.mapping, axes.crs, axes.x_units, &projection));
    if (projection.crs != NULL && projection.crs->is_lonlat) {
        TRY(create_lonlat(runtime, owner, scratch, &axes, &projection, grid));
    } else {
        TRY(create_on_map(runtime, owner, scratch, &axes, &projection, grid));
    }
    if (projection.remark != NULL) {
        TRY(text_append((*grid)->memory, &(*grid)->summary, "%s", projection.remark));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

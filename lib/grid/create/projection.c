/* Inverts map projections, and makes grids that are rectilinear on a map. */
#include "grid/create/projection.h"

#include <string.h>

#ifdef EKMAN_HAVE_PROJ
#include <proj.h>
#endif

#include "grid/create/crs.h"
#include "grid/create/finish.h"

struct projection {
    bool rotated;
    vector axes[3];  /* if rotated: where its x, y and z point */
    double pole_lon; /* if rotated: the true pole's longitude on the map */
    double scale;    /* if not: from the coordinates' units to PROJ's */
    void *context;
    void *transformation;
};

static ekman_status create_rotated(struct fault *fault, const attribute_list *mapping,
                                   struct projection *projection)
{
    TRY(attributes_check_numbers(fault, mapping, "grid_north_pole_longitude", 1, 1));
    TRY(attributes_check_numbers(fault, mapping, "grid_north_pole_latitude", 1, 1));
    TRY(attributes_check_numbers(fault, mapping, "north_pole_grid_longitude", 1, 1));
    const double lon = attributes_number(mapping, "grid_north_pole_longitude", (double)NAN);
    const double lat = attributes_number(mapping, "grid_north_pole_latitude", (double)NAN);
    if (!mesh_is_position(lon, lat)) {
        return FAIL(
            fault, EKMAN_ERROR_INPUT,
            "the rotated pole needs grid_north_pole_longitude and grid_north_pole_latitude");
    }
    projection->rotated = true;
    projection->pole_lon = attributes_number(mapping, "north_pole_grid_longitude", 0);
    projection->axes[2] = trig_point(lon, lat);
    projection->axes[0] = trig_point(lon + 180, 90 - lat);
    projection->axes[1] = vector_cross(projection->axes[2], projection->axes[0]);
    return EKMAN_OK;
}

static void unrotate(const struct projection *projection, double *lon, double *lat)
{
    const vector on_map = trig_point(*lon - projection->pole_lon, *lat);
    const vector point = vector_add(vector_add(vector_scale(on_map.x, projection->axes[0]),
                                               vector_scale(on_map.y, projection->axes[1])),
                                    vector_scale(on_map.z, projection->axes[2]));
    *lon = trig_lon(point);
    *lat = trig_lat(point);
}

#ifdef EKMAN_HAVE_PROJ
static void destroy_with_proj(void *subject)
{
    struct projection *projection = subject;
    proj_destroy(projection->transformation);
    proj_context_destroy(projection->context);
}

/* Goes to the longitudes and latitudes of the map's own datum, which needs no shift grids. */
static ekman_status create_with_proj(struct arena *arena, const char *crs,
                                     struct projection *projection)
{
    PJ_CONTEXT *context = projection->context = proj_context_create();
    TRY(ARENA_STATUS(context));
    TRY(arena_defer(arena, destroy_with_proj, projection));
    proj_log_level(context, PJ_LOG_NONE);
    proj_context_set_enable_network(context, 0);

    PJ *map = proj_create(context, crs);
    PJ *globe = map != NULL ? proj_crs_get_geodetic_crs(context, map) : NULL;
    PJ *between =
        globe != NULL ? proj_create_crs_to_crs_from_pj(context, map, globe, NULL, NULL) : NULL;
    projection->transformation =
        between != NULL ? proj_normalize_for_visualization(context, between) : NULL;
    proj_destroy(between);
    proj_destroy(globe);
    proj_destroy(map);
    if (projection->transformation == NULL) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "PROJ cannot use the projection '%.300s'", crs);
    }
    return EKMAN_OK;
}

static void invert_with_proj(const struct projection *projection, double *x, double *y)
{
    const PJ_COORD place =
        proj_trans(projection->transformation, PJ_FWD,
                   proj_coord(*x * projection->scale, *y * projection->scale, 0, 0));
    *x = isfinite(place.xy.x) ? place.xy.x : (double)NAN;
    *y = isfinite(place.xy.y) ? place.xy.y : (double)NAN;
}
#else
static ekman_status create_with_proj(struct arena *arena, const char *crs,
                                     struct projection *projection)
{
    (void)projection;
    return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                "the projection '%.300s' needs PROJ, and Ekman was built without it; give a grid "
                "with longitudes and latitudes in --from",
                crs);
}

static void invert_with_proj(const struct projection *projection, double *x, double *y)
{
    (void)projection;
    *x = *y = (double)NAN;
}
#endif

ekman_status projection_create(struct arena *arena, const attribute_list *mapping, const char *crs,
                               const char *units, struct projection **projection)
{
    TRY(ALLOCATE_ZEROED(arena, *projection, 1));
    if (crs == NULL && crs_is_rotated_pole(mapping)) {
        return create_rotated(arena_fault(arena), mapping, *projection);
    }
    char *definition = NULL;
    TRY(crs_define(arena, mapping, crs, units, &definition, &(*projection)->scale));
    return create_with_proj(arena, definition, *projection);
}

void projection_invert(const struct projection *projection, double *x, double *y, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (projection->rotated) {
            unrotate(projection, &x[i], &y[i]);
        } else {
            invert_with_proj(projection, &x[i], &y[i]);
        }
    }
}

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
    if (axis->count < 2 && axis->bounds == NULL) {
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

/* Each node of this rank's rows is transformed once. */
static ekman_status fill_cells(ekman_grid *grid, struct arena *scratch,
                               const struct projected_axes *axes,
                               const struct projection *projection)
{
    const struct run block = grid_block(grid);
    const int64_t width = axes->x.count + 1;
    const int64_t first_row = block.first / axes->x.count;
    const int64_t node_count =
        (numbers_divide_up(run_end(block), axes->x.count) + 1 - first_row) * width;
    double *lon;
    double *lat;
    TRY(ALLOCATE(scratch, lon, node_count));
    TRY(ALLOCATE(scratch, lat, node_count));
    for (int64_t node = 0; node < node_count; node++) {
        lon[node] = edge_of(&axes->x, node % width);
        lat[node] = edge_of(&axes->y, first_row + node / width);
    }
    projection_invert(projection, lon, lat, node_count);

    /* Where one axis descends, going round the other way keeps the corners anticlockwise. */
    const bool mirrored = (edge_of(&axes->x, 1) > edge_of(&axes->x, 0)) !=
                          (edge_of(&axes->y, 1) > edge_of(&axes->y, 0));
    const int64_t steps[] = {0, mirrored ? width : 1, width + 1, mirrored ? 1 : width};
    const struct mesh *mesh = &grid->mesh;
    for (int32_t cell = 0; cell < block.count; cell++) {
        const int64_t i = (block.first + cell) % axes->x.count;
        const int64_t j = (block.first + cell) / axes->x.count;
        mesh->lon[cell] = axes->x.centres[i];
        mesh->lat[cell] = axes->y.centres[j];
        for (int k = 0; k < 4; k++) {
            const int64_t node = (j - first_row) * width + i + steps[k];
            mesh->corner_lon[mesh_start(mesh, cell) + k] = lon[node];
            mesh->corner_lat[mesh_start(mesh, cell) + k] = lat[node];
        }
    }
    projection_invert(projection, mesh->lon, mesh->lat, block.count);
    return EKMAN_OK;
}

ekman_status projection_record_mapping(ekman_grid *grid, const struct projected_axes *axes)
{
    struct grid_mapping *mapping = &grid->mapping;
    const char *units = axes->units != NULL ? axes->units : "m";
    TRY(DUPLICATE(grid->memory, mapping->x, axes->x.centres, axes->x.count));
    TRY(DUPLICATE(grid->memory, mapping->y, axes->y.centres, axes->y.count));
    TRY(DUPLICATE(grid->memory, mapping->units, units, strlen(units) + 1));
    return attributes_copy(grid->memory, axes->mapping, &mapping->attributes);
}

ekman_status projection_create_grid(ekman_runtime *runtime, struct arena *owner,
                                    const struct projected_axes *axes, ekman_grid **grid)
{
    struct arena *scratch;
    struct projection *projection;
    TRY(grid_begin(runtime, owner, (struct grid_shape){2, {axes->y.count, axes->x.count}}, NULL,
                   grid));
    TRY(check_axis(&runtime->fault, &axes->x, "x"));
    TRY(check_axis(&runtime->fault, &axes->y, "y"));
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(projection_create(scratch, axes->mapping, axes->crs, axes->units, &projection));

    TRY(mesh_allocate((*grid)->memory, grid_block(*grid).count, 4, &(*grid)->mesh));
    TRY(fill_cells(*grid, scratch, axes, projection));
    (*grid)->kind = projection->rotated ? "rotated pole" : "projected";
    arena_destroy(scratch);
    if (axes->crs == NULL) {
        TRY(projection_record_mapping(*grid, axes));
    }
    return grid_finish_mesh(*grid);
}

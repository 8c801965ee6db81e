/* Finds the grids of models with their own coordinate names: MPAS, ICON, WRF, ROMS and FMS. */
#include "base/text.h"
#include "io/cf/conventions.h"

/* Cells are polygons of vertices, and vertices have triangles of cells. Edges are only points. */
ekman_status mpas_find(struct finder *finder)
{
    static const struct {
        const char *suffix;
        const char *nodes;
        const char *faces;
        const char *counts;
    } LOCATIONS[] = {{"Cell", "Vertex", "verticesOnCell", "nEdgesOnCell"},
                     {"Vertex", "Cell", "cellsOnVertex", ""},
                     {"Edge", "", "", ""}};

    for (size_t i = 0; i < COUNT_OF(LOCATIONS); i++) {
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .variables = {finder_variable(finder, "lon", LOCATIONS[i].suffix),
                                               finder_variable(finder, "lat", LOCATIONS[i].suffix)},
                                 .secondary = i > 0,
                                 .radians = true,
                                 .marks_absent_nodes = true,
                                 .first_node = 1};
        if (grid.variables[ROLE_LON] == NULL || grid.variables[ROLE_LON]->rank != 1) {
            continue;
        }
        if (text_is_one_of(attributes_text(dataset_attributes(finder->dataset), "on_a_sphere"),
                           "NO")) {
            return FAIL(
                &finder->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                "the MPAS mesh is planar (on_a_sphere = NO), and has no place on the globe");
        }

        const struct variable *faces = finder_variable(finder, LOCATIONS[i].faces, "");
        const struct variable *node_lon = finder_variable(finder, "lon", LOCATIONS[i].nodes);
        const struct variable *node_lat = finder_variable(finder, "lat", LOCATIONS[i].nodes);
        if (faces != NULL && node_lon != NULL && node_lat != NULL) {
            grid.read = file_grid_read_faces;
            grid.face_dimension = grid.variables[ROLE_LON]->dimensions[0];
            grid.variables[ROLE_FACES] = faces;
            grid.variables[ROLE_COUNTS] = finder_variable(finder, LOCATIONS[i].counts, "");
            grid.variables[ROLE_NODE_LON] = node_lon;
            grid.variables[ROLE_NODE_LAT] = node_lat;
        }
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

/* ICON has grids of cells, vertices and edges, all in radians. */
ekman_status icon_find(struct finder *finder)
{
    static const char *const LOCATIONS[] = {"c", "v", "e"};
    for (size_t i = 0; i < COUNT_OF(LOCATIONS); i++) {
        const struct variable *lon = finder_variable(finder, LOCATIONS[i], "lon");
        const struct variable *lat = finder_variable(finder, LOCATIONS[i], "lat");
        if (lon != NULL && lon->rank == 1 && lat != NULL && lat->rank == 1 &&
            lon->dimensions[0] == lat->dimensions[0]) {
            const struct file_grid grid = {
                .read = file_grid_read_cells,
                .variables = {lon, lat, finder_bounds(lon), finder_bounds(lat)},
                .secondary = i > 0,
                .radians = true};
            TRY(finder_add(finder, grid));
        }
    }
    return EKMAN_OK;
}

/* WRF has mass points and two staggered grids. The files of WPS also have the corners. */
ekman_status wrf_find(struct finder *finder)
{
    static const char *const SUFFIXES[] = {"", "_M", "_U", "_V", "_C"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .variables = {finder_variable(finder, "XLONG", SUFFIXES[i]),
                                               finder_variable(finder, "XLAT", SUFFIXES[i])},
                                 .secondary = i > 1,
                                 .along_grid = true};
        if (!grid.secondary) {
            grid.variables[ROLE_NODE_LON] = finder_variable(finder, "XLONG_C", "");
            grid.variables[ROLE_NODE_LAT] = finder_variable(finder, "XLAT_C", "");
        }
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

/* ROMS has four staggered grids. */
ekman_status roms_find(struct finder *finder)
{
    static const char *const LOCATIONS[] = {"rho", "u", "v", "psi"};
    for (size_t i = 0; i < COUNT_OF(LOCATIONS) && finder_variable(finder, "lon_rho", "") != NULL;
         i++) {
        const struct file_grid grid = {.read = file_grid_read_cells,
                                       .variables = {finder_variable(finder, "lon_", LOCATIONS[i]),
                                                     finder_variable(finder, "lat_", LOCATIONS[i])},
                                       .secondary = i > 0,
                                       .along_grid = true};
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

/* FV3's and MOM6's grid files hold twice as many points as the model has cells, and one more. */
ekman_status supergrid_find(struct finder *finder)
{
    const struct variable *x = finder_variable(finder, "x", "");
    const struct variable *y = finder_variable(finder, "y", "");
    if (x == NULL || y == NULL || x->rank != 2 || !text_is_one_of(x->dimensions[1]->name, "nxp") ||
        x->dimensions[0]->length % 2 == 0 || x->dimensions[1]->length % 2 == 0) {
        return EKMAN_OK;
    }
    struct file_grid grid = {
        .read = file_grid_read_supergrid,
        .name = "supergrid",
        .horizontal = finder_dimensions(x),
        .shape = {2, {x->dimensions[0]->length / 2, x->dimensions[1]->length / 2}}};
    grid.variables[ROLE_NODE_LON] = x;
    grid.variables[ROLE_NODE_LAT] = y;
    return finder_add(finder, grid);
}

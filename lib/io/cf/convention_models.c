/* Models that name their coordinates in their own way: MPAS, ICON, WRF, ROMS, and those on FMS. */
#include "base/text.h"
#include "io/cf/conventions.h"

/* Cells are polygons of vertices, and vertices have triangles of cells. Edges are only points. */
ekman_status mpas_find(struct finder *finder)
{
    static const struct {
        const char *place;
        const char *nodes;
        const char *faces;
        const char *counts;
    } PLACES[] = {{"Cell", "Vertex", "verticesOnCell", "nEdgesOnCell"},
                  {"Vertex", "Cell", "cellsOnVertex", ""},
                  {"Edge", "", "", ""}};

    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .parts = {finder_variable(finder, "lon", PLACES[i].place),
                                           finder_variable(finder, "lat", PLACES[i].place)},
                                 .secondary = i > 0,
                                 .radians = true,
                                 .marks_absent_nodes = true,
                                 .first_node = 1};
        if (grid.parts[ROLE_LON] == NULL || grid.parts[ROLE_LON]->rank != 1) {
            continue;
        }
        if (text_is_one_of(attributes_text(dataset_attributes(finder->dataset), "on_a_sphere"),
                           "NO")) {
            return FAIL(
                &finder->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                "the MPAS mesh is planar (on_a_sphere = NO), and has no place on the globe");
        }

        const struct variable *faces = finder_variable(finder, PLACES[i].faces, "");
        const struct variable *node_lon = finder_variable(finder, "lon", PLACES[i].nodes);
        const struct variable *node_lat = finder_variable(finder, "lat", PLACES[i].nodes);
        if (faces != NULL && node_lon != NULL && node_lat != NULL) {
            grid.read = file_grid_read_faces;
            grid.face_dimension = grid.parts[ROLE_LON]->dimensions[0];
            grid.parts[ROLE_FACES] = faces;
            grid.parts[ROLE_COUNTS] = finder_variable(finder, PLACES[i].counts, "");
            grid.parts[ROLE_NODE_LON] = node_lon;
            grid.parts[ROLE_NODE_LAT] = node_lat;
        }
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

/* Cells, vertices and edges, in radians. */
ekman_status icon_find(struct finder *finder)
{
    static const char *const PLACES[] = {"c", "v", "e"};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        const struct variable *lon = finder_variable(finder, PLACES[i], "lon");
        const struct variable *lat = finder_variable(finder, PLACES[i], "lat");
        if (lon != NULL && lon->rank == 1 && lat != NULL && lat->rank == 1 &&
            lon->dimensions[0] == lat->dimensions[0]) {
            TRY(finder_add(finder, (struct file_grid){
                                       .read = file_grid_read_cells,
                                       .parts = {lon, lat, finder_bounds(lon), finder_bounds(lat)},
                                       .secondary = i > 0,
                                       .radians = true}));
        }
    }
    return EKMAN_OK;
}

/* Mass points, the two staggered grids, and in WPS's files the corners. */
ekman_status wrf_find(struct finder *finder)
{
    static const char *const SUFFIXES[] = {"", "_M", "_U", "_V", "_C"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .parts = {finder_variable(finder, "XLONG", SUFFIXES[i]),
                                           finder_variable(finder, "XLAT", SUFFIXES[i])},
                                 .secondary = i > 1,
                                 .along_grid = true};
        if (!grid.secondary) {
            grid.parts[ROLE_NODE_LON] = finder_variable(finder, "XLONG_C", "");
            grid.parts[ROLE_NODE_LAT] = finder_variable(finder, "XLAT_C", "");
        }
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

/* Four staggered grids. Land holds zeros, so only its mask tells it from the sea. */
ekman_status roms_find(struct finder *finder)
{
    static const char *const PLACES[] = {"rho", "u", "v", "psi"};
    for (size_t i = 0; i < COUNT_OF(PLACES) && finder_variable(finder, "lon_rho", "") != NULL;
         i++) {
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .parts = {finder_variable(finder, "lon_", PLACES[i]),
                                           finder_variable(finder, "lat_", PLACES[i])},
                                 .secondary = i > 0,
                                 .along_grid = true};
        grid.parts[ROLE_MASK] = finder_variable(finder, "mask_", PLACES[i]);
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
    grid.parts[ROLE_NODE_LON] = x;
    grid.parts[ROLE_NODE_LAT] = y;
    return finder_add(finder, grid);
}

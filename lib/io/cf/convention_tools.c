/* Finds grids in the files of remapping tools and couplers: SCRIP, ESMF and OASIS. */
#include <string.h>

#include "base/text.h"
#include "io/cf/conventions.h"

ekman_status scrip_find(struct finder *finder)
{
    const struct variable *lon = finder_variable(finder, "grid_center_lon", "");
    const struct variable *dims = finder_variable(finder, "grid_dims", "");
    struct file_grid grid = {.read = file_grid_read_cells,
                             .name = "grid",
                             .variables = {lon, finder_variable(finder, "grid_center_lat", ""),
                                           finder_variable(finder, "grid_corner_lon", ""),
                                           finder_variable(finder, "grid_corner_lat", "")}};
    grid.variables[ROLE_MASK] = finder_variable(finder, "grid_imask", "");
    grid.variables[ROLE_OTHER] = dims;
    if (lon == NULL || lon->rank != 1) {
        return EKMAN_OK;
    }

    /* The fastest dimension comes first. Some tools write a shape that is not the grid's. */
    const double *lengths;
    if (dims != NULL && dims->rank == 1 && dims->dimensions[0]->length == 2) {
        TRY(reader_read_all(dims, finder->dataset->memory, &lengths));
        if (lengths[0] >= 1 && lengths[1] >= 1 &&
            lengths[0] * lengths[1] == (double)lon->dimensions[0]->length) {
            grid.shape = (struct grid_shape){2, {(int64_t)lengths[1], (int64_t)lengths[0]}};
        }
    }
    return finder_add(finder, grid);
}

ekman_status esmf_find(struct finder *finder)
{
    const struct variable *nodes = finder_variable(finder, "nodeCoords", "");
    const struct variable *faces = finder_variable(finder, "elementConn", "");
    const struct variable *counts = finder_variable(finder, "numElementConn", "");
    if (nodes == NULL || nodes->rank != 2 || faces == NULL || counts == NULL || counts->rank != 1) {
        return EKMAN_OK;
    }

    struct file_grid grid = {.read = file_grid_read_faces,
                             .name = "elements",
                             .horizontal = {1, {counts->dimensions[0]}},
                             .face_dimension = counts->dimensions[0],
                             .first_node =
                                 attributes_number(&faces->attributes, "start_index", 1) == 1};
    grid.variables[ROLE_LON] = grid.variables[ROLE_LAT] =
        finder_variable(finder, "centerCoords", "");
    grid.variables[ROLE_NODE_LON] = grid.variables[ROLE_NODE_LAT] = nodes;
    grid.variables[ROLE_FACES] = faces;
    grid.variables[ROLE_COUNTS] = counts;
    grid.variables[ROLE_MASK] = finder_variable(finder, "elementMask", "");
    TRY(finder_add(finder, grid));

    grid.read = file_grid_read_nodes;
    grid.name = "nodes";
    grid.secondary = true;
    grid.horizontal = (struct horizontal){1, {nodes->dimensions[0]}};
    grid.variables[ROLE_MASK] = finder_variable(finder, "nodeMask", "");
    return finder_add(finder, grid);
}

/* Each grid has a prefix: torc.lon, torc.lat, torc.clo, torc.cla. */
ekman_status oasis_find(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *lon = &finder->dataset->variables.items[i];
        const char *suffix = strrchr(lon->path, '.');
        if (suffix == NULL || strcmp(suffix, ".lon") != 0) {
            continue;
        }
        char *name = NULL;
        TRY(text_append(finder->dataset->memory, &name, "%.*s", (int)(suffix - lon->path),
                        lon->path));
        struct file_grid grid = {.read = file_grid_read_cells,
                                 .name = name,
                                 .variables = {lon, finder_variable(finder, name, ".lat"),
                                               finder_variable(finder, name, ".clo"),
                                               finder_variable(finder, name, ".cla")},
                                 .mask_is_inverted = true};
        grid.variables[ROLE_MASK] = finder_variable(finder, name, ".msk");
        TRY(finder_add(finder, grid));
    }
    return EKMAN_OK;
}

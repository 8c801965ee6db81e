/* Finds UGRID meshes, whose data lie on faces, nodes or edges. */
#include "base/text.h"
#include "grid/create/crs.h"
#include "io/cf/conventions.h"

/* Longitude comes first in UGRID, but not in every file. */
static void set_lon_and_lat(const struct variable *mesh, const char *attribute,
                            enum coordinate_role lon_role, struct file_grid *grid)
{
    const struct variable *first = variable_listed(mesh, attribute, 0);
    const struct variable *second = variable_listed(mesh, attribute, 1);
    if (second != NULL) {
        const bool swapped = finder_coordinate(first) == COORDINATE_LAT;
        grid->variables[lon_role] = swapped ? second : first;
        grid->variables[lon_role + 1] = swapped ? first : second;
    }
}

static const struct variable *find_mapping(const struct variable *mesh,
                                           const struct variable *node_x)
{
    const struct dataset *dataset = mesh->dataset;
    const struct variable *mapping = variable_named_in(node_x, "grid_mapping");
    for (size_t i = 0; i < dataset->variables.count && mapping == NULL; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (variable == mesh || variable_named_in(variable, "mesh") == mesh) {
            mapping = variable_named_in(variable, "grid_mapping");
        }
    }
    return mapping;
}

/* Faces may come second without the attribute that says so. They are then the longer dimension,
 * and the one that data lie on. */
static const struct dimension *find_face_dimension(const struct variable *mesh,
                                                   const struct variable *faces)
{
    const struct dataset *dataset = mesh->dataset;
    const struct dimension *named =
        dataset_dimension(dataset, variable_text(mesh, "face_dimension"));
    if (variable_position(faces, named) >= 0) {
        return named;
    }
    const struct dimension *first = faces->dimensions[0];
    const struct dimension *second = faces->dimensions[1];
    bool transposed = second->length > POLYGON_MAX_CORNERS;
    for (size_t i = 0; i < dataset->variables.count && second->length > first->length; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        transposed |= variable_position(variable, second) >= 0 &&
                      variable_position(variable, first) < 0 &&
                      variable_named_in(variable, "mesh") == mesh;
    }
    return transposed ? second : first;
}

static ekman_status add_location(struct finder *finder, struct file_grid grid,
                                 const struct variable *mesh, const char *location)
{
    char *name = NULL;
    TRY(text_append(finder->dataset->memory, &name, "%s_%s", mesh->path, location));
    grid.name = name;
    return finder_add(finder, grid);
}

static ekman_status add_mesh(struct finder *finder, const struct variable *mesh)
{
    struct file_grid grid = {0};
    set_lon_and_lat(mesh, "node_coordinates", ROLE_NODE_LON, &grid);
    const struct variable *node_x = grid.variables[ROLE_NODE_LON];
    const struct variable *faces = variable_named_in(mesh, "face_node_connectivity");
    if (node_x == NULL || node_x->rank != 1 || faces == NULL || faces->rank != 2) {
        return EKMAN_OK;
    }
    grid.variables[ROLE_FACES] = faces;
    grid.variables[ROLE_OTHER] = mesh;
    grid.variables[ROLE_MAPPING] = find_mapping(mesh, node_x);
    const struct variable *mapping = grid.variables[ROLE_MAPPING];
    const char *units = variable_text(node_x, "units");
    const bool in_angles = text_is_one_of(units, "degree degrees") || crs_is_radians(units);
    grid.on_map = finder_coordinate(node_x) != COORDINATE_LON &&
                  (!in_angles || (mapping != NULL && crs_is_rotated_pole(&mapping->attributes)));
    grid.first_node = attributes_number(&faces->attributes, "start_index", 0) == 1;
    grid.face_dimension = find_face_dimension(mesh, faces);

    struct file_grid on_faces = grid;
    on_faces.read = file_grid_read_faces;
    on_faces.horizontal = (struct horizontal){1, {grid.face_dimension}};
    set_lon_and_lat(mesh, "face_coordinates", ROLE_LON, &on_faces);
    TRY(add_location(finder, on_faces, mesh, "face"));

    grid.secondary = true;
    struct file_grid on_nodes = grid;
    on_nodes.read = file_grid_read_nodes;
    on_nodes.horizontal = (struct horizontal){1, {node_x->dimensions[0]}};
    TRY(add_location(finder, on_nodes, mesh, "node"));

    grid.read = file_grid_read_cells;
    grid.variables[ROLE_NODE_LON] = grid.variables[ROLE_NODE_LAT] = NULL;
    set_lon_and_lat(mesh, "edge_coordinates", ROLE_LON, &grid);
    return add_location(finder, grid, mesh, "edge");
}

ekman_status ugrid_find(struct finder *finder)
{
    for (size_t i = 0; i < finder->dataset->variables.count; i++) {
        const struct variable *variable = &finder->dataset->variables.items[i];
        if (text_is_one_of(variable_text(variable, "cf_role"), "mesh_topology") ||
            text_is_one_of(variable_text(variable, "standard_name"), "mesh_topology")) {
            TRY(add_mesh(finder, variable));
        }
    }
    return EKMAN_OK;
}

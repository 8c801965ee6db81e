/* Reading grids whose cells have their own corners, or share nodes. Each rank reads a block of the
 * nodes, and fetches those that its cells need. */
#include "comm/collective.h"
#include "grid/create/dual.h"
#include "grid/create/finish.h"
#include "grid/create/parts.h"
#include "io/cf/connectivity.h"
#include "io/cf/file_grid_readers.h"
#include "plan/exchange.h"

/* Fetches the positions of `count` nodes. A node number of -1 gives NaN. */
static ekman_status fetch_nodes(const struct file_grid *described, const int64_t *nodes,
                                int64_t count, double *lon, double *lat)
{
    ekman_runtime *runtime = described->dataset->runtime;
    const struct variable *node_lon = described->variables[ROLE_NODE_LON];
    struct horizontal horizontal = finder_dimensions(node_lon);
    horizontal.rank = node_lon == described->variables[ROLE_NODE_LAT] ? 1 : horizontal.rank;
    const int64_t size = grid_shape_size(horizontal_shape(&horizontal));

    struct arena *scratch;
    ekman_distribution *block;
    double *own;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(distribution_create_even(runtime, scratch, size, &block));
    const struct run own_block = distribution_block(block);
    TRY(ALLOCATE(scratch, own, 2 * (int64_t)own_block.count));
    TRY(file_grid_read_lonlat(described, ROLE_NODE_LON, &horizontal, own_block, 1, own,
                              own + own_block.count));
    TRY(exchange_fetch(block, own, 1, nodes, count, lon));
    TRY(exchange_fetch(block, own + own_block.count, 1, nodes, count, lat));
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Fetches corners from nodes that lie in rows and columns, `step` apart along a cell's edge. With
 * `centres`, it fetches the node in the middle of each cell instead. */
static ekman_status fetch_from_rows(const struct file_grid *described, const ekman_grid *grid,
                                    int64_t step, bool centres)
{
    const struct grid_shape shape = grid->shape;
    const int64_t columns = shape.lengths[shape.rank - 1];
    const int64_t rows = shape.lengths[shape.rank - 2];
    const int64_t width = step * columns + 1;
    const int64_t offsets[] = {0, step, step * width + step, step * width};
    const int count = centres ? 1 : 4;

    const struct run block = grid_block(grid);
    int64_t *nodes;
    TRY(ALLOCATE(grid->runtime->scratch, nodes, count * (int64_t)block.count));
    for (int64_t cell = 0; cell < block.count; cell++) {
        const int64_t index = block.first + cell;
        const int64_t node_row =
            index / columns / rows * (step * rows + 1) + index / columns % rows * step;
        for (int k = 0; k < count; k++) {
            nodes[count * cell + k] =
                node_row * width + index % columns * step + (centres ? width + 1 : offsets[k]);
        }
    }
    const struct mesh *mesh = &grid->mesh;
    TRY(fetch_nodes(described, nodes, count * (int64_t)block.count,
                    centres ? mesh->lon : mesh->corner_lon,
                    centres ? mesh->lat : mesh->corner_lat));
    arena_free(nodes);
    return EKMAN_OK;
}

/* The number of corners that each cell lists, or 0 if that is too few for a polygon. */
static int corner_count(const struct file_grid *described)
{
    int64_t counts[2] = {0, 0};
    for (int i = 0; i < 2; i++) {
        const struct variable *corners = described->variables[ROLE_CORNER_LON + i];
        if (corners == NULL ||
            horizontal_count_in(&described->horizontal, corners) != described->horizontal.rank) {
            return 0;
        }
        for (int k = 0; k < corners->rank; k++) {
            const struct dimension *dimension = corners->dimensions[k];
            if (!horizontal_includes(&described->horizontal, dimension) &&
                !dimension_is_time(dimension)) {
                counts[i] = MAX(counts[i], dimension->length);
            }
        }
    }
    return counts[0] == counts[1] && counts[0] >= 3 ? (int)MIN(counts[0], INT32_MAX) : 0;
}

ekman_status file_grid_read_cells(const struct file_grid *described, struct arena *owner,
                                  ekman_grid **grid)
{
    TRY(file_grid_begin(described, owner, grid));
    const struct run block = grid_block(*grid);
    const int width = corner_count(described);
    const struct variable *const *nodes = &described->variables[ROLE_NODE_LON];
    const bool shares_nodes = width == 0 && nodes[0] != NULL && nodes[1] != NULL &&
                              finder_surrounds(nodes[0], described->shape);
    struct mesh *mesh = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, block.count, shares_nodes ? 4 : width, mesh));
    TRY(file_grid_read_lonlat(described, ROLE_LON, &described->horizontal, block, 1, mesh->lon,
                              mesh->lat));

    if (width > 0) {
        TRY(file_grid_read_lonlat(described, ROLE_CORNER_LON, &described->horizontal, block, width,
                                  mesh->corner_lon, mesh->corner_lat));
    } else if (shares_nodes) {
        TRY(fetch_from_rows(described, *grid, 1, false));
    }
    TRY(file_grid_remember_mapping(described, *grid));
    TRY(grid_finish_mesh(*grid));

    /* SCRIP has no other way to give a rectilinear grid. */
    (*grid)->on_axes = (*grid)->zonal != NULL && described->horizontal.rank == 1 &&
                       grid_shape_is_structured(described->shape);
    return EKMAN_OK;
}

ekman_status file_grid_read_supergrid(const struct file_grid *described, struct arena *owner,
                                      ekman_grid **grid)
{
    TRY(file_grid_begin(described, owner, grid));
    TRY(mesh_allocate((*grid)->memory, grid_block(*grid).count, 4, &(*grid)->mesh));
    TRY(fetch_from_rows(described, *grid, 2, true));
    TRY(fetch_from_rows(described, *grid, 2, false));
    return grid_finish_mesh(*grid);
}

/* Reads the corners of a block of faces, and the node number of each corner. */
static ekman_status read_polygons(const struct file_grid *described, struct run faces,
                                  struct arena *arena, struct mesh *mesh, int64_t **nodes)
{
    const struct variable *node_lon = described->variables[ROLE_NODE_LON];
    if (node_lon->rank < 1) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "%s lists no nodes", node_lon->path);
    }
    const struct connectivity connectivity = {described->variables[ROLE_FACES],
                                              described->variables[ROLE_COUNTS],
                                              described->face_dimension,
                                              node_lon->dimensions[0]->length,
                                              described->first_node,
                                              described->marks_absent_nodes};
    struct face_nodes read;
    TRY(connectivity_read(&connectivity, faces, arena, &read));
    TRY(mesh_allocate(arena, faces.count, read.width, mesh));
    *nodes = read.nodes;
    return fetch_nodes(described, *nodes, mesh_start(mesh, mesh->count), mesh->corner_lon,
                       mesh->corner_lat);
}

/* Most files that declare a value for breaks have none, and their cells stay as they are. */
static ekman_status join_parts(ekman_grid *grid, const int64_t *nodes)
{
    const int64_t count = mesh_start(&grid->mesh, grid->mesh.count);
    bool *is_break;
    int64_t breaks = 0;
    TRY(ALLOCATE(grid->runtime->scratch, is_break, count));
    for (int64_t i = 0; i < count; i++) {
        is_break[i] = nodes[i] == CONNECTIVITY_BREAK;
        breaks += is_break[i];
    }
    TRY(collective_add(grid->runtime, &breaks, 1));
    if (breaks > 0) {
        TRY(parts_join(grid, is_break));
    }
    arena_free(is_break);
    return EKMAN_OK;
}

ekman_status file_grid_read_faces(const struct file_grid *described, struct arena *owner,
                                  ekman_grid **grid)
{
    TRY(file_grid_begin(described, owner, grid));
    const struct run block = grid_block(*grid);
    struct mesh *mesh = &(*grid)->mesh;
    int64_t *nodes;
    TRY(read_polygons(described, block, (*grid)->memory, mesh, &nodes));

    for (int32_t cell = 0; cell < mesh->count; cell++) {
        mesh->lon[cell] = mesh->lat[cell] = (double)NAN;
    }
    if (described->variables[ROLE_LON] != NULL && described->variables[ROLE_LAT] != NULL) {
        TRY(file_grid_read_lonlat(described, ROLE_LON, &described->horizontal, block, 1, mesh->lon,
                                  mesh->lat));
    }
    if (attributes_find(&described->variables[ROLE_FACES]->attributes, "polygon_break_value") !=
        NULL) {
        TRY(join_parts(*grid, nodes));
    }
    arena_free(nodes);
    return grid_finish_mesh(*grid);
}

ekman_status file_grid_read_nodes(const struct file_grid *described, struct arena *owner,
                                  ekman_grid **grid)
{
    ekman_runtime *runtime = described->dataset->runtime;
    TRY(file_grid_begin(described, owner, grid));
    const struct run block = grid_block(*grid);
    struct mesh *mesh = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, block.count, 0, mesh));
    TRY(file_grid_read_lonlat(described, ROLE_NODE_LON, &described->horizontal, block, 1, mesh->lon,
                              mesh->lat));

    struct arena *scratch;
    struct run own_block;
    struct mesh faces;
    int64_t *nodes;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(distribution_even_block(runtime, described->face_dimension->length, 0, &own_block));
    TRY(read_polygons(described, own_block, scratch, &faces, &nodes));
    TRY(dual_finish(*grid, &faces, nodes));
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Reading grids whose cells have their own corners, or share nodes. Each rank reads a block of the
 * nodes, and fetches those that its cells need. */
#include <inttypes.h>

#include "comm/collective.h"
#include "grid/create/dual.h"
#include "grid/create/finish.h"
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

/* The connectivity of a block of faces, as it is stored. */
struct connectivity {
    struct run faces;
    double *counts; /* null unless the file has them */
    double *numbers;
    int width;
    bool ragged; /* the faces' numbers follow each other without padding */
};

static ekman_status read_ragged(const struct variable *variable, struct arena *scratch,
                                struct connectivity *stored)
{
    ekman_runtime *runtime = variable->dataset->runtime;
    int64_t total = 0;
    int64_t widest = 0;
    for (int32_t face = 0; face < stored->faces.count; face++) {
        stored->counts[face] = stored->counts[face] > 0 ? MIN(stored->counts[face], INT16_MAX) : 0;
        total += (int64_t)stored->counts[face];
        widest = MAX(widest, (int64_t)stored->counts[face]);
    }
    int64_t first = total;
    TRY(collective_add_below(runtime, &first));
    TRY(collective_max(runtime, &widest, 1));
    if (first + total > variable->dimensions[0]->length || total > INT32_MAX) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "%s is shorter than the faces need",
                    variable->path);
    }
    stored->width = (int)widest;
    TRY(ALLOCATE(scratch, stored->numbers, total));
    return reader_read_range(variable, (struct run){first, (int32_t)total, 0}, stored->numbers);
}

static ekman_status read_connectivity(const struct file_grid *described, struct arena *scratch,
                                      struct connectivity *stored)
{
    const struct horizontal faces = {1, {described->face_dimension}};
    const struct variable *variable = described->variables[ROLE_FACES];
    const struct variable *counts = described->variables[ROLE_COUNTS];
    TRY(attributes_check_numbers(arena_fault(scratch), &variable->attributes, "start_index", 1, 1));
    if (counts != NULL && counts->rank == 1 && counts->dimensions[0] == described->face_dimension) {
        TRY(ALLOCATE(scratch, stored->counts, stored->faces.count));
        TRY(reader_read_cells(counts, &faces, stored->faces, stored->counts));
    }
    stored->ragged = variable->rank == 1 && stored->counts != NULL;
    if (stored->ragged) {
        return read_ragged(variable, scratch, stored);
    }

    const int position = variable_position(variable, described->face_dimension);
    if (variable->rank != 2 || position < 0 ||
        variable->dimensions[1 - position]->length > POLYGON_MAX_CORNERS) {
        return FAIL(arena_fault(scratch), EKMAN_ERROR_INPUT,
                    "%s does not list up to %d nodes for each face", variable->path,
                    POLYGON_MAX_CORNERS);
    }
    stored->width = (int)variable->dimensions[1 - position]->length;
    TRY(ALLOCATE(scratch, stored->numbers, (int64_t)stored->width * stored->faces.count));
    return reader_read_cells(variable, &faces, stored->faces, stored->numbers);
}

/* Faces are padded with a fill value, with a number before the first, or with anything at all
 * beyond their count. */
static ekman_status convert_node_numbers(const struct file_grid *described,
                                         const struct connectivity *stored, int64_t *nodes)
{
    const int64_t node_count = described->variables[ROLE_NODE_LON]->dimensions[0]->length;
    const double *numbers = stored->numbers;
    for (int32_t face = 0; face < stored->faces.count; face++) {
        for (int k = 0; k < stored->width; k++, nodes++) {
            const bool counts = stored->counts == NULL || k < stored->counts[face];
            const double node = counts ? numbers[k] - (double)described->first_node : -1;
            const bool is_absent = node == (double)node_count && described->marks_absent_nodes;
            if (node >= (double)node_count && !is_absent) {
                return FAIL(&described->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                            "%s names node %.0f, but the %" PRId64
                            " nodes are numbered from %" PRId64
                            " (see its start_index and _FillValue)",
                            described->variables[ROLE_FACES]->path, numbers[k], node_count,
                            described->first_node);
            }
            *nodes = node >= 0 && !is_absent ? (int64_t)node : -1;
        }
        numbers += stored->ragged ? (int)stored->counts[face] : stored->width;
    }
    return EKMAN_OK;
}

/* Reads the corners of a block of faces, and the node number of each corner. */
static ekman_status read_polygons(const struct file_grid *described, struct run faces,
                                  struct arena *arena, struct mesh *mesh, int64_t **nodes)
{
    struct arena *scratch;
    struct connectivity stored = {.faces = faces};
    if (described->variables[ROLE_NODE_LON]->rank < 1) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "%s lists no nodes",
                    described->variables[ROLE_NODE_LON]->path);
    }
    TRY(arena_create(described->dataset->runtime->scratch, &scratch));
    TRY(read_connectivity(described, scratch, &stored));
    TRY(mesh_allocate(arena, faces.count, stored.width, mesh));
    TRY(ALLOCATE(arena, *nodes, mesh_start(mesh, mesh->count)));
    TRY(convert_node_numbers(described, &stored, *nodes));
    arena_destroy(scratch);
    return fetch_nodes(described, *nodes, mesh_start(mesh, mesh->count), mesh->corner_lon,
                       mesh->corner_lat);
}

ekman_status file_grid_read_faces(const struct file_grid *described, struct arena *owner,
                                  ekman_grid **grid)
{
    TRY(file_grid_begin(described, owner, grid));
    const struct run block = grid_block(*grid);
    struct mesh *mesh = &(*grid)->mesh;
    int64_t *nodes;
    TRY(read_polygons(described, block, (*grid)->memory, mesh, &nodes));
    arena_free(nodes);

    for (int32_t cell = 0; cell < mesh->count; cell++) {
        mesh->lon[cell] = mesh->lat[cell] = (double)NAN;
    }
    if (described->variables[ROLE_LON] != NULL && described->variables[ROLE_LAT] != NULL) {
        TRY(file_grid_read_lonlat(described, ROLE_LON, &described->horizontal, block, 1, mesh->lon,
                                  mesh->lat));
    }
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

/* Locates each target's centre in the source, and calls the method's function for it. */
#include "weights/locate_targets.h"

#include "grid/search/point_locate.h"
#include "grid/search/voronoi.h"

/* Targets are taken in tiles, because neighbouring ones search the same cells. */
enum {
    TILE_ROWS = 4,
    TILE_COLUMNS = BATCH_SIZE / TILE_ROWS,
};

struct task {
    const struct point_method *method;
    const ekman_grid *target;
    const struct zonal *zonal;
    struct selection centres; /* empty while the target is zonal and stays where it is */
    struct search_mesh searched;
    int32_t count;
    int64_t row_length; /* from a target to the one that probably lies next to it in the next row */
    int64_t tiles_per_row;
};

struct centre {
    int64_t index;
    double lon;
    double lat;
};

/* The row of a zonal target that the last centre lay in, which saves looking up the next. */
struct row_hint {
    int32_t first; /* positions, from `first` to before `end` */
    int32_t end;
    struct zonal_cell cell; /* at `first` */
};

static struct zonal_cell find_zonal_cell(const ekman_grid *target, int32_t position,
                                         struct row_hint *hint)
{
    if (position < hint->first || position >= hint->end) {
        const ekman_distribution *distribution = target->distribution;
        const int64_t index = distribution_index(distribution, position);
        const struct zonal_cell cell = zonal_cell_at(target->zonal, index);
        const int64_t in_row = zonal_index(target->zonal, cell.row + 1, 0) - index;
        const int64_t known =
            distribution->order.count == 1 ? MIN(in_row, distribution->count - position) : 1;
        *hint = (struct row_hint){position, position + (int32_t)known, cell};
    }
    return (struct zonal_cell){hint->cell.row, hint->cell.column + position - hint->first};
}

ALWAYS_INLINE bool read_centre(const struct task *task, int32_t position, struct row_hint *hint,
                               struct centre *centre)
{
    const struct mesh *mesh = &task->centres.mesh;
    if (mesh->roles != NULL) {
        *centre = (struct centre){mesh->indices[position], mesh->lon[position],
                                  CLAMP(mesh->lat[position], -90, 90)};
        return mesh->roles[position] & MESH_HAS_CENTRE;
    }
    const struct zonal *zonal = task->target->zonal;
    const struct zonal_cell cell = find_zonal_cell(task->target, position, hint);
    *centre = (struct centre){zonal_index(zonal, cell.row, cell.column),
                              zonal_centre_lon(zonal, cell), zonal->lat.centres[cell.row]};
    return !grid_is_copy(task->target, position);
}

/* Reads the targets of a tile that have a centre, and returns their number. */
static int read_tile(const struct task *task, int32_t tile, int64_t *indices,
                     struct batch_points *points)
{
    const int64_t first_row = tile / task->tiles_per_row * TILE_ROWS;
    const int64_t first_column = tile % task->tiles_per_row * TILE_COLUMNS;
    const int64_t columns = MIN(TILE_COLUMNS, task->row_length - first_column);
    struct row_hint hint = {0};
    int count = 0;
    for (int64_t row = first_row; row < first_row + TILE_ROWS; row++) {
        const int64_t first = row * task->row_length + first_column;
        for (int64_t at = first; at < MIN(first + columns, task->count); at++) {
            struct centre centre;
            if (read_centre(task, (int32_t)at, &hint, &centre)) {
                indices[count] = centre.index;
                points->lon[count] = centre.lon;
                points->lat[count++] = centre.lat;
            }
        }
    }
    for (int lane = count; lane < BATCH_SIZE; lane++) {
        points->lon[lane] = points->lat[lane] = 0;
    }
    batch_convert(points);
    return count;
}

static ekman_status locate_target(const struct task *task, struct located_target *located,
                                  const struct located_batch *batch_found, int lane)
{
    if (task->zonal != NULL) {
        located->row = zonal_stencil_locate(task->zonal, located->lon, located->lat);
        return located->row.exists ? task->method->on_zonal(located) : EKMAN_OK;
    }
    located->cell_is_nearest = batch_found->cells[lane] >= 0;
    if (located->cell_is_nearest) {
        point_locate_open(located->searched, batch_found, lane, &located->cell);
    } else {
        TRY(search_mesh_locate(located->searched, &located->search, located->point,
                               &located->cell));
    }
    return located->cell.id >= 0 ? task->method->on_mesh(located) : EKMAN_OK;
}

static ekman_status locate_tile(struct cell_loop_thread *thread, int32_t tile)
{
    const struct task *task = thread->shared;
    struct located_target *located = thread->own;
    if (located->thread == NULL) {
        *located = (struct located_target){
            .thread = thread,
            .zonal = task->zonal,
            .searched = &task->searched,
            .cell.id = -1,
            .search = {.bvh = &task->searched.bvh, .scratch = thread->scratch},
            .nearby_of = -1};
    }
    int64_t indices[BATCH_SIZE];
    struct batch_points points;
    const int count = read_tile(task, tile, indices, &points);

    struct located_batch batch_found;
    if (task->zonal == NULL) {
        TRY(point_locate_batch(located->searched, &located->search, &points, count, &batch_found));
        if (!task->method->by_distance) {
            batch_areas(&batch_found.polygons, batch_found.areas);
        }
    }

    for (int lane = 0; lane < count; lane++) {
        located->target = indices[lane];
        located->lon = points.lon[lane];
        located->lat = points.lat[lane];
        located->point = batch_point(&points, lane);
        TRY(locate_target(task, located, &batch_found, lane));
    }
    return EKMAN_OK;
}

/* The centres of a zonal grid as a mesh, so that they can be moved. */
static ekman_status list_centres(struct arena *arena, struct task *task)
{
    struct mesh mesh;
    TRY(mesh_allocate(arena, task->target->distribution->count, 0, &mesh));
    TRY(mesh_allocate_labels(arena, &mesh));
    struct row_hint hint = {0};
    for (int32_t k = 0; k < mesh.count; k++) {
        struct centre centre;
        mesh.roles[k] = read_centre(task, k, &hint, &centre) ? MESH_HAS_CENTRE : 0;
        mesh.corner_counts[k] = 0;
        mesh.indices[k] = centre.index;
        mesh.lon[k] = centre.lon;
        mesh.lat[k] = centre.lat;
    }
    task->centres.mesh = mesh;
    return EKMAN_OK;
}

ekman_status locate_targets(const ekman_grid *source, const ekman_grid *target,
                            const struct point_method *method, ekman_weights *weights)
{
    ekman_runtime *runtime = source->runtime;
    struct task task = {.method = method,
                        .target = target,
                        .zonal = source->zonal,
                        .centres = {target->mesh, MESH_HAS_CENTRE}};
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));

    if (source->zonal == NULL) {
        struct selection cells = {source->mesh, MESH_SOURCE};
        if (grid_corner_count(source) == 0) {
            TRY(voronoi_cells(source, scratch, &cells.mesh));
        }
        if (target->zonal != NULL && runtime->size > 1) {
            TRY(list_centres(scratch, &task));
        }
        /* The reach is a little longer than the method's, because boxes are floats. */
        TRY(overlap_fetch_pair(runtime, scratch, &task.centres, &cells, method->reach + 0.01));
        TRY(search_mesh_create(runtime, scratch, &cells, &task.searched));
    }

    const struct grid_shape shape = target->shape;
    task.count =
        task.centres.mesh.roles != NULL ? task.centres.mesh.count : target->distribution->count;
    task.row_length = grid_shape_is_structured(shape) && source->zonal == NULL
                          ? shape.lengths[shape.rank - 1]
                          : TILE_COLUMNS;
    task.tiles_per_row = numbers_divide_up(task.row_length, TILE_COLUMNS);
    const int64_t tiles =
        task.tiles_per_row * numbers_divide_up(task.count, TILE_ROWS * task.row_length);
    TRY(cell_loop_run(weights, (int32_t)tiles, 200 * (int64_t)task.count, locate_tile, &task,
                      sizeof(struct located_target)));
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status locate_nearby(struct located_target *located, double reach)
{
    if (located->nearby_of == located->cell.id) {
        return EKMAN_OK;
    }
    located->nearby_of = located->cell.id;
    return search_mesh_nearby(located->searched, &located->search, located->cell.id, reach,
                              &located->nearby);
}

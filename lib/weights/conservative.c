/* Weights from the exact overlaps of cells, for each pairing of zonal grids and meshes.
 *
 * A zonal side is known on every rank, so nothing moves and nothing is searched. Of two meshes,
 * the finer stays where it is and the coarser comes to it.
 */
#include <string.h>

#include "grid/search/search_mesh.h"
#include "sphere/clip.h"
#include "sphere/lonlat_overlap_simd.h"
#include "weights/cell_loop.h"
#include "weights/centroid.h"
#include "weights/method.h"
#include "weights/snap.h"

struct grid_pairing {
    const ekman_grid *source;
    const ekman_grid *target;
    bool sloped;
    struct rounding rounding;

    /* If either grid is a mesh, this is the one whose cells the loop goes through. */
    struct selection walked;
    bool walks_source;

    /* If both are meshes, this is the other one, prepared for clipping. */
    struct search_mesh searched;
    vector *corners;
    vector *normals;
    bool *convex;
    double *areas;
};

/* `source_centroid` is needed only for sloped links. */
ALWAYS_INLINE void add_overlap(struct cell_loop_thread *thread, int64_t source, int64_t target,
                               const struct extent *overlap, double target_area,
                               const vector *source_centroid)
{
    if (source_centroid == NULL) {
        links_add(&thread->writer, target, source, overlap->area / target_area);
        return;
    }
    const struct frame frame = vector_frame(*source_centroid);
    const double terms[] = {overlap->area / target_area,
                            vector_dot(overlap->moment, frame.east) / target_area,
                            vector_dot(overlap->moment, frame.north) / target_area};
    links_add_terms(&thread->writer, target, source, terms, 3);
}

/* The part of a source row that lies in the current target row. */
struct row_overlap {
    int32_t row;
    double south;
    double north;
    double area; /* per degree of longitude */
};

struct row_overlaps {
    bool started;
    int32_t target_row;
    double area; /* of the target row, per degree of longitude */
    LIST(struct row_overlap) list;
};

static const double NOISE_DEGREES = POLYGON_NOISE * TRIG_DEGREES;

static ekman_status find_row_overlaps(struct cell_loop_thread *thread, int32_t target_row)
{
    const struct grid_pairing *pair = thread->shared;
    struct row_overlaps *rows = thread->own;
    const struct lonlat_axis *own = &pair->target->zonal->lat;
    const double *given = &own->intervals.edges[own->interval_of[target_row]];
    const struct lonlat_axis *other = &pair->source->zonal->lat;
    const struct intervals *intervals = &other->intervals;
    const double edges[] = {snap_lat(intervals, given[0], pair->rounding.lat, given[1] - given[0]),
                            snap_lat(intervals, given[1], pair->rounding.lat, given[1] - given[0])};

    rows->started = true;
    rows->area = lonlat_box_band_area(edges[0], edges[1]);
    rows->target_row = target_row;
    rows->list.count = 0;
    const int32_t first = intervals_find_lat(intervals, edges[0]);
    const int32_t last = intervals_find_lat(intervals, edges[1]);
    for (int32_t step = 0; step <= last - first; step++) {
        /* Ascending indices save the planner a sort. */
        const int32_t k = other->interval_of[0] == 0 ? first + step : last - step;
        struct row_overlap part = {intervals->cells[k], MAX(edges[0], intervals->edges[k]),
                                   MIN(edges[1], intervals->edges[k + 1]), 0};
        if (part.row != INTERVALS_GAP && part.north - part.south > NOISE_DEGREES) {
            part.area = lonlat_box_band_area(part.south, part.north);
            TRY(LIST_ADD(thread->scratch, rows->list, part));
        }
    }
    return EKMAN_OK;
}

static void overlap_row(struct cell_loop_thread *thread, const struct row_overlap *part,
                        double west, double east, int64_t target, double target_area)
{
    const struct grid_pairing *pair = thread->shared;
    const struct zonal *source = pair->source->zonal;
    const struct intervals *columns = zonal_columns(source, part->row);
    const int64_t row_start = zonal_index(source, part->row, 0);

    for (int64_t k = intervals_find_lon(columns, west); west < east; k++) {
        const double end = MIN(east, intervals_edge(columns, k + 1));
        const int32_t column = intervals_cell(columns, k);
        if (column != INTERVALS_GAP && end - west > NOISE_DEGREES) {
            struct extent overlap = {.area = part->area * (end - west)};
            vector centroid;
            if (pair->sloped) {
                overlap.moment = lonlat_box_moment(west, end, part->south, part->north);
                centroid = centroid_of_zonal(source, (struct zonal_cell){part->row, column});
            }
            add_overlap(thread, row_start + column, target, &overlap, target_area,
                        pair->sloped ? &centroid : NULL);
        }
        west = MAX(west, end);
    }
}

/* Two zonal grids: an overlap is a product of one in latitude and one in longitude. */
static ekman_status overlap_zonal_cell(struct cell_loop_thread *thread, int32_t position)
{
    const struct grid_pairing *pair = thread->shared;
    const struct row_overlaps *rows = thread->own;
    const ekman_grid *target = pair->target;
    if (grid_is_copy(target, position)) {
        return EKMAN_OK;
    }
    const int64_t index = distribution_index(target->distribution, position);
    const struct zonal_cell cell = zonal_cell_at(target->zonal, index);
    if (!rows->started || rows->target_row != cell.row) {
        TRY(find_row_overlaps(thread, cell.row));
    }

    const struct intervals *columns = zonal_columns(target->zonal, cell.row);
    const int32_t interval = zonal_interval(target->zonal, cell.column);
    double west = intervals_edge(columns, interval);
    double east = intervals_edge(columns, interval + 1);
    if (pair->rounding.lon > 0 && !zonal_is_reduced(pair->source->zonal)) {
        const struct intervals *others = &pair->source->zonal->lon.intervals;
        const double width = east - west;
        west = snap_lon(others, west, pair->rounding.lon, width);
        east = snap_lon(others, east, pair->rounding.lon, width);
    }
    for (size_t i = 0; i < rows->list.count; i++) {
        overlap_row(thread, &rows->list.items[i], west, east, index, rows->area * (east - west));
    }
    return EKMAN_OK;
}

/* The zonal grid of a pair that has one, whether it is the source or the target. */
static const struct zonal *zonal_side(const struct grid_pairing *pair)
{
    return (pair->walks_source ? pair->target : pair->source)->zonal;
}

/* `centroid` is the cell's own, and is needed only for sloped links. */
ALWAYS_INLINE void add_lonlat_overlaps(struct cell_loop_thread *thread, int32_t cell,
                                       double own_area, const vector *centroid,
                                       const struct lonlat_overlap *overlaps, size_t count)
{
    const struct grid_pairing *pair = thread->shared;
    const struct zonal *zonal = zonal_side(pair);
    const int64_t index = pair->walked.mesh.indices[cell];
    for (size_t i = 0; i < count; i++) {
        const struct zonal_cell other = {overlaps[i].row, overlaps[i].column};
        if (pair->walks_source) {
            for (int32_t k = other.column; k >= 0; k = zonal_next_duplicate(zonal, k)) {
                add_overlap(thread, index, zonal_index(zonal, other.row, k), &overlaps[i].extent,
                            zonal_area(zonal, other.row, k), centroid);
            }
        } else {
            const vector others = centroid != NULL ? centroid_of_zonal(zonal, other) : (vector){0};
            add_overlap(thread, zonal_index(zonal, other.row, other.column), index,
                        &overlaps[i].extent, own_area, centroid != NULL ? &others : NULL);
        }
    }
}

static ekman_status scan_cell(struct cell_loop_thread *thread, int32_t cell)
{
    const struct grid_pairing *pair = thread->shared;
    struct lonlat_overlap_scan *scan = thread->own;
    scan->lonlat = &zonal_side(pair)->lonlat;
    scan->scratch = thread->scratch;
    scan->with_moments = pair->sloped;

    vector corners[POLYGON_MAX_CORNERS];
    const struct polygon polygon = mesh_polygon(&pair->walked.mesh, cell, corners);
    TRY(lonlat_overlap_scan(scan, polygon));

    const vector centroid = pair->sloped ? centroid_of_polygon(polygon) : (vector){0};
    add_lonlat_overlaps(thread, cell, pair->walks_source ? 0 : polygon_area(polygon),
                        pair->sloped ? &centroid : NULL, scan->overlaps.items,
                        scan->overlaps.count);
    return EKMAN_OK;
}

/* A mesh and a zonal grid: small cells go through vector lanes, and the others one by one. */
static ekman_status scan_batch(struct cell_loop_thread *thread, int32_t number)
{
    const struct grid_pairing *pair = thread->shared;
    const struct mesh *mesh = &pair->walked.mesh;
    const int32_t first = number * BATCH_SIZE;
    struct lonlat_overlap_simd simd;
    double areas[BATCH_SIZE] = {0};
    if (!pair->sloped) {
        struct polygon_batch batch;
        mesh_load_batch(mesh, first, &batch);
        if (!pair->walks_source) {
            batch_areas(&batch, areas);
        }
        lonlat_overlap_simd_find(&zonal_side(pair)->lonlat, &batch, &simd);
    }

    for (int lane = 0; lane < MIN(BATCH_SIZE, mesh->count - first); lane++) {
        const int32_t cell = first + lane;
        if (!(mesh->roles[cell] & pair->walked.role)) {
            continue;
        }
        if (!pair->sloped && simd.found[lane] && mesh_fits_batch(mesh, cell)) {
            struct lonlat_overlap overlaps[4];
            const size_t count = lonlat_overlap_simd_list(&simd, lane, overlaps);
            add_lonlat_overlaps(thread, cell, areas[lane], NULL, overlaps, count);
        } else {
            TRY(scan_cell(thread, cell));
        }
    }
    return EKMAN_OK;
}

/* Two meshes: clips a cell against each cell of the other mesh that it may overlap. */
static ekman_status clip_cell(struct cell_loop_thread *thread, int32_t cell, struct polygon polygon,
                              struct bbox box, double own_area)
{
    const struct grid_pairing *pair = thread->shared;
    const struct mesh *mesh = &pair->walked.mesh;
    const struct search_mesh *searched = &pair->searched;
    struct bvh_search *search = thread->own;
    TRY(bvh_find(search, &box));

    const double own_size = bbox_diagonal(&box);
    for (size_t i = 0; i < search->found.count; i++) {
        const int32_t other = search->found.items[i];
        const int64_t start = mesh_start(&searched->mesh, other);
        const struct window window = {{pair->corners + start, searched->mesh.corner_counts[other]},
                                      pair->convex[other] ? pair->normals + start : NULL};
        const struct extent overlap = clip_overlap(polygon, window, pair->sloped);
        if (isnan(overlap.area)) {
            return FAIL(arena_fault(thread->scratch), EKMAN_ERROR_LIMIT,
                        "two cells cross each other too often to be clipped");
        }
        if (overlap.area <= POLYGON_NOISE * own_size &&
            (overlap.area <= 0 ||
             overlap.area <= POLYGON_NOISE * bbox_diagonal(&searched->boxes[other]))) {
            continue;
        }

        vector centroid;
        if (pair->sloped) {
            centroid = centroid_of_polygon(pair->walks_source ? polygon : window.polygon);
        }
        const int64_t indices[] = {searched->mesh.indices[other], mesh->indices[cell]};
        add_overlap(thread, indices[pair->walks_source], indices[!pair->walks_source], &overlap,
                    pair->walks_source ? pair->areas[other] : own_area,
                    pair->sloped ? &centroid : NULL);
    }
    return EKMAN_OK;
}

static ekman_status clip_batch(struct cell_loop_thread *thread, int32_t number)
{
    const struct grid_pairing *pair = thread->shared;
    const struct mesh *mesh = &pair->walked.mesh;
    const int32_t first = number * BATCH_SIZE;
    const int count = MIN(BATCH_SIZE, mesh->count - first);
    struct polygon_batch batch;
    struct bbox boxes[BATCH_SIZE];
    mesh_load_batch(mesh, first, &batch);
    batch_boxes(&batch, &batch.corners[0], boxes);

    struct bbox focus = BBOX_EMPTY;
    for (int lane = 0; lane < count; lane++) {
        bbox_include(&focus, &boxes[lane]);
    }
    struct bvh_search *search = thread->own;
    search->bvh = &pair->searched.bvh;
    search->scratch = thread->scratch;
    bvh_focus(search, focus);

    for (int lane = 0; lane < count; lane++) {
        const int32_t cell = first + lane;
        if (mesh->roles[cell] & pair->walked.role) {
            vector corners[POLYGON_MAX_CORNERS];
            const bool fits = mesh_fits_batch(mesh, cell);
            const struct polygon polygon =
                fits ? batch_polygon(&batch, lane, mesh->corner_counts[cell], corners)
                     : mesh_polygon(mesh, cell, corners);
            TRY(clip_cell(thread, cell, polygon, fits ? boxes[lane] : polygon_box(polygon),
                          pair->walks_source ? 0 : polygon_area(polygon)));
        }
    }
    return EKMAN_OK;
}

static ekman_status prepare_windows(ekman_runtime *runtime, struct arena *scratch,
                                    struct grid_pairing *pair, const struct selection *cells)
{
    const int32_t count = cells->mesh.count;
    TRY(search_mesh_create(runtime, scratch, cells, &pair->searched));
    TRY(ALLOCATE(scratch, pair->corners, mesh_start(&cells->mesh, count)));
    TRY(ALLOCATE(scratch, pair->normals, mesh_start(&cells->mesh, count)));
    TRY(ALLOCATE(scratch, pair->convex, count));
    TRY(ALLOCATE(scratch, pair->areas, count));

#pragma omp parallel for num_threads(runtime_threads_for(runtime, 30 * (int64_t)count))
    for (int32_t cell = 0; cell < count; cell++) {
        if (cells->mesh.roles[cell] & cells->role) {
            const int64_t start = mesh_start(&cells->mesh, cell);
            const struct polygon polygon = mesh_polygon(&cells->mesh, cell, pair->corners + start);
            pair->convex[cell] = clip_prepare(polygon, pair->normals + start);
            pair->areas[cell] = polygon_area(polygon);
        }
    }
    return EKMAN_OK;
}

/* Makes a mesh's corners a copy that may be changed. */
static ekman_status copy_corners(struct arena *scratch, struct mesh *mesh)
{
    const struct mesh given = *mesh;
    TRY(DUPLICATE(scratch, mesh->corner_lon, given.corner_lon, mesh_start(mesh, mesh->count)));
    return DUPLICATE(scratch, mesh->corner_lat, given.corner_lat, mesh_start(mesh, mesh->count));
}

/* The target's cells, where duplicates with wrong corners have those of their sources. */
static ekman_status target_cells(const ekman_grid *target, struct arena *scratch, struct mesh *mesh)
{
    *mesh = target->mesh;
    if (target->borrowed.count == 0) {
        return EKMAN_OK;
    }
    TRY(copy_corners(scratch, mesh));
    TRY(DUPLICATE(scratch, mesh->corner_counts, target->mesh.corner_counts, mesh->count));
    TRY(DUPLICATE(scratch, mesh->roles, target->mesh.roles, mesh->count));
    for (size_t i = 0; i < target->borrowed.count; i++) {
        const struct borrowed_corners *borrowed = &target->borrowed.items[i];
        const int64_t start = mesh_start(mesh, borrowed->position);
        memcpy(mesh->corner_lon + start, borrowed->lon, sizeof borrowed->lon);
        memcpy(mesh->corner_lat + start, borrowed->lat, sizeof borrowed->lat);
        mesh->corner_counts[borrowed->position] = (uint16_t)borrowed->count;
        mesh->roles[borrowed->position] |= MESH_TARGET;
    }
    return EKMAN_OK;
}

static ekman_status walk_cells(const struct grid_pairing *pair, int64_t work,
                               ekman_weights *weights)
{
    const int32_t batches = mesh_batch_count(&pair->walked.mesh);
    return zonal_side(pair) != NULL
               ? cell_loop_run(weights, batches, work, scan_batch, pair,
                               sizeof(struct lonlat_overlap_scan))
               : cell_loop_run(weights, batches, work, clip_batch, pair, sizeof(struct bvh_search));
}

/* Only the links show whether a mesh shares edges with the other grid. If it does and they are
 * rounded, its corners are moved and the links are made again. */
static ekman_status overlap_mesh(struct grid_pairing *pair, struct arena *scratch, int64_t work,
                                 ekman_weights *weights)
{
    ekman_weights *trial;
    TRY(links_create(weights->runtime, scratch, weights->source_size, weights->target_size,
                     weights->rule, weights->form, &trial));
    TRY(walk_cells(pair, work, trial));
    TRY(snap_is_needed(pair->source, pair->target, pair->rounding, trial,
                       &weights->has_rounded_edges));
    if (!weights->has_rounded_edges || weights->keeps_slivers) {
        arena_adopt(weights->memory, trial->memory);
        for (size_t b = 0; b < trial->blocks.count; b++) {
            TRY(LIST_ADD(weights->memory, weights->blocks, trial->blocks.items[b]));
        }
        return EKMAN_OK;
    }

    ekman_weights_destroy(&trial);
    TRY(copy_corners(scratch, &pair->walked.mesh));
    if (zonal_side(pair) != NULL) {
        snap_to_zonal(&pair->walked, zonal_side(pair), pair->rounding);
    } else {
        TRY(snap_to_mesh(weights->runtime, &pair->walked, &pair->searched, pair->rounding));
    }
    return walk_cells(pair, work, weights);
}

ekman_status conservative_compute(const ekman_grid *source, const ekman_grid *target,
                                  ekman_weights *weights)
{
    ekman_runtime *runtime = source->runtime;
    struct grid_pairing pair = {
        .source = source, .target = target, .sloped = weights->form == LINKS_SLOPED};
    const int64_t work = 200 * ((int64_t)source->distribution->count + target->distribution->count);
    TRY(snap_find_rounding(source, target, &pair.rounding));
    if (source->zonal != NULL && target->zonal != NULL) {
        weights->has_rounded_edges = pair.rounding.lon > 0 || pair.rounding.lat > 0;
        pair.rounding = weights->keeps_slivers ? (struct rounding){0} : pair.rounding;
        return cell_loop_run(weights, target->distribution->count, work / 40, overlap_zonal_cell,
                             &pair, sizeof(struct row_overlaps));
    }

    struct arena *scratch;
    struct selection sides[] = {{.role = MESH_TARGET}, {source->mesh, MESH_SOURCE}};
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(target_cells(target, scratch, &sides[0].mesh));
    const bool has_zonal = source->zonal != NULL || target->zonal != NULL;
    pair.walks_source =
        has_zonal ? target->zonal != NULL : weights->source_size >= weights->target_size;
    pair.walked = sides[pair.walks_source];
    if (!has_zonal) {
        struct selection coarser = sides[!pair.walks_source];
        TRY(overlap_fetch_pair(runtime, scratch, &pair.walked, &coarser, 0));
        TRY(prepare_windows(runtime, scratch, &pair, &coarser));
    }
    TRY(overlap_mesh(&pair, scratch, work, weights));
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Weights from the exact overlaps of cells, for each pairing of zonal grids and meshes.
 *
 * A zonal side is known on every rank, so nothing moves and nothing is searched. Of two meshes,
 * the finer stays where it is and the coarser comes to it.
 */
#include "grid/search/search_mesh.h"
#include "sphere/lonlat_box.h"
#include "sphere/clip.h"
#include "sphere/lonlat_overlap_simd.h"
#include "weights/centroid.h"
#include "weights/method.h"
#include "weights/cell_loop.h"

struct pairing {
    const ekman_grid *source;
    const ekman_grid *target;
    bool sloped;

    /* Where there is a mesh: the one whose cells are taken in turn. */
    struct selection walked;
    bool walks_source;

    /* Where there are two: the other, prepared for clipping. */
    struct patch patch;
    vector *corners;
    vector *normals;
    bool *convex;
    double *areas;
};

/* `source_centroid` is needed only for sloped links. */
ALWAYS_INLINE void add_overlap(struct sweeper *sweeper, int64_t source, int64_t target,
                               const struct extent *overlap, double target_area,
                               const vector *source_centroid)
{
    if (source_centroid == NULL) {
        links_add(&sweeper->writer, target, source, overlap->area / target_area);
        return;
    }
    const struct frame frame = vector_frame(*source_centroid);
    const double terms[] = {overlap->area / target_area,
                            vector_dot(overlap->moment, frame.east) / target_area,
                            vector_dot(overlap->moment, frame.north) / target_area};
    links_add_terms(&sweeper->writer, target, source, terms, 3);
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
    LIST(struct row_overlap) list;
};

static const double NOISE_DEGREES = POLYGON_NOISE * TRIG_DEGREES;

static ekman_status find_row_overlaps(struct sweeper *sweeper, int32_t target_row)
{
    const struct pairing *pairing = sweeper->shared;
    struct row_overlaps *rows = sweeper->own;
    const struct axis *own = &pairing->target->zonal->lat;
    const double *edges = &own->ruler.edges[own->intervals[target_row]];
    const struct axis *other = &pairing->source->zonal->lat;
    const struct ruler *ruler = &other->ruler;

    rows->started = true;
    rows->target_row = target_row;
    rows->list.count = 0;
    const int32_t first = ruler_find_lat(ruler, edges[0]);
    const int32_t last = ruler_find_lat(ruler, edges[1]);
    for (int32_t step = 0; step <= last - first; step++) {
        /* In ascending index, which saves the planner a sort. */
        const int32_t k = other->intervals[0] == 0 ? first + step : last - step;
        struct row_overlap part = {ruler->cells[k], MAX(edges[0], ruler->edges[k]),
                                   MIN(edges[1], ruler->edges[k + 1]), 0};
        if (part.row != RULER_GAP && part.north - part.south > NOISE_DEGREES) {
            part.area = band_area(part.south, part.north);
            TRY(LIST_ADD(sweeper->scratch, rows->list, part));
        }
    }
    return EKMAN_OK;
}

static void overlap_row(struct sweeper *sweeper, const struct row_overlap *part, double west,
                        double east, int64_t target, double target_area)
{
    const struct pairing *pairing = sweeper->shared;
    const struct zonal *source = pairing->source->zonal;
    const struct ruler *columns = zonal_columns(source, part->row);
    const int64_t row_start = zonal_index(source, part->row, 0);

    for (int64_t k = ruler_find_lon(columns, west); west < east; k++) {
        const double end = MIN(east, ruler_edge(columns, k + 1));
        const int32_t column = ruler_cell(columns, k);
        if (column != RULER_GAP && end - west > NOISE_DEGREES) {
            struct extent overlap = {.area = part->area * (end - west)};
            vector centroid;
            if (pairing->sloped) {
                overlap.moment = band_moment(west, end, part->south, part->north);
                centroid = centroid_of_zonal(source, (struct zonal_cell){part->row, column});
            }
            add_overlap(sweeper, row_start + column, target, &overlap, target_area,
                        pairing->sloped ? &centroid : NULL);
        }
        west = MAX(west, end);
    }
}

/* Two zonal grids: an overlap is a product of one in latitude and one in longitude. */
static ekman_status overlap_zonal_cell(struct sweeper *sweeper, int32_t position)
{
    const struct pairing *pairing = sweeper->shared;
    const struct row_overlaps *rows = sweeper->own;
    const ekman_grid *target = pairing->target;
    if (distribution_flags(target->distribution, position) & EKMAN_CELL_COPY) {
        return EKMAN_OK;
    }
    const int64_t index = distribution_index(target->distribution, position);
    const struct zonal_cell cell = zonal_cell_at(target->zonal, index);
    if (!rows->started || rows->target_row != cell.row) {
        TRY(find_row_overlaps(sweeper, cell.row));
    }

    const struct ruler *columns = zonal_columns(target->zonal, cell.row);
    const int32_t interval = zonal_interval(target->zonal, cell.column);
    const double area = zonal_area(target->zonal, cell.row, cell.column);
    for (size_t i = 0; i < rows->list.count; i++) {
        overlap_row(sweeper, &rows->list.items[i], ruler_edge(columns, interval),
                    ruler_edge(columns, interval + 1), index, area);
    }
    return EKMAN_OK;
}

/* A mesh and a zonal grid, whichever is the source. */
static const struct zonal *zonal_side(const struct pairing *pairing)
{
    return (pairing->walks_source ? pairing->target : pairing->source)->zonal;
}

/* `centroid` is the cell's own, and is needed only for sloped links. */
ALWAYS_INLINE void add_raster_overlaps(struct sweeper *sweeper, int32_t cell, double own_area,
                                       const vector *centroid,
                                       const struct raster_overlap *overlaps, size_t count)
{
    const struct pairing *pairing = sweeper->shared;
    const struct zonal *zonal = zonal_side(pairing);
    const int64_t index = pairing->walked.mesh.indices[cell];
    for (size_t i = 0; i < count; i++) {
        const struct zonal_cell other = {overlaps[i].row, overlaps[i].column};
        if (pairing->walks_source) {
            for (int32_t twin = other.column; twin >= 0; twin = zonal_next_twin(zonal, twin)) {
                add_overlap(sweeper, index, zonal_index(zonal, other.row, twin),
                            &overlaps[i].extent, zonal_area(zonal, other.row, twin), centroid);
            }
        } else {
            const vector others = centroid != NULL ? centroid_of_zonal(zonal, other) : (vector){0};
            add_overlap(sweeper, zonal_index(zonal, other.row, other.column), index,
                        &overlaps[i].extent, own_area, centroid != NULL ? &others : NULL);
        }
    }
}

static ekman_status scan_cell(struct sweeper *sweeper, int32_t cell)
{
    const struct pairing *pairing = sweeper->shared;
    struct raster_scan *scan = sweeper->own;
    scan->raster = &zonal_side(pairing)->raster;
    scan->scratch = sweeper->scratch;
    scan->with_moments = pairing->sloped;

    vector corners[POLYGON_MOST_CORNERS];
    const struct polygon polygon = mesh_polygon(&pairing->walked.mesh, cell, corners);
    TRY(raster_scan(scan, polygon));

    const vector centroid = pairing->sloped ? centroid_of_polygon(polygon) : (vector){0};
    add_raster_overlaps(sweeper, cell, pairing->walks_source ? 0 : polygon_area(polygon),
                        pairing->sloped ? &centroid : NULL, scan->overlaps.items,
                        scan->overlaps.count);
    return EKMAN_OK;
}

/* Small cells are quartered together, and the others scanned one by one. */
static ekman_status scan_batch(struct sweeper *sweeper, int32_t number)
{
    const struct pairing *pairing = sweeper->shared;
    const struct mesh *mesh = &pairing->walked.mesh;
    const int32_t first = number * BATCH_SIZE;
    struct quarters quarters;
    double areas[BATCH_SIZE] = {0};
    if (!pairing->sloped) {
        struct batch batch;
        mesh_load_batch(mesh, first, &batch);
        if (!pairing->walks_source) {
            batch_areas(&batch, areas);
        }
        quarters_find(&zonal_side(pairing)->raster, &batch, &quarters);
    }

    for (int lane = 0; lane < MIN(BATCH_SIZE, mesh->count - first); lane++) {
        const int32_t cell = first + lane;
        if (!(mesh->roles[cell] & pairing->walked.role)) {
            continue;
        }
        if (!pairing->sloped && quarters.found[lane] && mesh_fits_batch(mesh, cell)) {
            struct raster_overlap overlaps[4];
            const size_t count = quarters_list(&quarters, lane, overlaps);
            add_raster_overlaps(sweeper, cell, areas[lane], NULL, overlaps, count);
        } else {
            TRY(scan_cell(sweeper, cell));
        }
    }
    return EKMAN_OK;
}

/* Two meshes. */
static ekman_status clip_cell(struct sweeper *sweeper, int32_t cell, struct polygon polygon,
                              struct box box, double own_area)
{
    const struct pairing *pairing = sweeper->shared;
    const struct mesh *mesh = &pairing->walked.mesh;
    const struct patch *patch = &pairing->patch;
    struct tree_search *search = sweeper->own;
    TRY(tree_find(search, &box));

    const double own_size = box_diagonal(&box);
    for (size_t i = 0; i < search->found.count; i++) {
        const int32_t other = search->found.items[i];
        const int64_t start = mesh_start(&patch->mesh, other);
        const struct window window = {{pairing->corners + start, patch->mesh.corner_counts[other]},
                                      pairing->convex[other] ? pairing->normals + start : NULL};
        const struct extent overlap = clip_overlap(polygon, window, pairing->sloped);
        if (isnan(overlap.area)) {
            return FAIL(arena_fault(sweeper->scratch), EKMAN_ERROR_LIMIT,
                        "two cells cross each other too often to be clipped");
        }
        if (overlap.area <= POLYGON_NOISE * own_size &&
            (overlap.area <= 0 ||
             overlap.area <= POLYGON_NOISE * box_diagonal(&patch->boxes[other]))) {
            continue;
        }

        vector centroid;
        if (pairing->sloped) {
            centroid = centroid_of_polygon(pairing->walks_source ? polygon : window.polygon);
        }
        const int64_t indices[] = {patch->mesh.indices[other], mesh->indices[cell]};
        add_overlap(sweeper, indices[pairing->walks_source], indices[!pairing->walks_source],
                    &overlap, pairing->walks_source ? pairing->areas[other] : own_area,
                    pairing->sloped ? &centroid : NULL);
    }
    return EKMAN_OK;
}

static ekman_status clip_batch(struct sweeper *sweeper, int32_t number)
{
    const struct pairing *pairing = sweeper->shared;
    const struct mesh *mesh = &pairing->walked.mesh;
    const int32_t first = number * BATCH_SIZE;
    const int count = MIN(BATCH_SIZE, mesh->count - first);
    struct batch batch;
    struct box boxes[BATCH_SIZE];
    mesh_load_batch(mesh, first, &batch);
    batch_boxes(&batch, &batch.corners[0], boxes);

    struct box focus = BOX_EMPTY;
    for (int lane = 0; lane < count; lane++) {
        box_include(&focus, &boxes[lane]);
    }
    struct tree_search *search = sweeper->own;
    search->tree = &pairing->patch.tree;
    search->scratch = sweeper->scratch;
    tree_focus(search, focus);

    for (int lane = 0; lane < count; lane++) {
        const int32_t cell = first + lane;
        if (mesh->roles[cell] & pairing->walked.role) {
            vector corners[POLYGON_MOST_CORNERS];
            const bool fits = mesh_fits_batch(mesh, cell);
            const struct polygon polygon =
                fits ? batch_polygon(&batch, lane, mesh->corner_counts[cell], corners)
                     : mesh_polygon(mesh, cell, corners);
            TRY(clip_cell(sweeper, cell, polygon, fits ? boxes[lane] : polygon_box(polygon),
                          pairing->walks_source ? 0 : polygon_area(polygon)));
        }
    }
    return EKMAN_OK;
}

static ekman_status prepare_windows(ekman_runtime *runtime, struct arena *scratch,
                                    struct pairing *pairing, const struct selection *cells)
{
    const int32_t count = cells->mesh.count;
    TRY(patch_create(runtime, scratch, cells, &pairing->patch));
    TRY(ALLOCATE(scratch, pairing->corners, mesh_start(&cells->mesh, count)));
    TRY(ALLOCATE(scratch, pairing->normals, mesh_start(&cells->mesh, count)));
    TRY(ALLOCATE(scratch, pairing->convex, count));
    TRY(ALLOCATE(scratch, pairing->areas, count));

#pragma omp parallel for num_threads(runtime_threads_for(runtime, 30 * (int64_t)count))
    for (int32_t cell = 0; cell < count; cell++) {
        if (cells->mesh.roles[cell] & cells->role) {
            const int64_t start = mesh_start(&cells->mesh, cell);
            const struct polygon polygon =
                mesh_polygon(&cells->mesh, cell, pairing->corners + start);
            pairing->convex[cell] = clip_prepare(polygon, pairing->normals + start);
            pairing->areas[cell] = polygon_area(polygon);
        }
    }
    return EKMAN_OK;
}

ekman_status conservative_compute(const ekman_grid *source, const ekman_grid *target,
                                  ekman_weights *weights)
{
    ekman_runtime *runtime = source->runtime;
    struct pairing pairing = {
        .source = source, .target = target, .sloped = weights->form == LINKS_SLOPED};
    const int64_t work = 200 * ((int64_t)source->distribution->count + target->distribution->count);
    if (source->zonal != NULL && target->zonal != NULL) {
        return sweep_cells(weights, target->distribution->count, work / 40, overlap_zonal_cell,
                           &pairing, sizeof(struct row_overlaps));
    }

    const struct selection sides[] = {{target->mesh, MESH_TARGET}, {source->mesh, MESH_SOURCE}};
    if (source->zonal != NULL || target->zonal != NULL) {
        pairing.walks_source = target->zonal != NULL;
        pairing.walked = sides[pairing.walks_source];
        return sweep_cells(weights, mesh_batch_count(&pairing.walked.mesh), work, scan_batch,
                           &pairing, sizeof(struct raster_scan));
    }

    pairing.walks_source = weights->source_size >= weights->target_size;
    pairing.walked = sides[pairing.walks_source];
    struct selection coarser = sides[!pairing.walks_source];
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(near_pair(runtime, scratch, &pairing.walked, &coarser, 0));
    TRY(prepare_windows(runtime, scratch, &pairing, &coarser));
    TRY(sweep_cells(weights, mesh_batch_count(&pairing.walked.mesh), work, clip_batch, &pairing,
                    sizeof(struct tree_search)));
    arena_destroy(scratch);
    return EKMAN_OK;
}

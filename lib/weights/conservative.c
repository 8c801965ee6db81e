/* Weights from the exact overlaps of cells, for each pairing of zonal grids and meshes.
 *
 * A zonal side is known on every rank, so nothing moves and nothing is searched. Of two meshes,
 * the finer stays where it is and the coarser comes to it.
 */
#include "grid/patch.h"
#include "sphere/band.h"
#include "sphere/clip.h"
#include "weights/centroid.h"
#include "weights/method.h"
#include "weights/sweep.h"

struct pairing {
    const ekman_grid *source;
    const ekman_grid *target;
    bool sloped;

    /* Where there is a mesh: the one whose cells are taken in turn. */
    struct selection walked;
    bool walks_source;

    /* Where there are two: the other, prepared for clipping. */
    struct patch patch;
    vector *normals;
    bool *convex;
    double *areas;
};

/* `source_centroid` is needed only for sloped links. */
static inline void add_overlap(struct sweeper *sweeper, int64_t source, int64_t target,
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
static ekman_status scan_cell(struct sweeper *sweeper, int32_t cell)
{
    const struct pairing *pairing = sweeper->shared;
    const struct mesh *mesh = &pairing->walked.mesh;
    if (!(mesh->roles[cell] & pairing->walked.role)) {
        return EKMAN_OK;
    }
    const struct zonal *zonal = (pairing->walks_source ? pairing->target : pairing->source)->zonal;
    struct raster_scan *scan = sweeper->own;
    scan->raster = &zonal->raster;
    scan->scratch = sweeper->scratch;
    scan->with_moments = pairing->sloped;

    vector corners[POLYGON_MOST_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, cell, corners);
    TRY(raster_scan(scan, polygon));

    const double own_area = pairing->walks_source ? 0 : polygon_area(polygon);
    vector centroid = pairing->sloped ? centroid_of_polygon(polygon) : (vector){0};
    const vector *slopes_about = pairing->sloped ? &centroid : NULL;
    for (size_t i = 0; i < scan->overlaps.count; i++) {
        const struct raster_overlap *overlap = &scan->overlaps.items[i];
        const struct zonal_cell other = {overlap->row, overlap->column};
        if (pairing->walks_source) {
            for (int32_t twin = other.column; twin >= 0; twin = zonal_next_twin(zonal, twin)) {
                add_overlap(sweeper, mesh->indices[cell], zonal_index(zonal, other.row, twin),
                            &overlap->extent, zonal_area(zonal, other.row, twin), slopes_about);
            }
        } else {
            centroid = pairing->sloped ? centroid_of_zonal(zonal, other) : centroid;
            add_overlap(sweeper, zonal_index(zonal, other.row, other.column), mesh->indices[cell],
                        &overlap->extent, own_area, slopes_about);
        }
    }
    return EKMAN_OK;
}

/* Two meshes. */
static ekman_status clip_cell(struct sweeper *sweeper, int32_t cell)
{
    const struct pairing *pairing = sweeper->shared;
    const struct mesh *mesh = &pairing->walked.mesh;
    const struct patch *patch = &pairing->patch;
    if (!(mesh->roles[cell] & pairing->walked.role)) {
        return EKMAN_OK;
    }
    vector corners[POLYGON_MOST_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, cell, corners);
    const struct box box = polygon_box(polygon);
    struct tree_search *search = sweeper->own;
    search->tree = &patch->tree;
    search->scratch = sweeper->scratch;
    TRY(tree_find(search, &box));

    const double own_area = pairing->walks_source ? 0 : polygon_area(polygon);
    const double own_size = box_diagonal(&box);
    for (size_t i = 0; i < search->found.count; i++) {
        const int32_t other = search->found.items[i];
        const vector *normals = pairing->normals + mesh_start(&patch->mesh, other);
        const struct window window = {patch_polygon(patch, other),
                                      pairing->convex[other] ? normals : NULL};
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

static ekman_status prepare_windows(ekman_runtime *runtime, struct arena *scratch,
                                    struct pairing *pairing, const struct selection *cells)
{
    const struct patch *patch = &pairing->patch;
    const int32_t count = cells->mesh.count;
    TRY(patch_create(runtime, scratch, cells, &pairing->patch));
    TRY(ALLOCATE(scratch, pairing->normals, mesh_start(&cells->mesh, count)));
    TRY(ALLOCATE(scratch, pairing->convex, count));
    TRY(ALLOCATE(scratch, pairing->areas, count));

#pragma omp parallel for num_threads(runtime_threads_for(runtime, 30 * (int64_t)count))
    for (int32_t cell = 0; cell < count; cell++) {
        if (cells->mesh.roles[cell] & cells->role) {
            const struct polygon polygon = patch_polygon(patch, cell);
            pairing->convex[cell] =
                clip_prepare(polygon, pairing->normals + mesh_start(&cells->mesh, cell));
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
        return sweep_cells(weights, pairing.walked.mesh.count, work, scan_cell, &pairing,
                           sizeof(struct raster_scan));
    }

    pairing.walks_source = weights->source_size >= weights->target_size;
    pairing.walked = sides[pairing.walks_source];
    struct selection coarser = sides[!pairing.walks_source];
    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(near_pair(runtime, scratch, &pairing.walked, &coarser, 0));
    TRY(prepare_windows(runtime, scratch, &pairing, &coarser));
    TRY(sweep_cells(weights, pairing.walked.mesh.count, work, clip_cell, &pairing,
                    sizeof(struct tree_search)));
    arena_destroy(scratch);
    return EKMAN_OK;
}

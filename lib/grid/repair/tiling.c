/* On a structured grid, the centres along a few rows and columns serve as probes. Each must lie in
 * one source cell, whatever its own cell's role is. A column whose probes fail in most of those
 * rows is a stripe, and so is such a row. */
#include "grid/repair/tiling.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "comm/collective.h"
#include "grid/repair/halo.h"
#include "grid/search/search_mesh.h"

enum {
    PROBE_LINES = 5, /* in each direction */
    MIN_LENGTH = 16, /* of the rows and columns of a grid that is probed */
    AREAS_AT_ONCE = 1024,
};

/* The fraction of the sphere from which a grid is global. Ocean grids leave out Antarctica. */
static const double GLOBAL_FRACTION = 0.9;

/* The fraction by which the areas of a tiling may miss the sphere's, if corners were rounded. */
static const double AREA_ROUNDING = 1e-4;

/* A cell that was left out has an area within this factor of the mean. */
static const double DROPPED_AREA = 10;

/* The fraction of a cell's width within which a probe is on its edge, and may lie in two cells. */
static const double ON_EDGE = 0.05;

enum verdict {
    GAP,
    OVERLAP,
    COVERED,
};

struct probing {
    ekman_grid *grid;
    struct arena *scratch;
    int64_t lengths[2]; /* the numbers of columns and of rows */
    uint8_t *away[2];   /* by column and by row: the distance to a line of probes, up to 2 */
    id_list probes;
    id_list near; /* the cells that may hold a probe: those beside the lines, and in the rim */
};

static ekman_status place_lines(struct probing *probing)
{
    for (int axis = 0; axis < 2; axis++) {
        const int64_t length = probing->lengths[axis];
        TRY(ALLOCATE(probing->scratch, probing->away[axis], length));
        memset(probing->away[axis], 2, (size_t)length);
        for (int64_t line = 0; line < PROBE_LINES; line++) {
            uint8_t *at =
                probing->away[axis] + (2 * line + 1) * length / (2 * (int64_t)PROBE_LINES);
            at[-1] = at[1] = 1;
            at[0] = 0;
        }
    }
    return EKMAN_OK;
}

static bool is_in_rim(int64_t place, int64_t length)
{
    return MIN(place, length - 1 - place) < 2 * (int64_t)HALO_RIM;
}

static ekman_status list_cells(struct probing *probing)
{
    const ekman_grid *grid = probing->grid;
    const run_list *owned = &grid->distribution->by_index.owners;
    for (size_t r = 0; r < owned->count; r++) {
        const struct run run = owned->items[r];
        int64_t i = run.first % probing->lengths[0];
        int64_t j = run.first / probing->lengths[0];
        for (int32_t position = run.value; position < run.value + run.count; position++) {
            const int away = MIN(probing->away[0][i], probing->away[1][j]);
            const uint8_t role = grid->mesh.roles[position];
            if (away == 0 && (role & MESH_HAS_CENTRE)) {
                TRY(LIST_ADD(probing->scratch, probing->probes, position));
            }
            if ((role & MESH_SOURCE) && (away < 2 || is_in_rim(i, probing->lengths[0]) ||
                                         is_in_rim(j, probing->lengths[1]))) {
                TRY(LIST_ADD(probing->scratch, probing->near, position));
            }
            if (++i == probing->lengths[0]) {
                i = 0;
                j++;
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status copy_near_cells(const struct probing *probing, struct mesh *copy)
{
    const struct mesh *mesh = &probing->grid->mesh;
    TRY(mesh_allocate(probing->scratch, (int32_t)probing->near.count, 4, copy));
    TRY(mesh_allocate_labels(probing->scratch, copy));
    for (int32_t k = 0; k < copy->count; k++) {
        const int32_t cell = probing->near.items[k];
        copy->lon[k] = mesh->lon[cell];
        copy->lat[k] = mesh->lat[cell];
        copy->corner_counts[k] = mesh->corner_counts[cell];
        copy->roles[k] = mesh->roles[cell];
        copy->indices[k] = mesh->indices[cell];
        const size_t size = 4 * sizeof(double);
        memcpy(copy->corner_lon + mesh_start(copy, k), mesh->corner_lon + mesh_start(mesh, cell),
               size);
        memcpy(copy->corner_lat + mesh_start(copy, k), mesh->corner_lat + mesh_start(mesh, cell),
               size);
    }
    return EKMAN_OK;
}

/* `found` lists the cells whose boxes hold the probe. */
static enum verdict judge(const struct search_mesh *searched, const id_list *found, vector probe)
{
    int holding = 0;
    bool touches = false;
    for (size_t i = 0; i < found->count; i++) {
        vector corners[POLYGON_MAX_CORNERS];
        const struct polygon polygon = mesh_polygon(&searched->mesh, found->items[i], corners);
        const double width =
            polygon_area(polygon) / bbox_diagonal(&searched->boxes[found->items[i]]);
        if (polygon_edge_distance(polygon, probe) <= ON_EDGE * width) {
            touches = true;
        } else {
            holding += polygon_contains(polygon, probe);
        }
    }
    return holding > 1 ? OVERLAP : holding == 0 && !touches ? GAP : COVERED;
}

/* Counts the gaps and the overlaps of each column, and then of each row. */
static ekman_status count_failures(const struct probing *probing, int64_t *failures)
{
    ekman_runtime *runtime = probing->grid->runtime;
    const struct mesh *mesh = &probing->grid->mesh;
    const int32_t count = (int32_t)probing->probes.count;
    struct bbox *wanted;
    TRY(ALLOCATE(probing->scratch, wanted, count));
    for (int32_t k = 0; k < count; k++) {
        wanted[k] = bbox_around(mesh_centre(mesh, probing->probes.items[k]), 0);
    }

    struct selection near = {.role = MESH_SOURCE};
    struct selection fetched;
    struct search_mesh searched;
    TRY(copy_near_cells(probing, &near.mesh));
    TRY(overlap_fetch(runtime, probing->scratch, &near, wanted, count, &fetched));
    TRY(search_mesh_create(runtime, probing->scratch, &fetched, &searched));

    struct bvh_search search = {.bvh = &searched.bvh, .scratch = probing->scratch};
    for (int32_t k = 0; k < count; k++) {
        const int32_t position = probing->probes.items[k];
        TRY(bvh_find(&search, &wanted[k]));
        const enum verdict verdict = judge(&searched, &search.found, mesh_centre(mesh, position));
        const int64_t i = mesh->indices[position] % probing->lengths[0];
        const int64_t j = mesh->indices[position] / probing->lengths[0];
        if (verdict != COVERED) {
            failures[2 * i + verdict] += probing->away[1][j] == 0;
            failures[2 * (probing->lengths[0] + j) + verdict] += probing->away[0][i] == 0;
        }
    }
    return collective_add(runtime, failures,
                          (int)(2 * (probing->lengths[0] + probing->lengths[1])));
}

static ekman_status describe_stripes(const struct probing *probing, const int64_t *failures)
{
    ekman_grid *grid = probing->grid;
    const int64_t columns = probing->lengths[0];
    const int64_t lines = columns + probing->lengths[1];
    for (enum verdict verdict = GAP; verdict < COVERED; verdict++) {
        for (int64_t line = 0; line < lines; line++) {
            /* A grid without its first or last row is merely smaller. */
            const bool is_outer_row = line == columns || line == lines - 1;
            if (2 * failures[2 * line + verdict] > PROBE_LINES &&
                !(verdict == GAP && is_outer_row)) {
                TRY(text_append(
                    grid->memory, &grid->flaw, "%s%s along %s %" PRId64,
                    grid->flaw != NULL ? " and " : "", verdict == GAP ? "a gap" : "an overlap",
                    line < columns ? "column" : "row", line < columns ? line : line - columns));
                break;
            }
        }
    }
    return grid->flaw != NULL ? text_append(grid->memory, &grid->flaw, " (counting from 0)")
                              : EKMAN_OK;
}

static ekman_status find_stripes(ekman_grid *grid)
{
    struct probing probing = {grid, .lengths = {grid->shape.lengths[1], grid->shape.lengths[0]}};
    int64_t *failures;
    TRY(arena_create(grid->runtime->scratch, &probing.scratch));
    TRY(ALLOCATE_ZEROED(probing.scratch, failures, 2 * (probing.lengths[0] + probing.lengths[1])));
    TRY(place_lines(&probing));
    TRY(list_cells(&probing));
    TRY(count_failures(&probing, failures));
    TRY(describe_stripes(&probing, failures));
    arena_destroy(probing.scratch);
    return EKMAN_OK;
}

/* Collective. The fraction of the sphere that the sources cover, masked or not. */
static ekman_status measure_sources(const ekman_grid *grid, double *fraction)
{
    const struct mesh *mesh = &grid->mesh;
    struct exact_sum sum = {0};
    for (int64_t first = 0; first < mesh->count; first += AREAS_AT_ONCE) {
        double areas[AREAS_AT_ONCE];
        const int count = (int)MIN(AREAS_AT_ONCE, mesh->count - first);
        for (int k = 0; k < count; k++) {
            areas[k] = mesh->roles[first + k] & MESH_SOURCE ? mesh->areas[first + k] : 0;
        }
        exact_sum_add_batch(&sum, areas, count);
    }
    TRY(collective_sum(grid->runtime, &sum, 1));
    *fraction = exact_sum_value(sum) / (4 * TRIG_PI);
    return EKMAN_OK;
}

ekman_status tiling_check(ekman_grid *grid)
{
    if (grid->mesh.width == 0) {
        return EKMAN_OK;
    }
    double fraction;
    TRY(measure_sources(grid, &fraction));
    if (fraction < GLOBAL_FRACTION) {
        return EKMAN_OK;
    }

    const struct grid_shape shape = grid->shape;
    if (shape.rank == 2 && MIN(shape.lengths[0], shape.lengths[1]) >= MIN_LENGTH &&
        grid->mesh.width == 4) {
        TRY(find_stripes(grid));
    }
    if (grid->flaw == NULL && fraction > 1 + AREA_ROUNDING) {
        return text_append(grid->memory, &grid->flaw,
                           "overlaps, as their areas add up to %.6g%% of the sphere",
                           100 * fraction);
    }
    const int64_t dropped = grid->repairs[REPAIR_DROPPED];
    const double uncovered = (1 - fraction) * (double)grid->distribution->global_size;
    if (!grid_shape_is_structured(shape) && uncovered > 1 / DROPPED_AREA &&
        uncovered < DROPPED_AREA * (double)dropped) {
        return text_append(grid->memory, &grid->flaw,
                           "gaps, where %" PRId64 " unusable cell%s left out", dropped,
                           dropped == 1 ? " is" : "s are");
    }
    return EKMAN_OK;
}

/* Finds which duplicates are a halo, by their places in the array and by their corners. */
#include "grid/repair/halo.h"

#include "comm/collective.h"
#include "grid/repair/false_corners.h"
#include "grid/repair/repair_simd.h"
#include "plan/exchange.h"

/* Cells this far from a side are alike, so that the index decides in a row that folds onto itself.
 * NEMO and MOM compute the half with the lower indices. */
enum {
    MAX_DEPTH = 16
};

/* The numbers of cells between one and the nearer side, along the rows and along the columns. */
struct depths {
    int64_t smaller;
    int64_t larger;
};

static struct depths depths_of(struct grid_shape shape, int64_t index)
{
    const int64_t columns = shape.lengths[shape.rank - 1];
    const int64_t rows = shape.lengths[shape.rank - 2];
    const int64_t i = index % columns;
    const int64_t j = index / columns % rows;
    const int64_t across = MIN(i, columns - 1 - i);
    const int64_t along = MIN(j, rows - 1 - j);
    return (struct depths){MIN(across, along), MAX(across, along)};
}

int64_t halo_likelihood(struct grid_shape shape, int64_t index)
{
    if (!grid_shape_is_structured(shape)) {
        return 0;
    }
    const struct depths depths = depths_of(shape, index);
    return MAX(MAX_DEPTH - depths.smaller, 0) * (MAX_DEPTH + 1) + MAX(MAX_DEPTH - depths.larger, 0);
}

ekman_status halo_list_rim(const ekman_grid *grid, struct arena *arena, id_list *rim)
{
    if (!grid_shape_is_structured(grid->shape) || grid->mesh.width != 4) {
        return EKMAN_OK;
    }
    const int64_t columns = grid->shape.lengths[grid->shape.rank - 1];
    const run_list *owned = &grid->distribution->by_index.owners;
    for (size_t r = 0; r < owned->count; r++) {
        const struct run run = owned->items[r];
        for (int64_t index = run.first; index < run_end(run); index++) {
            const int32_t position = run.value + (int32_t)(index - run.first);
            if (depths_of(grid->shape, index).smaller >= HALO_RIM) {
                index += columns - HALO_RIM - 1 - index % columns; /* to the row's other end */
            } else if (grid->mesh.roles[position] & MESH_HAS_CENTRE) {
                TRY(LIST_ADD(arena, *rim, position));
            }
        }
    }
    return EKMAN_OK;
}

bool halo_is_misplaced(const struct mesh *mesh, int32_t position)
{
    /* The wedges around a pole may all have their centres on it. */
    if (fabs(mesh->lat[position]) > REPAIR_SIMD_POLAR) {
        return false;
    }
    if (mesh->corner_counts[position] == 0) {
        return true;
    }
    vector corners[POLYGON_MAX_CORNERS];
    const struct polygon polygon = mesh_polygon(mesh, position, corners);
    const vector centre = mesh_centre(mesh, position);

    /* A cell that a fold cuts in half has its centre on an edge. */
    return !polygon_contains(polygon, centre) &&
           polygon_edge_distance(polygon, centre) > POLYGON_SLACK * sqrt(mesh->areas[position]);
}

ekman_status halo_borrow_corners(ekman_grid *grid, const struct duplicate *misplaced, size_t count)
{
    const struct mesh *mesh = &grid->mesh;
    struct arena *scratch;
    ekman_distribution *unmasked;
    int64_t *sources;
    double *lon;
    double *lat;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(distribution_without_mask(grid->distribution, scratch, &unmasked));
    TRY(ALLOCATE(scratch, sources, count));
    TRY(ALLOCATE(scratch, lon, 4 * count));
    TRY(ALLOCATE(scratch, lat, 4 * count));
    for (size_t i = 0; i < count; i++) {
        sources[i] = misplaced[i].index;
    }
    TRY(exchange_fetch(unmasked, mesh->corner_lon, 4, sources, (int64_t)count, lon));
    TRY(exchange_fetch(unmasked, mesh->corner_lat, 4, sources, (int64_t)count, lat));

    for (size_t i = 0; i < count; i++, lon += 4, lat += 4) {
        const bool is_triangle = lon[3] == lon[2] && lat[3] == lat[2];
        const struct borrowed_corners borrowed = {(int32_t)misplaced[i].position,
                                                  is_triangle ? 3 : 4,
                                                  {lon[0], lon[1], lon[2], lon[3]},
                                                  {lat[0], lat[1], lat[2], lat[3]}};
        TRY(LIST_ADD(grid->memory, grid->borrowed, borrowed));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Whether a column is the first on or past the meridian of 0 or 180 degrees. */
static bool is_first_past_meridian(const struct lonlat_axis *lon, int32_t column)
{
    const double here = lon->centres[column];
    const double step = trig_unwrap(
        lon->centres[column > 0 ? column : 1] - lon->centres[column > 0 ? column - 1 : 0], 0);
    const double along = (step > 0 ? here : -here) + SAME_DEGREES;
    return floor(along / 180) != floor((along - fabs(step)) / 180);
}

/* Models begin at such a meridian. If no choice would, the halo is as wide on both sides, and an
 * odd column is the last. */
static int32_t first_own_column(const struct lonlat_axis *lon)
{
    for (int32_t column = 0; column <= lon->duplicate_count; column++) {
        if (is_first_past_meridian(lon, column)) {
            return column;
        }
    }
    return lon->duplicate_count / 2;
}

/* Collective. Gives each column a number that is 0 only if all its cells are masked. */
static ekman_status find_unmasked(const ekman_grid *grid, int64_t **counts)
{
    const int32_t columns = grid->zonal->lon.count;
    const run_list *readable = &grid->distribution->readable;
    TRY(ALLOCATE_ZEROED(grid->runtime->scratch, *counts, columns));
    for (size_t r = 0; r < readable->count; r++) {
        const struct run run = readable->items[r];
        for (int64_t k = 0, column = run.first % columns; k < MIN(run.count, columns); k++) {
            (*counts)[column]++;
            column = column + 1 < columns ? column + 1 : 0;
        }
    }
    return collective_add(grid->runtime, *counts, columns);
}

ekman_status halo_choose_columns(ekman_grid *grid)
{
    const struct lonlat_axis *lon = &grid->zonal->lon;
    const int32_t period = lon->count - lon->duplicate_count;
    const int32_t first = first_own_column(lon);
    int64_t *unmasked;
    TRY(find_unmasked(grid, &unmasked));

    for (int32_t own = first; own < first + period; own++) {
        int32_t source = own;
        for (int32_t k = own % period; k < lon->count; k += period) {
            source = unmasked[source] == 0 && unmasked[k] > 0 ? k : source;
        }
        ((int32_t *)lon->intervals.cells)[lon->interval_of[source]] = source;

        int32_t last = source;
        for (int32_t k = own % period; k < lon->count; k += period) {
            if (k != source) {
                lon->next_duplicate[last] = k;
                last = k;
            }
        }
        lon->next_duplicate[last] = -1;
    }
    arena_free(unmasked);
    return EKMAN_OK;
}

/* Cells of two zonal grids are compared by their sides, and all others by the discs around them. */
#include "io/weight_file/link_overlap.h"

#include "plan/exchange.h"

/* Another tool may put a cell's side elsewhere by this fraction of the cell's size. */
static const double SIDE_SHIFT = 0.1;

/* A cell without corners reaches no further than this many spacings of its grid. */
static const double SPACINGS_PER_RADIUS = 2;

static double shared_length(double low, double high, double other_low, double other_high)
{
    return MIN(high, other_high) - MAX(low, other_low);
}

/* An upper bound for the share of `target` that `source` covers. */
static double max_share(struct zonal_sides source, struct zonal_sides target)
{
    const double widths[] = {source.east - source.west, target.east - target.west};
    const double width = MAX(widths[0], widths[1]);
    const double apart =
        fabs(remainder((source.west + source.east - target.west - target.east) / 2, 360));
    const double along = (widths[0] + widths[1]) / 2 - apart + SIDE_SHIFT * width;

    /* Other tools join corners by great circles, which bulge towards the pole. */
    const double bulge = width * width * TRIG_RADIANS / 16;
    const double margin =
        bulge + SIDE_SHIFT * MAX(source.north - source.south, target.north - target.south);
    const double sines[] = {trig_point(0, MAX(source.south - margin, -90)).z,
                            trig_point(0, MIN(source.north + margin, 90)).z,
                            trig_point(0, target.south).z, trig_point(0, target.north).z};
    const double across = shared_length(sines[0], sines[1], sines[2], sines[3]);
    return MAX(along, 0) / widths[1] * MAX(across, 0) / (sines[3] - sines[2]);
}

static void compare_sides(const struct zonal *source, const struct zonal *target,
                          const ekman_distribution *targets, const struct rows *rows,
                          bool *are_overlaps)
{
    for (int32_t row = 0; row < rows->count; row++) {
        const struct zonal_sides here =
            zonal_sides(target, zonal_cell_at(target, distribution_index(targets, row)));
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            const struct zonal_sides there =
                zonal_sides(source, zonal_cell_at(source, rows->sources[link]));
            are_overlaps[link] = !(rows->weights[link] > max_share(there, here));
        }
    }
}

static struct disc disc_around(const ekman_grid *grid, int32_t position)
{
    double lon[POLYGON_MAX_CORNERS];
    double lat[POLYGON_MAX_CORNERS];
    grid_centre(grid, position, lon, lat);
    if (!mesh_is_position(lon[0], lat[0])) {
        return (struct disc){.radius = (double)NAN};
    }
    struct disc disc = {trig_point(lon[0], lat[0]), 0};
    grid_corners(grid, position, lon, lat);
    for (int k = 0; k < grid_corner_count(grid); k++) {
        if (mesh_is_position(lon[k], lat[k])) {
            disc.radius =
                fmax(disc.radius, vector_distance(trig_point(lon[k], lat[k]), disc.centre));
        }
    }
    return disc;
}

/* Looks up the discs of cells by their global indices. One that is unknown has the radius NaN. */
static ekman_status fetch_discs(const struct weight_grid *side, const ekman_distribution *block,
                                const int64_t *indices, int64_t count, struct arena *arena,
                                struct disc **fetched)
{
    const ekman_distribution *cells = side->grid != NULL ? side->grid->distribution : block;
    struct disc *discs;
    TRY(ALLOCATE(arena, discs, cells->count));
    TRY(ALLOCATE(arena, *fetched, count));
    for (int32_t cell = 0; cell < cells->count; cell++) {
        discs[cell] = weight_grid_has_corners(side) ? disc_around(side->grid, cell)
                      : side->discs != NULL         ? side->discs[cell]
                                                    : (struct disc){.radius = (double)NAN};
        if (discs[cell].radius == 0) {
            discs[cell].radius =
                side->spacing > 0 ? SPACINGS_PER_RADIUS * side->spacing : (double)NAN;
        }
    }
    TRY(exchange_fetch(cells, (const double *)discs, sizeof *discs / sizeof(double), indices, count,
                       (double *)*fetched));
    arena_free(discs);
    return EKMAN_OK;
}

static ekman_status compare_discs(const struct weight_grid grids[2],
                                  const ekman_distribution *const blocks[2],
                                  const struct rows *rows, bool *are_overlaps)
{
    struct arena *scratch;
    int64_t *indices;
    struct disc *sources;
    struct disc *targets;
    TRY(arena_create(blocks[WEIGHT_TARGET]->runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, indices, rows->count));
    for (int32_t row = 0; row < rows->count; row++) {
        indices[row] = distribution_index(blocks[WEIGHT_TARGET], row);
    }
    TRY(fetch_discs(&grids[WEIGHT_SOURCE], blocks[WEIGHT_SOURCE], rows->sources,
                    rows->starts[rows->count], scratch, &sources));
    TRY(fetch_discs(&grids[WEIGHT_TARGET], blocks[WEIGHT_TARGET], indices, rows->count, scratch,
                    &targets));
    for (int32_t row = 0; row < rows->count; row++) {
        for (int64_t link = rows->starts[row]; link < rows->starts[row + 1]; link++) {
            const double reach = DISC_OVERLAP_REACH * (sources[link].radius + targets[row].radius);
            are_overlaps[link] =
                !(vector_distance(sources[link].centre, targets[row].centre) > reach);
        }
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status link_overlap_test(const struct weight_grid grids[2],
                               const ekman_distribution *const blocks[2], const struct rows *rows,
                               struct arena *arena, bool **are_overlaps)
{
    const ekman_grid *source = grids[WEIGHT_SOURCE].grid;
    const ekman_grid *target = grids[WEIGHT_TARGET].grid;
    TRY(ALLOCATE(arena, *are_overlaps, rows->starts[rows->count]));
    if (source == NULL || target == NULL || source->zonal == NULL || target->zonal == NULL) {
        return compare_discs(grids, blocks, rows, *are_overlaps);
    }
    compare_sides(source->zonal, target->zonal, blocks[WEIGHT_TARGET], rows, *are_overlaps);
    return EKMAN_OK;
}

/* Recognises cells that are longitude-latitude boxes, and grids on which such boxes are wrong. */
#include "grid/repair/false_corners.h"

#include "comm/collective.h"
#include "plan/exchange.h"

enum {
    SAMPLES = 4096
};

/* Neighbouring boxes are out of line if their sides are this fraction of their size apart, and the
 * corners are false if this fraction of the pairs is. */
static const double OUT_OF_LINE = 0.05;
static const double FALSE_FRACTION = 0.02;

bool false_corners_find_box(const double *lon, const double *lat, int count,
                            struct zonal_sides *sides)
{
    *sides = (struct zonal_sides){INFINITY, -INFINITY, INFINITY, -INFINITY};
    double near = (double)NAN;
    int valid = 0;
    for (; valid < count && mesh_is_position(lon[valid], lat[valid]); valid++) {
        sides->south = MIN(sides->south, lat[valid]);
        sides->north = MAX(sides->north, lat[valid]);
        if (fabs(lat[valid]) < 90) {
            near = isnan(near) ? lon[valid] : near;
            sides->west = MIN(sides->west, trig_unwrap(lon[valid], near));
            sides->east = MAX(sides->east, trig_unwrap(lon[valid], near));
        }
    }

    const double lon_tolerance = MIN(SAME_DEGREES, (sides->east - sides->west) / 1000);
    const double lat_tolerance = MIN(SAME_DEGREES, (sides->north - sides->south) / 1000);
    unsigned seen = 0;
    for (int k = 0; k < valid; k++) {
        const unsigned columns =
            fabs(lat[k]) >= 90                                               ? 3U
            : fabs(trig_unwrap(lon[k], near) - sides->west) <= lon_tolerance ? 1U
            : fabs(trig_unwrap(lon[k], near) - sides->east) <= lon_tolerance ? 2U
                                                                             : 0U;
        const bool north = fabs(lat[k] - sides->north) <= lat_tolerance;
        if (columns == 0 || (!north && fabs(lat[k] - sides->south) > lat_tolerance)) {
            return false;
        }
        seen |= columns << (north ? 2 : 0);
    }
    return seen == 15 && sides->west < sides->east;
}

static bool is_out_of_line(const double *lon, const double *lat, const double *next_lon,
                           const double *next_lat)
{
    struct zonal_sides own;
    struct zonal_sides next;
    return false_corners_find_box(lon, lat, 4, &own) &&
           false_corners_find_box(next_lon, next_lat, 4, &next) &&
           fabs(next.south - own.south) > OUT_OF_LINE * (own.north - own.south) &&
           fabs(trig_unwrap(next.west - own.west, 0)) > OUT_OF_LINE * (own.east - own.west);
}

/* The samples are chosen by global index, so the result does not depend on the decomposition. */
ekman_status false_corners_detect(const ekman_grid *grid, bool *are_false)
{
    const struct mesh *mesh = &grid->mesh;
    const int64_t columns = grid->shape.lengths[grid->shape.rank - 1];
    const int64_t stride = grid->distribution->global_size / SAMPLES | 1;
    struct arena *scratch;
    LIST(int32_t) samples = {0};
    LIST(int64_t) neighbours = {0};
    TRY(arena_create(grid->runtime->scratch, &scratch));
    const run_list *owned = &grid->distribution->by_index.owners;
    for (size_t i = 0; i < owned->count; i++) {
        const struct run run = owned->items[i];
        for (int64_t index = numbers_divide_up(run.first, stride) * stride; index < run_end(run);
             index += stride) {
            TRY(LIST_ADD(scratch, samples, run.value + (int32_t)(index - run.first)));
            TRY(LIST_ADD(scratch, neighbours, index % columns > 0 ? index - 1 : index + 1));
        }
    }

    ekman_distribution *unmasked;
    double *lon;
    double *lat;
    TRY(distribution_without_mask(grid->distribution, scratch, &unmasked));
    TRY(ALLOCATE(scratch, lon, 4 * samples.count));
    TRY(ALLOCATE(scratch, lat, 4 * samples.count));
    const int64_t count = (int64_t)samples.count;
    TRY(exchange_fetch(unmasked, mesh->corner_lon, 4, neighbours.items, count, lon));
    TRY(exchange_fetch(unmasked, mesh->corner_lat, 4, neighbours.items, count, lat));

    int64_t counts[] = {0, count};
    for (size_t i = 0; i < samples.count; i++) {
        const int64_t start = mesh_start(mesh, samples.items[i]);
        counts[0] += mesh_is_position(mesh->lon[samples.items[i]], mesh->lat[samples.items[i]]) &&
                     is_out_of_line(mesh->corner_lon + start, mesh->corner_lat + start, lon + 4 * i,
                                    lat + 4 * i);
    }
    arena_destroy(scratch);
    TRY(collective_add(grid->runtime, counts, 2));
    *are_false = (double)counts[0] > FALSE_FRACTION * (double)counts[1];
    return EKMAN_OK;
}

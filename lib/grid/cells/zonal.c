/* Builds the description of a grid made of latitude rows, and looks up its cells. */
#include "grid/cells/zonal.h"

#include <inttypes.h>

#include "sphere/lonlat_box.h"

static ekman_status add_rows(struct arena *arena, struct given_axis lat, struct zonal *zonal)
{
    TRY(lonlat_axis_create_lat(arena, lat, zonal_is_closed(zonal), &zonal->lat));
    TRY(ALLOCATE(arena, zonal->row_areas, lat.count));
    for (int32_t row = 0; row < zonal->lat.count; row++) {
        const double *edges = &zonal->lat.intervals.edges[zonal->lat.interval_of[row]];
        zonal->row_areas[row] = lonlat_box_band_area(edges[0], edges[1]);
    }
    zonal->lonlat.rows = zonal->lat.intervals;
    return lonlat_overlap_prepare(arena, &zonal->lonlat);
}

ekman_status zonal_create(struct arena *arena, struct given_axis lon, struct given_axis lat,
                          struct zonal **zonal)
{
    TRY(ALLOCATE_ZEROED(arena, *zonal, 1));
    TRY(lonlat_axis_create_lon(arena, lon, &(*zonal)->lon));
    (*zonal)->lonlat.columns = &(*zonal)->lon.intervals;
    return add_rows(arena, lat, *zonal);
}

ekman_status zonal_create_reduced(struct arena *arena, struct given_axis lat,
                                  const int64_t *lengths, const double *first_lons,
                                  struct zonal **zonal)
{
    struct zonal *made;
    struct intervals *columns;
    TRY(ALLOCATE_ZEROED(arena, made, 1));
    TRY(ALLOCATE_ZEROED(arena, made->row_starts, lat.count + 1));
    TRY(ALLOCATE(arena, made->first_lons, lat.count));
    TRY(ALLOCATE(arena, columns, lat.count));

    for (int64_t row = 0; row < lat.count; row++) {
        if (lengths[row] < 1 || lengths[row] > LONLAT_AXIS_MAX_CELLS) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "row %" PRId64 " has %" PRId64 " cells, and must have from 1 to %d", row,
                        lengths[row], LONLAT_AXIS_MAX_CELLS);
        }
        made->row_starts[row + 1] = made->row_starts[row] + lengths[row];
        made->first_lons[row] = first_lons != NULL ? first_lons[row] : 0;
        columns[row] =
            (struct intervals){.count = (int32_t)lengths[row],
                               .start = made->first_lons[row] - 180 / (double)lengths[row]};
    }
    made->lonlat = (struct lonlat_cells){.columns = columns, .ragged = true};
    *zonal = made;
    return add_rows(arena, lat, made);
}

struct zonal_cell zonal_cell_at(const struct zonal *zonal, int64_t index)
{
    int32_t row = 0;
    if (zonal_is_reduced(zonal)) {
        for (int32_t count = zonal->lat.count; count > 1; count -= count / 2) {
            row += zonal->row_starts[row + count / 2] <= index ? count / 2 : 0;
        }
    } else {
        row = (int32_t)(index / zonal->lon.count);
    }
    return (struct zonal_cell){row, (int32_t)(index - zonal_index(zonal, row, 0))};
}

double zonal_centre_lon(const struct zonal *zonal, struct zonal_cell cell)
{
    return zonal_is_reduced(zonal) ? zonal->first_lons[cell.row] +
                                         360.0 * cell.column / zonal_columns(zonal, cell.row)->count
                                   : zonal->lon.centres[cell.column];
}

struct zonal_sides zonal_sides(const struct zonal *zonal, struct zonal_cell cell)
{
    const double *lats = &zonal->lat.bounds[2 * (size_t)cell.row];
    struct zonal_sides sides = {.south = MIN(lats[0], lats[1]), .north = MAX(lats[0], lats[1])};
    if (zonal_is_reduced(zonal)) {
        sides.west = intervals_edge(zonal_columns(zonal, cell.row), cell.column);
        sides.east = intervals_edge(zonal_columns(zonal, cell.row), cell.column + 1);
    } else {
        const double *lons = &zonal->lon.bounds[2 * (size_t)cell.column];
        sides.west = MIN(lons[0], lons[1]);
        sides.east = MAX(lons[0], lons[1]);
    }
    return sides;
}

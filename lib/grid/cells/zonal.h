/* Grids made of latitude rows, whose cells are bounded by parallels and meridians: rectilinear
 * ones, and reduced ones, where each row has its own number of equal cells. Every rank holds the
 * whole description, which grows only with the square root of the number of cells. */
#ifndef GRID_CELLS_ZONAL_H
#define GRID_CELLS_ZONAL_H

#include "grid/cells/lonlat_axis.h"
#include "sphere/lonlat_overlap.h"

struct zonal {
    struct lonlat_axis lat;
    struct lonlat_axis lon; /* if not reduced */
    int64_t *row_starts;    /* if reduced: each row's first global index, and then their total */
    double *first_lons;     /* if reduced: each row's first centre */
    struct lonlat_cells lonlat;
    double *row_areas; /* per degree of longitude */
};

struct zonal_cell {
    int32_t row;
    int32_t column;
};

/* A cell's sides, in degrees and ascending. */
struct zonal_sides {
    double west;
    double east;
    double south;
    double north;
};

ekman_status zonal_create(struct arena *arena, struct given_axis lon, struct given_axis lat,
                          struct zonal **zonal);

/* Row j has `lengths[j]` cells eastward from the centre `first_lons[j]`, or from 0 if null. */
ekman_status zonal_create_reduced(struct arena *arena, struct given_axis lat,
                                  const int64_t *lengths, const double *first_lons,
                                  struct zonal **zonal);

static inline bool zonal_is_reduced(const struct zonal *zonal)
{
    return zonal->row_starts != NULL;
}

/* Whether the rows go all the way round. */
static inline bool zonal_is_closed(const struct zonal *zonal)
{
    return zonal_is_reduced(zonal) || zonal->lon.closed;
}

static inline const struct intervals *zonal_columns(const struct zonal *zonal, int32_t row)
{
    return &zonal->lonlat.columns[zonal_is_reduced(zonal) ? row : 0];
}

static inline int64_t zonal_index(const struct zonal *zonal, int32_t row, int32_t column)
{
    return (zonal_is_reduced(zonal) ? zonal->row_starts[row] : (int64_t)row * zonal->lon.count) +
           column;
}

static inline int64_t zonal_size(const struct zonal *zonal)
{
    return zonal_index(zonal, zonal->lat.count, 0);
}

/* The number of a column's interval within its row. */
static inline int32_t zonal_interval(const struct zonal *zonal, int32_t column)
{
    return zonal_is_reduced(zonal) ? column : zonal->lon.interval_of[column];
}

/* The next column at the same longitude, or -1. */
static inline int32_t zonal_next_duplicate(const struct zonal *zonal, int32_t column)
{
    return zonal_is_reduced(zonal) ? -1 : zonal->lon.next_duplicate[column];
}

static inline double zonal_area(const struct zonal *zonal, int32_t row, int32_t column)
{
    const struct intervals *columns = zonal_columns(zonal, row);
    const int32_t interval = zonal_interval(zonal, column);
    if (columns->edges != NULL) {
        return zonal->row_areas[row] * (columns->edges[interval + 1] - columns->edges[interval]);
    }
    return zonal->row_areas[row] *
           (intervals_edge(columns, interval + 1) - intervals_edge(columns, interval));
}

struct zonal_cell zonal_cell_at(const struct zonal *zonal, int64_t index);
double zonal_centre_lon(const struct zonal *zonal, struct zonal_cell cell);
struct zonal_sides zonal_sides(const struct zonal *zonal, struct zonal_cell cell);

#endif

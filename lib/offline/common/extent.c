/* Measures a grid's extent. Longitude is periodic, so that is the circle less its widest gap. */
#include "offline/common/extent.h"

#include "base/numbers.h"
#include "comm/collective.h"

enum {
    SECTORS = 360 /* of one degree each; a gap that lies within one goes unseen */
};

/* Degrees within which two edges meet: above the rounding of single-precision bounds. */
static const double SAME_EDGE = 1e-4;

/* Points without bounds always leave gaps. This is the widest, in degrees, that counts as none. */
static const double WIDEST_SPACING = 30;

/* How far the cells reach in each direction. West and south are negated, so that one maximum
 * combines the ranks. */
struct coverage {
    double west[SECTORS];
    double east[SECTORS];
    double south_north[2];
};

static void include_longitudes(struct coverage *coverage, double west, double east)
{
    const double turns = 360 * floor(west / 360);
    const double from = west - turns;
    const double to = MIN(east - turns, from + 360);
    for (int degree = (int)from; degree <= (int)to; degree++) {
        const int sector = degree % SECTORS;
        const double shift = degree - sector;
        coverage->west[sector] = fmax(coverage->west[sector], shift - fmax(from, degree));
        coverage->east[sector] = fmax(coverage->east[sector], fmin(to, degree + 1) - shift);
    }
}

static void include_latitude(struct coverage *coverage, double lat)
{
    coverage->south_north[0] = MAX(coverage->south_north[0], -lat);
    coverage->south_north[1] = MAX(coverage->south_north[1], lat);
}

/* Each edge goes the short way round. If together they make a whole turn, they enclose a pole. */
static void include_polygon(struct coverage *coverage, const double *lon, const double *lat,
                            int count)
{
    double first = (double)NAN;
    double last = (double)NAN;
    for (int k = 0; k <= count; k++) {
        include_latitude(coverage, lat[k % count]);
        if (fabs(lat[k % count]) < 90 - SAME_EDGE) {
            const double here = isnan(last) ? lon[k % count] : trig_unwrap(lon[k % count], last);
            include_longitudes(coverage, fmin(last, here), fmax(last, here));
            first = isnan(first) ? here : first;
            last = here;
        }
    }
    if (fabs(last - first) > 270) {
        include_latitude(coverage, copysign(90, lat[0]));
    }
}

static void include_cell(struct coverage *coverage, const ekman_grid *grid, int32_t position)
{
    double lon[POLYGON_MAX_CORNERS];
    double lat[POLYGON_MAX_CORNERS];
    const int corner_count = grid_corner_count(grid);
    if (grid->zonal == NULL && !(grid->mesh.roles[position] & MESH_SOURCE)) {
        return;
    }

    (corner_count > 0 ? grid_corners : grid_centre)(grid, position, lon, lat);
    if (grid->zonal != NULL || corner_count == 0) {
        const int opposite = corner_count / 2;
        include_longitudes(coverage, lon[0], lon[opposite]);
        include_latitude(coverage, lat[0]);
        include_latitude(coverage, lat[opposite]);
    } else {
        include_polygon(coverage, lon, lat, corner_count);
    }
}

static struct lonlat_extent without_widest_gap(const struct coverage *coverage, double min_gap)
{
    struct lonlat_extent extent = {.west = -180,
                                   .east = 180,
                                   .south = 0 - coverage->south_north[0],
                                   .north = coverage->south_north[1]};
    double before = -HUGE_VAL;
    for (int sector = 0; sector < SECTORS; sector++) {
        before = MAX(before, coverage->east[sector] - 360);
    }

    double widest = 0;
    for (int sector = 0; sector < SECTORS; sector++) {
        if (isfinite(coverage->east[sector])) {
            const double west = 0 - coverage->west[sector];
            if (west - before > widest) {
                widest = west - before;
                extent.west = west;
                extent.east = before + 360;
            }
            before = coverage->east[sector];
        }
    }
    const double turn = extent.west >= 180 ? 360 : 0;
    extent.west -= turn;
    extent.east -= turn;
    extent.all_round = widest < min_gap;
    return extent;
}

ekman_status extent_measure(const ekman_grid *grid, struct lonlat_extent *extent)
{
    struct coverage coverage = {.south_north = {-90, -90}};
    for (int sector = 0; sector < SECTORS; sector++) {
        coverage.west[sector] = coverage.east[sector] = -HUGE_VAL;
    }
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        include_cell(&coverage, grid, position);
    }

    TRY(collective_max_real(grid->runtime, coverage.west, SECTORS));
    TRY(collective_max_real(grid->runtime, coverage.east, SECTORS));
    TRY(collective_max_real(grid->runtime, coverage.south_north, 2));
    const double spacing = 360 / sqrt((double)grid->distribution->global_size);
    *extent = without_widest_gap(
        &coverage, grid_corner_count(grid) > 0 ? SAME_EDGE : fmin(spacing, WIDEST_SPACING));
    return EKMAN_OK;
}

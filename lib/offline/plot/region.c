/* A region is what is left of the circle of longitude without the widest gap between its cells. */
#include "offline/plot/region.h"

#include "comm/collective.h"

enum {
    SECTORS = 360 /* of one degree, eastward from -180 */
};

/* All in degrees. Cells that leave no wider gap in longitude go all the way round. */
static const double MIN_GAP = 20;

/* Those that also span this much latitude are global, as an ocean is without Antarctica. */
static const double GLOBAL_HEIGHT = 140;

/* A corner this near a pole, as rounding to a float leaves it, has no longitude. */
static const double AT_POLE = 1e-5;

/* What is shown around a single point. */
static const double POINT_MARGIN = 0.5;

/* Lower limits are negated, so that one maximum combines the surveys of all ranks. */
struct limits {
    double negated_low;
    double high;
};

enum {
    LATITUDES = SECTORS, /* a survey has limits of longitude for each sector, and then these */
    METADATA_CACHE_SIZE
};

static void include(struct limits *limits, double low, double high)
{
    limits->negated_low = MAX(limits->negated_low, -low);
    limits->high = MAX(limits->high, high);
}

/* An interval counts in the sector where it begins, however far it reaches. */
static void include_longitudes(struct limits *metadata, double west, double east)
{
    const double turns = 360 * floor((west + 180) / 360);
    const int sector = (int)(west - turns + 180);
    include(&metadata[CLAMP(sector, 0, SECTORS - 1)], west - turns, east - turns);
}

static void include_polygon(struct limits *metadata, const double *lon, const double *lat,
                            int count)
{
    /* Begin after a corner on a pole, if there is one, where the outline is open. */
    int first = 0;
    bool touches_pole = false;
    for (int k = 0; k < count; k++) {
        include(&metadata[LATITUDES], lat[k], lat[k]);
        if (fabs(lat[k]) > 90 - AT_POLE) {
            first = (k + 1) % count;
            touches_pole = true;
        }
    }

    struct limits span = {-HUGE_VAL, -HUGE_VAL};
    double here = lon[first];
    for (int step = 0; step < count; step++) {
        const int k = (first + step) % count;
        if (fabs(lat[k]) <= 90 - AT_POLE) {
            here = trig_unwrap(lon[k], here);
            include(&span, here, here);
        }
    }

    if (!touches_pole && fabs(here - lon[first]) >= 180) {
        const double pole = copysign(90, lat[0]); /* the outline winds round it */
        include(&metadata[LATITUDES], pole, pole);
        include_longitudes(metadata, -180, 180);
    } else if (isfinite(span.high)) {
        include_longitudes(metadata, -span.negated_low, span.high);
    }
}

static void include_cell(struct limits *metadata, const ekman_grid *grid, int32_t position)
{
    const struct mesh *mesh = &grid->mesh;
    if (grid->zonal != NULL) {
        double lon[4];
        double lat[4];
        grid_corners(grid, position, lon, lat);
        include_longitudes(metadata, lon[0], lon[2]);
        include(&metadata[LATITUDES], lat[0], lat[2]);
    } else if (mesh->width == 0 && (mesh->roles[position] & MESH_HAS_CENTRE)) {
        include_longitudes(metadata, mesh->lon[position], mesh->lon[position]);
        include(&metadata[LATITUDES], mesh->lat[position], mesh->lat[position]);
    } else if (mesh->width > 0 && (mesh->roles[position] & MESH_TARGET)) {
        const int64_t start = mesh_start(mesh, position);
        include_polygon(metadata, mesh->corner_lon + start, mesh->corner_lat + start,
                        mesh->corner_counts[position]);
    }
}

static struct region without_widest_gap(const struct limits *metadata)
{
    double reached = -HUGE_VAL;
    for (int sector = 0; sector < SECTORS; sector++) {
        reached = MAX(reached, metadata[sector].high - 360);
    }

    struct region region = {-180, 180, -metadata[LATITUDES].negated_low, metadata[LATITUDES].high};
    double widest = MIN_GAP;
    for (int sector = 0; sector < SECTORS; sector++) {
        const double west = -metadata[sector].negated_low;
        if (isfinite(west) && west - reached > widest) {
            widest = west - reached;
            region.west = west;
            region.east = reached + 360;
        }
        reached = MAX(reached, metadata[sector].high);
    }
    return region;
}

/* Bare points stand for the ground around them: about a spacing, were they spread evenly. */
static void add_margin(struct region *region, int64_t count)
{
    const double width = region->east - region->west;
    const double size = MAX(width, region->north - region->south);
    const double margin = size > AT_POLE ? size / sqrt((double)count) / 2 : POINT_MARGIN;
    region->west -= MIN(margin, (360 - width) / 2);
    region->east += MIN(margin, (360 - width) / 2);
    region->south -= margin;
    region->north += margin;
}

ekman_status region_find(const ekman_grid *grid, struct region *region)
{
    struct limits metadata[METADATA_CACHE_SIZE];
    for (int i = 0; i < METADATA_CACHE_SIZE; i++) {
        metadata[i] = (struct limits){-HUGE_VAL, -HUGE_VAL};
    }
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        include_cell(metadata, grid, position);
    }
    TRY(collective_max_real(grid->runtime, (double *)metadata, 2 * METADATA_CACHE_SIZE));

    *region = without_widest_gap(metadata);
    if (grid_corner_count(grid) == 0 || region->north <= region->south) {
        add_margin(region, grid->distribution->global_size);
    }
    if (region->east - region->west > 360 - MIN_GAP &&
        region->north - region->south >= GLOBAL_HEIGHT) {
        *region = (struct region){-180, 180, -90, 90};
    }
    region->south = MAX(region->south, -90);
    region->north = MIN(region->north, 90);
    return EKMAN_OK;
}

/* Divides the source into ever smaller blocks, and drops those that are far from every target cell.
 * It only goes from the map to the sphere, where no projection has a cut. */
#include "grid/create/region_projected.h"

#include "grid/create/region_tiles.h"
#include "sphere/bvh.h"

/* A block's corners and the middles of its sides show its radius to within this factor. */
static const double RADIUS_SAFETY = 1.25;

/* A block is too curved for that if it reaches further from its middle than this chord. */
static const double LARGEST_RADIUS = 0.5;

/* Axes that cover more steradians than this go round and round the globe, and have no regions. */
static const double LARGEST_AREA = 16 * TRIG_PI;

/* Larger blocks could go round the globe, and seem small. The first are this fraction of a side. */
enum {
    FIRST_DIVISION = 8
};

struct block_search {
    const struct projection *projection;
    struct given_axis x;
    struct given_axis y;
    struct bvh_search targets;
    struct region_tiles region;
};

static vector centre_at(const struct block_search *search, int64_t row, int64_t column)
{
    double lon = search->x.centres[CLAMP(column, 0, search->x.count - 1)];
    double lat = search->y.centres[CLAMP(row, 0, search->y.count - 1)];
    projection_invert(search->projection, &lon, &lat, 1);
    return trig_point(lon, lat);
}

/* Returns steradians, as if all cells had the size of the middle one. */
static double estimate_area(const struct block_search *search)
{
    const int64_t row = search->y.count / 2;
    const int64_t column = search->x.count / 2;
    const vector middle = centre_at(search, row, column);
    return vector_distance(middle, centre_at(search, row, column - 1)) * (double)search->x.count *
           vector_distance(middle, centre_at(search, row - 1, column)) * (double)search->y.count;
}

static struct bbox box_of_target(struct region_request request, int32_t cell)
{
    const ekman_grid *target = request.target;
    double lon[POLYGON_MAX_CORNERS];
    double lat[POLYGON_MAX_CORNERS];
    grid_centre(target, cell, lon, lat);
    if (!mesh_is_position(lon[0], lat[0])) {
        return BBOX_EMPTY;
    }
    const vector centre = trig_point(lon[0], lat[0]);
    const int corners = request.by_centres ? 0 : grid_corner_count(target);
    if (corners > 0) {
        grid_corners(target, cell, lon, lat);
    }
    double radius = 0;
    for (int k = 0; k < corners; k++) {
        radius = MAX(radius, vector_distance(centre, trig_point(lon[k], lat[k])));
    }
    return bbox_around(centre, radius <= LARGEST_RADIUS ? RADIUS_SAFETY * radius : 2);
}

/* Includes what is needed of the square of `side` cells that begins at a row and a column. */
static ekman_status search_block(struct block_search *search, int64_t row, int64_t column,
                                 int64_t side)
{
    if (row >= search->y.count || column >= search->x.count) {
        return EKMAN_OK;
    }
    const struct index_range rows = {row, MIN(row + side, search->y.count) - 1};
    const struct index_range columns = {column, MIN(column + side, search->x.count) - 1};
    const int64_t js[] = {row - REGION_MARGIN, (row + rows.last) / 2, rows.last + REGION_MARGIN};
    const int64_t is[] = {column - REGION_MARGIN, (column + columns.last) / 2,
                          columns.last + REGION_MARGIN};
    const vector middle = centre_at(search, js[1], is[1]);
    double radius = 0;
    bool is_small = true;
    for (int k = 0; k < 9; k++) {
        const double distance = vector_distance(middle, centre_at(search, js[k / 3], is[k % 3]));
        is_small &= distance <= LARGEST_RADIUS;
        radius = MAX(radius, distance);
    }
    if (is_small) {
        const struct bbox box = bbox_around(middle, RADIUS_SAFETY * radius);
        TRY(bvh_find(&search->targets, &box));
        if (search->targets.found.count == 0) {
            return EKMAN_OK;
        }
    }

    if (side == REGION_TILE) {
        return region_tiles_include(&search->region, rows, columns);
    }
    for (int64_t k = 0; k < 4; k++) {
        TRY(search_block(search, row + k / 2 * side / 2, column + k % 2 * side / 2, side / 2));
    }
    return EKMAN_OK;
}

static ekman_status search_grid(struct block_search *search)
{
    int64_t side = REGION_TILE;
    while (2 * side * FIRST_DIVISION <= MAX(search->x.count, search->y.count)) {
        side *= 2;
    }
    for (int64_t row = 0; row < search->y.count; row += side) {
        for (int64_t column = 0; column < search->x.count; column += side) {
            TRY(search_block(search, row, column, side));
        }
    }

    /* A grid needs some cells, even if the target lies outside it. */
    const struct index_range first = {0, 0};
    return region_tiles_include(&search->region, first, first);
}

ekman_status region_begin_on_map(ekman_runtime *runtime, struct arena *owner,
                                 struct region_request request, const struct projection *projection,
                                 struct given_axis x, struct given_axis y, ekman_grid **grid)
{
    const struct grid_shape shape = {2, {y.count, x.count}};
    struct block_search search = {.projection = projection, .x = x, .y = y};
    bool is_whole = request.target == NULL || !region_suits(shape);
    if (!is_whole) {
        const double area = estimate_area(&search);
        TRY(region_needs_most(request, shape, area, &is_whole));
        is_whole |= !(area < LARGEST_AREA);
    }
    if (is_whole) {
        return grid_begin(runtime, owner, shape, NULL, grid);
    }

    const int32_t count = request.target->distribution->count;
    struct arena *scratch;
    struct bbox *boxes;
    struct bvh bvh;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, boxes, count));
    for (int32_t cell = 0; cell < count; cell++) {
        boxes[cell] = box_of_target(request, cell);
    }
    TRY(bvh_build(scratch, boxes, count, &bvh));

    search.targets = (struct bvh_search){.bvh = &bvh, .scratch = scratch};
    search.region = (struct region_tiles){.scratch = scratch, .rows = y.count, .columns = x.count};
    TRY(search_grid(&search));
    TRY(region_tiles_begin_grid(runtime, &search.region, owner, grid));
    arena_destroy(scratch);
    return EKMAN_OK;
}

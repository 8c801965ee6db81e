/* Detects zonal grids. Each rank reports the latitudes of its cells, and how many lie on each. From
 * those, all ranks put the same rows together, and then each checks its own cells against them. */
#include "grid/repair/detect_zonal.h"

#include "base/hash.h"
#include "base/sort.h"
#include "comm/collective.h"
#include "comm/sparse_exchange.h"
#include "grid/repair/false_corners.h"

enum {
    SAMPLES = 1009
};

/* Degrees by which the longitudes of a reduced row may be off: they get rounded to two decimals. */
static const double SAME_WHEN_ROUNDED = 0.006;

/* Latitudes are rounded to this many steps a degree, none of which ends on a round number. */
static const double LATITUDE_STEPS = 1e5;

/* A cell as a box, of which the sides are NaN if it has no corners. */
struct box_cell {
    uint64_t key; /* to sort by */
    int64_t index;
    int64_t count; /* if it stands for a row: the cells on its latitude, of which it is the first */
    double lon;
    double lat;
    struct zonal_sides sides;
};

typedef LIST(struct box_cell) box_list;

static bool same(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance || (isnan(a) && isnan(b));
}

static bool read_box(const ekman_grid *grid, int32_t position, struct box_cell *cell)
{
    const struct mesh *mesh = &grid->mesh;
    const int64_t index = distribution_index(grid->distribution, position);
    const struct zonal_sides none = {(double)NAN, (double)NAN, (double)NAN, (double)NAN};
    *cell = (struct box_cell){0, index, 1, mesh->lon[position], mesh->lat[position], none};
    if (mesh->width == 0) {
        return mesh_is_position(cell->lon, cell->lat);
    }

    const int64_t start = mesh_start(mesh, position);
    struct zonal_sides *sides = &cell->sides;
    if (!false_corners_find_box(mesh->corner_lon + start, mesh->corner_lat + start,
                                mesh_corner_capacity(mesh, position), sides)) {
        return false;
    }
    cell->lon = mesh_is_position(cell->lon, 0) ? cell->lon : (sides->west + sides->east) / 2;
    cell->lat = mesh_is_position(0, cell->lat) ? cell->lat : (sides->south + sides->north) / 2;
    const double shift = trig_unwrap(sides->west, cell->lon) - sides->west;
    sides->west += shift;
    sides->east += shift;
    return sides->west <= cell->lon && cell->lon <= sides->east && sides->south <= cell->lat &&
           cell->lat <= sides->north;
}

static ekman_status all_agree(ekman_runtime *runtime, bool *holds)
{
    int64_t fails = !*holds;
    TRY(collective_max(runtime, &fails, 1));
    *holds = fails == 0;
    return EKMAN_OK;
}

/* Gives every rank the cells of all ranks, in the order of their indices. */
static ekman_status gather(ekman_runtime *runtime, struct arena *scratch, box_list *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        cells->items[i].key = (uint64_t)cells->items[i].index;
    }
    struct gathered all;
    TRY(collective_gather(runtime, scratch, cells->items, cells->count, sizeof *cells->items,
                          &all));
    *cells = (box_list){.items = all.items, .count = (size_t)all.starts[runtime->size]};
    return SORT(scratch, cells->items, cells->count);
}

/* Adds cells to the last row if they are on its latitude, and else begins another. */
static void add_to_rows(box_list *rows, struct box_cell cells)
{
    if (rows->count == 0 || rows->items[rows->count - 1].key != cells.key) {
        rows->items[rows->count++] = cells;
        return;
    }
    struct box_cell *last = &rows->items[rows->count - 1];
    const int64_t count = last->count + cells.count;
    *last = cells.index < last->index ? cells : *last;
    last->count = count;
}

static ekman_status merge_rows(struct arena *scratch, box_list *rows)
{
    TRY(SORT(scratch, rows->items, rows->count));
    const size_t count = rows->count;
    rows->count = 0;
    for (size_t i = 0; i < count; i++) {
        add_to_rows(rows, rows->items[i]);
    }
    return EKMAN_OK;
}

/* A grid may be boxes for most of its rows, as a tripolar one is. A few cells from all over it
 * usually show that it is not zonal. */
static bool samples_are_boxes(const ekman_grid *grid)
{
    const int64_t stride = grid->mesh.count / SAMPLES + 1;
    bool are_boxes = true;
    for (int64_t position = 0; position < grid->mesh.count && are_boxes; position += stride) {
        struct box_cell cell;
        are_boxes =
            grid_is_copy(grid, (int32_t)position) || read_box(grid, (int32_t)position, &cell);
    }
    return are_boxes;
}

/* Gives every rank all rows, or none if there are more than `max`. The parts of a row are joined
 * on one rank first, since there may be as many of them as cells. */
static ekman_status gather_rows(ekman_runtime *runtime, struct arena *scratch, size_t max,
                                box_list *rows)
{
    struct send_lists outgoing;
    struct received incoming;
    TRY(merge_rows(scratch, rows));
    TRY(sparse_exchange_open(runtime, sizeof *rows->items, &outgoing));
    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t hash = hash_integer(0, rows->items[i].key);
        TRY(sparse_exchange_post(&outgoing, (int)(hash % (uint64_t)runtime->size),
                                 &rows->items[i]));
    }
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));
    *rows = (box_list){.items = incoming.items, .count = incoming.count};
    TRY(merge_rows(scratch, rows));

    int64_t total = (int64_t)rows->count;
    TRY(collective_add(runtime, &total, 1));
    rows->count = (size_t)total <= max ? rows->count : 0;
    return gather(runtime, scratch, rows);
}

/* Leaves `rows` empty unless all cells are boxes, on few latitudes, one row after the other. */
static ekman_status find_rows(const ekman_grid *grid, struct arena *scratch, box_list *rows)
{
    const int64_t size = grid->distribution->global_size;
    const size_t max = (size_t)(16 * sqrt((double)size));
    TRY(LIST_RESERVE(scratch, *rows, MIN(2 * max, (size_t)grid->mesh.count)));
    bool possible = samples_are_boxes(grid);
    TRY(all_agree(grid->runtime, &possible));
    for (int32_t position = 0; position < grid->mesh.count && possible; position++) {
        struct box_cell cell;
        if (!grid_is_copy(grid, position) && (possible = read_box(grid, position, &cell))) {
            cell.key = (uint64_t)((cell.lat + 91) * LATITUDE_STEPS + 0.37);
            add_to_rows(rows, cell);
        }
        if (rows->count == 2 * max) {
            TRY(merge_rows(scratch, rows));
            possible = rows->count <= max;
        }
    }
    TRY(all_agree(grid->runtime, &possible));
    if (!possible) {
        rows->count = 0;
        return EKMAN_OK;
    }

    TRY(gather_rows(grid->runtime, scratch, max, rows));
    int64_t next = 0;
    for (size_t k = 0; k < rows->count && rows->items[k].index == next; k++) {
        next += rows->items[k].count;
    }
    rows->count = next == size ? rows->count : 0;
    return EKMAN_OK;
}

/* The axis that some cells lie along, with their own bounds if they have any. */
static ekman_status axis_of(struct arena *scratch, const box_list *cells, bool is_lon,
                            struct given_axis *axis)
{
    double *centres;
    double *bounds;
    TRY(ALLOCATE(scratch, centres, cells->count));
    TRY(ALLOCATE(scratch, bounds, 2 * cells->count));
    for (size_t k = 0; k < cells->count; k++) {
        const struct box_cell *cell = &cells->items[k];
        centres[k] = is_lon ? cell->lon : cell->lat;
        bounds[2 * k] = is_lon ? cell->sides.west : cell->sides.south;
        bounds[2 * k + 1] = is_lon ? cell->sides.east : cell->sides.north;
    }
    *axis = (struct given_axis){(int64_t)cells->count, centres, isnan(bounds[0]) ? NULL : bounds};
    return EKMAN_OK;
}

/* Builds the description that the rows suggest. Impossible axes only mean that the grid is not
 * zonal, so their failure stays in the fault of `trial`. */
static ekman_status try_zonal(const ekman_grid *grid, struct arena *scratch, const box_list *rows,
                              struct arena *trial, struct zonal **zonal)
{
    struct given_axis lat;
    int64_t *lengths;
    double *first_lons;
    TRY(axis_of(scratch, rows, false, &lat));
    TRY(ALLOCATE(scratch, lengths, rows->count));
    TRY(ALLOCATE(scratch, first_lons, rows->count));
    bool alike = true;
    for (size_t k = 0; k < rows->count; k++) {
        lengths[k] = rows->items[k].count;
        first_lons[k] = rows->items[k].lon;
        alike &= lengths[k] == lengths[0] && same(first_lons[k], first_lons[0], SAME_DEGREES);
    }
    if (!alike) {
        (void)zonal_create_reduced(trial, lat, lengths, first_lons, zonal);
        return EKMAN_OK;
    }

    box_list first_row = {0};
    for (int32_t position = 0; position < grid->mesh.count; position++) {
        struct box_cell cell;
        if (!grid_is_copy(grid, position) &&
            distribution_index(grid->distribution, position) < lengths[0] &&
            read_box(grid, position, &cell)) {
            TRY(LIST_ADD(scratch, first_row, cell));
        }
    }
    struct given_axis lon;
    TRY(gather(grid->runtime, scratch, &first_row));
    TRY(axis_of(scratch, &first_row, true, &lon));
    (void)zonal_create(trial, lon, lat, zonal);
    return EKMAN_OK;
}

static bool fits_cell(const struct zonal *zonal, const struct box_cell *cell)
{
    const struct zonal_cell place = zonal_cell_at(zonal, cell->index);
    const struct zonal_sides sides = zonal_sides(zonal, place);
    const double tolerance = MIN(zonal_is_reduced(zonal) ? SAME_WHEN_ROUNDED : SAME_DEGREES,
                                 (sides.east - sides.west) / 10);
    const double lon = zonal_centre_lon(zonal, place);
    return same(trig_unwrap(cell->lon, lon), lon, tolerance) &&
           same(cell->lat, zonal->lat.centres[place.row], SAME_DEGREES) &&
           (isnan(cell->sides.west) ||
            (same(cell->sides.south, sides.south, 2 * SAME_DEGREES) &&
             same(cell->sides.north, sides.north, 2 * SAME_DEGREES) &&
             same(trig_unwrap(cell->sides.west, sides.west), sides.west, tolerance) &&
             same(trig_unwrap(cell->sides.east, sides.east), sides.east, tolerance)));
}

static bool fits(const ekman_grid *grid, const struct zonal *zonal)
{
    const struct grid_shape shape = grid->shape;
    const bool shape_fits =
        grid_shape_is_structured(shape)
            ? !zonal_is_reduced(zonal) && shape.rank == 2 && zonal->lon.count == shape.lengths[1]
            : zonal_is_closed(zonal) && zonal->lat.count > 1 &&
                  zonal_size(zonal) >= 4 * (int64_t)zonal->lat.count;
    for (int32_t position = 0; position < grid->mesh.count && shape_fits; position++) {
        struct box_cell cell;
        if (!grid_is_copy(grid, position) &&
            !(read_box(grid, position, &cell) && fits_cell(zonal, &cell))) {
            return false;
        }
    }
    return shape_fits && zonal->lat.repaired_count == 0;
}

ekman_status detect_zonal(const ekman_grid *grid, struct zonal **zonal)
{
    struct arena *scratch;
    box_list rows = {0};
    *zonal = NULL;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(find_rows(grid, scratch, &rows));

    if (rows.count > 0) {
        struct fault trial_fault = {0};
        struct arena *trial = arena_create_root(&trial_fault);
        TRY(ARENA_STATUS(trial));
        arena_adopt(scratch, trial);
        TRY(try_zonal(grid, scratch, &rows, trial, zonal));
        if (trial_fault.status == EKMAN_ERROR_MEMORY) {
            return fault_copy(&grid->runtime->fault, &trial_fault);
        }

        bool holds = trial_fault.status == EKMAN_OK && fits(grid, *zonal);
        TRY(all_agree(grid->runtime, &holds));
        arena_adopt(holds ? grid->memory : scratch, trial); /* it allocates no more */
        *zonal = holds ? *zonal : NULL;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

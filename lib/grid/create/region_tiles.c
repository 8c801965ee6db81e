/* Collects tiles as runs of their numbers, joins them into rectangles, and distributes those. */
#include "grid/create/region_tiles.h"

#include "comm/collective.h"

enum {
    MIN_UNMERGED = 4096 /* runs that may be added before the list is merged again */
};

struct rectangle {
    int64_t first_row;
    int64_t row_count;
    struct run columns;
};

typedef LIST(struct rectangle) rectangle_list;

static int64_t column_places(const struct region_tiles *region)
{
    return region->lon != NULL ? region->lon->intervals.count : region->columns;
}

/* Each row of tiles has one unused number at its end, so that no run continues into the next. */
static int64_t numbers_per_row(const struct region_tiles *region)
{
    return numbers_divide_up(column_places(region), REGION_TILE) + 1;
}

ekman_status region_tiles_include(struct region_tiles *region, struct index_range rows,
                                  struct index_range columns)
{
    rows = (struct index_range){MAX(rows.first, 0), MIN(rows.last, region->rows - 1)};
    columns =
        (struct index_range){MAX(columns.first, 0), MIN(columns.last, column_places(region) - 1)};
    if (rows.first > rows.last || columns.first > columns.last) {
        return EKMAN_OK;
    }

    const int64_t first = columns.first / REGION_TILE;
    const int32_t count = (int32_t)(columns.last / REGION_TILE + 1 - first);
    for (int64_t row = rows.first / REGION_TILE; row <= rows.last / REGION_TILE; row++) {
        TRY(runs_include(region->scratch, &region->tiles, row * numbers_per_row(region) + first,
                         count));
    }
    if (region->tiles.count > 2 * region->merged_count + MIN_UNMERGED) {
        TRY(runs_merge(region->scratch, &region->tiles));
        region->merged_count = region->tiles.count;
    }
    return EKMAN_OK;
}

static ekman_status gather_tiles(ekman_runtime *runtime, struct region_tiles *region)
{
    struct gathered all;
    TRY(runs_merge(region->scratch, &region->tiles));
    TRY(collective_gather(runtime, region->scratch, region->tiles.items, region->tiles.count,
                          sizeof(struct run), &all));
    const size_t count = (size_t)all.starts[runtime->size];
    region->tiles = (run_list){all.items, count, count};
    return runs_merge(region->scratch, &region->tiles);
}

/* Adds the columns of a run of tiles. An interval of longitude has none if it is a gap, and several
 * if the axis goes more than once round the globe. */
static ekman_status include_columns(const struct region_tiles *region, struct run tiles,
                                    run_list *columns)
{
    const int64_t first = tiles.first % numbers_per_row(region) * REGION_TILE;
    const int64_t end = MIN(first + (int64_t)tiles.count * REGION_TILE, column_places(region));
    if (region->lon == NULL) {
        return runs_include(region->scratch, columns, first, (int32_t)(end - first));
    }
    for (int64_t interval = first; interval < end; interval++) {
        for (int32_t column = intervals_cell(&region->lon->intervals, interval); column >= 0;
             column = region->lon->next_duplicate[column]) {
            TRY(runs_include(region->scratch, columns, column, 1));
        }
    }
    return EKMAN_OK;
}

/* Whether the row of tiles that lies `rows` rows after the one with the `count` runs from `first`
 * on has just the same columns. The rows between them do. */
static bool row_repeats(const struct region_tiles *region, size_t first, size_t count, int64_t rows)
{
    const struct run *tiles = region->tiles.items;
    const int64_t per_row = numbers_per_row(region);
    const size_t next = first + (size_t)rows * count;
    const size_t end =
        runs_search(&region->tiles, (tiles[first].first / per_row + rows + 1) * per_row);
    bool repeats = end == next + count;
    for (size_t i = 0; i < count && repeats; i++) {
        repeats = tiles[next + i].first == tiles[first + i].first + rows * per_row &&
                  tiles[next + i].count == tiles[first + i].count;
    }
    return repeats;
}

/* Successive rows of tiles with the same columns are joined, so that they are read together. */
static ekman_status list_rectangles(const struct region_tiles *region, rectangle_list *rectangles)
{
    const int64_t per_row = numbers_per_row(region);
    run_list columns = {0};
    for (size_t first = 0; first < region->tiles.count;) {
        const int64_t row = region->tiles.items[first].first / per_row;
        const size_t count = runs_search(&region->tiles, (row + 1) * per_row) - first;
        int64_t rows = 1;
        while (row_repeats(region, first, count, rows)) {
            rows++;
        }

        columns.count = 0;
        for (size_t i = first; i < first + count; i++) {
            TRY(include_columns(region, region->tiles.items[i], &columns));
        }
        TRY(runs_merge(region->scratch, &columns));
        const int64_t height = MIN(rows * REGION_TILE, region->rows - row * REGION_TILE);
        for (size_t i = 0; i < columns.count; i++) {
            TRY(LIST_ADD(region->scratch, *rectangles,
                         (struct rectangle){row * REGION_TILE, height, columns.items[i]}));
        }
        first += (size_t)rows * count;
    }
    return EKMAN_OK;
}

/* Lists the cells of `block`, which counts through the rectangles row by row. */
static ekman_status list_own_cells(const struct region_tiles *region,
                                   const rectangle_list *rectangles, struct run block,
                                   run_list *order)
{
    int64_t passed = 0;
    for (size_t i = 0; i < rectangles->count; i++) {
        const struct rectangle *rectangle = &rectangles->items[i];
        const int64_t width = rectangle->columns.count;
        const int64_t end = MIN(run_end(block), passed + rectangle->row_count * width);
        for (int64_t cell = MAX(block.first, passed); cell < end;) {
            const int64_t row = rectangle->first_row + (cell - passed) / width;
            const int64_t skipped = (cell - passed) % width;
            const struct run run = {row * region->columns + rectangle->columns.first + skipped,
                                    (int32_t)MIN(width - skipped, end - cell),
                                    (int32_t)(cell - block.first)};
            TRY(runs_append(region->scratch, order, run));
            cell += run.count;
        }
        passed += rectangle->row_count * width;
    }
    return EKMAN_OK;
}

ekman_status region_tiles_begin_grid(ekman_runtime *runtime, struct region_tiles *region,
                                     struct arena *owner, ekman_grid **grid)
{
    rectangle_list rectangles = {0};
    TRY(gather_tiles(runtime, region));
    TRY(list_rectangles(region, &rectangles));

    const struct grid_shape shape = {2, {region->rows, region->columns}};
    int64_t count = 0;
    for (size_t i = 0; i < rectangles.count; i++) {
        count += rectangles.items[i].row_count * rectangles.items[i].columns.count;
    }
    if (count == 0 || count > grid_shape_size(shape) / 2) {
        return grid_begin(runtime, owner, shape, NULL, grid);
    }

    struct run block;
    run_list order = {0};
    TRY(distribution_even_block(runtime, count, 0, &block));
    TRY(list_own_cells(region, &rectangles, block, &order));
    return grid_begin_part(runtime, owner, shape, &order, grid);
}

/* Fills `grid->duplicates`, once it is known which cells lie in one place. */
#include "grid/repair/duplicate_lists.h"

#include "base/sort.h"
#include "grid/repair/halo.h"

/* Lists the duplicates of one source, which are in ascending index. If the first that can be read
 * comes before the source, it is sent the source and the others as its own duplicates. */
static ekman_status list_group(ekman_grid *grid, const struct duplicate_report *group, size_t count,
                               struct send_lists *outgoing)
{
    const struct duplicate_report *lowest = NULL;
    const int64_t source = grid->mesh.indices[group->first_position];
    for (size_t i = 0; i < count; i++) {
        const struct duplicate entry = {group[i].index, group->first_position};
        TRY(LIST_ADD(grid->memory, grid->duplicates, entry));
        if (lowest != NULL) {
            const struct duplicate other = {group[i].index, lowest->position};
            TRY(sparse_exchange_post(outgoing, lowest->rank, &other));
        } else if (group[i].is_readable && group[i].index < source) {
            lowest = &group[i];
            const struct duplicate first = {source, lowest->position};
            TRY(sparse_exchange_post(outgoing, lowest->rank, &first));
        }
    }
    return EKMAN_OK;
}

ekman_status duplicate_lists_of_mesh(ekman_grid *grid, struct arena *scratch,
                                     const struct received *incoming)
{
    struct duplicate_report *reports = incoming->items;
    struct keyed *order;
    struct duplicate_report *grouped;
    TRY(SORT(scratch, reports, incoming->count));
    TRY(ALLOCATE(scratch, order, incoming->count));
    TRY(ALLOCATE(scratch, grouped, incoming->count));
    for (size_t i = 0; i < incoming->count; i++) {
        order[i] = (struct keyed){(uint64_t)reports[i].first_position, (int64_t)i};
    }
    TRY(SORT(scratch, order, incoming->count));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(grid->runtime, sizeof(struct duplicate), &outgoing));
    for (size_t first = 0, end = 0; first < incoming->count; first = end) {
        for (; end < incoming->count && order[end].key == order[first].key; end++) {
            grouped[end] = reports[order[end].value];
        }
        TRY(list_group(grid, grouped + first, end - first, &outgoing));
    }
    struct received more;
    TRY(sparse_exchange_deliver(&outgoing, scratch, &more));
    for (size_t i = 0; i < more.count; i++) {
        TRY(LIST_ADD(grid->memory, grid->duplicates, ((const struct duplicate *)more.items)[i]));
    }
    return SORT(scratch, grid->duplicates.items, grid->duplicates.count);
}

ekman_status duplicate_lists_of_zonal(ekman_grid *grid)
{
    const struct zonal *zonal = grid->zonal;
    const struct lonlat_axis *lon = &zonal->lon;
    if (lon->duplicate_count == 0) {
        return EKMAN_OK;
    }
    TRY(halo_choose_columns(grid));

    const int32_t period = lon->count - lon->duplicate_count;
    for (int32_t position = 0; position < grid->distribution->count; position++) {
        const struct zonal_cell cell = grid_zonal_cell(grid, position);
        if (cell.column >= period && lonlat_axis_is_duplicate(lon, cell.column)) {
            continue;
        }
        for (int32_t k = cell.column % period; k < lon->count; k += period) {
            const struct duplicate entry = {zonal_index(zonal, cell.row, k), position};
            if (k != cell.column) {
                TRY(LIST_ADD(grid->memory, grid->duplicates, entry));
            }
        }
    }
    return SORT(grid->memory, grid->duplicates.items, grid->duplicates.count);
}

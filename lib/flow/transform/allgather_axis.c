/* Gathers distributed cells on every rank, as the items of an axis. */
#include "flow/transform/kind.h"

struct allgather_axis {
    ekman_exchange *exchange;
    double *by_level; /* null if no axis comes before, so that the order is right already */
    size_t count;
    struct extents extents;
};

ekman_status allgather_axis_create(struct arena *arena, const ekman_distribution *cells,
                                   const run_list *wanted, int32_t count, struct extents extents,
                                   struct allgather_axis **allgather)
{
    const size_t levels = extents.before * extents.after;
    ekman_plan *plan;
    TRY(DUPLICATE(arena, *allgather,
                  (&(struct allgather_axis){.count = (size_t)count, .extents = extents}), 1));
    if (extents.before > 1) {
        TRY(ALLOCATE(arena, (*allgather)->by_level, levels * (size_t)count));
    }
    TRY(plan_create_copy(cells, wanted, count, arena, &plan));
    return exchange_create(plan, EKMAN_DOUBLE, (int)levels, EKMAN_LEVELS_SLOWEST, arena,
                           &(*allgather)->exchange);
}

ekman_status allgather_axis_run(const struct allgather_axis *allgather, const double *source,
                                double *target)
{
    const double *by_level = allgather->by_level;
    const size_t before = allgather->extents.before;
    const size_t count = allgather->count;
    TRY(ekman_exchange_run(allgather->exchange, source,
                           by_level != NULL ? allgather->by_level : target));
    for (size_t level = 0; level < before * allgather->extents.after && by_level != NULL; level++) {
        for (size_t item = 0; item < count; item++) {
            target[(level / before * count + item) * before + level % before] =
                by_level[level * count + item];
        }
    }
    return EKMAN_OK;
}

/* A distributed axis is gathered before a transformation, and distributed again after it. */
struct axis_gather {
    struct allgather_axis *allgather; /* null unless the source has a distributed axis */
    double *source;
    double *coordinate;
    double *target; /* null unless the target has a distributed axis */
};

/* The slot of a grid's distributed axis, or -1 if it has none. */
static int find_distributed_axis(const struct field_grid *grid)
{
    for (int k = 0; k < grid->element_count; k++) {
        if (grid->elements[k] == grid->distributed && grid->distributed->kind == ELEMENT_AXIS) {
            return k;
        }
    }
    return -1;
}

static ekman_status allocate_whole(struct arena *arena, const struct field_grid *grid,
                                   double **values)
{
    const double size = (double)grid->levels * (double)grid->distributed->length;
    TRY(arena_check_size(arena_fault(arena), size * sizeof(double), grid->label));
    return ALLOCATE(arena, *values, size);
}

ekman_status axis_gather_setup(struct arena *arena, struct transform *transform)
{
    const struct field_grid *from = transform->from;
    const int slot = find_distributed_axis(from);
    if (slot < 0 && find_distributed_axis(transform->to) < 0) {
        return EKMAN_OK;
    }
    struct axis_gather *gather;
    TRY(ALLOCATE_ZEROED(arena, gather, 1));
    transform->axis_gather = gather;
    if (find_distributed_axis(transform->to) >= 0) {
        TRY(allocate_whole(arena, transform->to, &gather->target));
    }
    if (slot < 0) {
        return EKMAN_OK;
    }

    struct run all = {0, (int32_t)from->distributed->length, 0};
    transform->communicates = true;
    TRY(allocate_whole(arena, from, &gather->source));
    if (transform->coordinate != NULL) {
        TRY(allocate_whole(arena, from, &gather->coordinate));
    }
    return allgather_axis_create(arena, from->distribution, &(run_list){.items = &all, .count = 1},
                                 all.count, field_grid_extents(from, slot), &gather->allgather);
}

static void keep_local_part(const struct field_grid *grid, const double *whole, double *target)
{
    const size_t before = (size_t)grid->inner_levels;
    const size_t length = (size_t)grid->distributed->length;
    const run_list *order = &grid->distribution->order;
    for (size_t level = 0; level < (size_t)grid->levels; level++) {
        const double *items = whole + level / before * length * before + level % before;
        double *cells = target + level * (size_t)grid->cells;
        for (size_t i = 0; i < order->count; i++) {
            const struct run run = order->items[i];
            for (int32_t k = 0; k < run.count; k++) {
                cells[run.value + k] = items[(size_t)(run.first + k) * before];
            }
        }
    }
}

ekman_status axis_gather_run(struct transform *transform, const double *source,
                             const double *coordinate, double *target)
{
    const struct axis_gather *gather = transform->axis_gather;
    if (gather->allgather != NULL) {
        TRY(allgather_axis_run(gather->allgather, source, gather->source));
        if (gather->coordinate != NULL) {
            TRY(allgather_axis_run(gather->allgather, coordinate, gather->coordinate));
        }
        source = gather->source;
        coordinate = gather->coordinate;
    }
    TRY(transform->kind->run(transform, source, coordinate,
                             gather->target != NULL ? gather->target : target));
    if (gather->target != NULL) {
        keep_local_part(transform->to, gather->target, target);
    }
    return EKMAN_OK;
}

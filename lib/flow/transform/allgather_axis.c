/* Making cells the items of an axis that every rank has whole. */
#include "flow/transform/kind.h"

struct gathering {
    ekman_exchange *exchange;
    double *by_level; /* null if no axis comes before, so that the order is right already */
    size_t count;
    struct extents extents;
};

ekman_status gathering_create(struct arena *arena, const ekman_distribution *cells,
                              const run_list *wanted, int32_t count, struct extents extents,
                              struct gathering **gathering)
{
    const size_t levels = extents.before * extents.after;
    ekman_plan *plan;
    TRY(DUPLICATE(arena, *gathering,
                  (&(struct gathering){.count = (size_t)count, .extents = extents}), 1));
    TRY(extents.before > 1 ? ALLOCATE(arena, (*gathering)->by_level, levels * (size_t)count)
                           : EKMAN_OK);
    TRY(plan_create_copy(cells, wanted, count, arena, &plan));
    return exchange_create(plan, EKMAN_DOUBLE, (int)levels, EKMAN_LEVELS_SLOWEST, arena,
                           &(*gathering)->exchange);
}

ekman_status gathering_run(const struct gathering *gathering, const double *source, double *target)
{
    const double *by_level = gathering->by_level;
    const size_t before = gathering->extents.before;
    const size_t count = gathering->count;
    TRY(ekman_exchange_run(gathering->exchange, source,
                           by_level != NULL ? gathering->by_level : target));
    for (size_t level = 0; level < before * gathering->extents.after && by_level != NULL; level++) {
        for (size_t item = 0; item < count; item++) {
            target[(level / before * count + item) * before + level % before] =
                by_level[level * count + item];
        }
    }
    return EKMAN_OK;
}

/* A spread axis is made whole before a transformation, and spread again after it. */
struct detour {
    struct gathering *gathering; /* null unless the source has one */
    double *source;
    double *coordinate;
    double *target; /* null unless the target has one */
};

/* The slot of a space's spread axis, or -1. */
static int find_spread_axis(const struct space *space)
{
    for (int k = 0; k < space->element_count; k++) {
        if (space->elements[k] == space->spread && space->spread->kind == ELEMENT_AXIS) {
            return k;
        }
    }
    return -1;
}

static ekman_status allocate_whole(struct arena *arena, const struct space *space, double **values)
{
    const double size = (double)space->levels * (double)space->spread->length;
    TRY(arena_check_size(arena_fault(arena), size * sizeof(double), space->label));
    return ALLOCATE(arena, *values, size);
}

ekman_status detour_bind(struct arena *arena, struct transform *transform)
{
    const struct space *from = transform->from;
    const int slot = find_spread_axis(from);
    if (slot < 0 && find_spread_axis(transform->to) < 0) {
        return EKMAN_OK;
    }
    struct detour *detour;
    TRY(ALLOCATE_ZEROED(arena, detour, 1));
    transform->detour = detour;
    TRY(find_spread_axis(transform->to) >= 0 ? allocate_whole(arena, transform->to, &detour->target)
                                             : EKMAN_OK);
    if (slot < 0) {
        return EKMAN_OK;
    }

    struct run all = {0, (int32_t)from->spread->length, 0};
    transform->communicates = true;
    TRY(allocate_whole(arena, from, &detour->source));
    TRY(transform->coordinate != NULL ? allocate_whole(arena, from, &detour->coordinate)
                                      : EKMAN_OK);
    return gathering_create(arena, from->distribution, &(run_list){.items = &all, .count = 1},
                            all.count, extents_around(from, slot), &detour->gathering);
}

static void spread_again(const struct space *space, const double *whole, double *target)
{
    const size_t before = (size_t)space->inner_levels;
    const size_t length = (size_t)space->spread->length;
    const run_list *order = &space->distribution->order;
    for (size_t level = 0; level < (size_t)space->levels; level++) {
        const double *items = whole + level / before * length * before + level % before;
        double *cells = target + level * (size_t)space->cells;
        for (size_t i = 0; i < order->count; i++) {
            const struct run run = order->items[i];
            for (int32_t k = 0; k < run.count; k++) {
                cells[run.value + k] = items[(size_t)(run.first + k) * before];
            }
        }
    }
}

ekman_status detour_run(struct transform *transform, const double *source, const double *coordinate,
                        double *target)
{
    const struct detour *detour = transform->detour;
    if (detour->gathering != NULL) {
        TRY(gathering_run(detour->gathering, source, detour->source));
        TRY(detour->coordinate != NULL
                ? gathering_run(detour->gathering, coordinate, detour->coordinate)
                : EKMAN_OK);
        source = detour->source;
        coordinate = detour->coordinate;
    }
    TRY(transform->kind->run(transform, source, coordinate,
                             detour->target != NULL ? detour->target : target));
    if (detour->target != NULL) {
        spread_again(transform->to, detour->target, target);
    }
    return EKMAN_OK;
}

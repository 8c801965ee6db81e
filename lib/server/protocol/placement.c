/* Spreading series over writers by their volume. */
#include "server/protocol/placement.h"

#include "base/numbers.h"
#include "base/sort.h"

enum {
    SLABS_PER_SHARER = 2 /* with fewer, a collective write costs more than it divides */
};

ekman_status placement_create(struct arena *arena, int writer_count, struct placement **placement)
{
    struct placement *made;
    TRY(ALLOCATE(arena, made, 1));
    made->writer_count = writer_count;
    TRY(ALLOCATE_ZEROED(arena, made->loads, writer_count));
    TRY(ALLOCATE_ZEROED(arena, made->series, writer_count));
    TRY(ALLOCATE_ZEROED(arena, made->in_crew, writer_count));
    *placement = made;
    return EKMAN_OK;
}

/* Enters an assignment or, with a `sign` of -1, takes it out. */
static void book(struct placement *placement, const struct assignment *assignment, int sign)
{
    for (int i = 0; i < assignment->count; i++) {
        const int writer = assignment->writers[i];
        placement->series[writer] += sign;
        placement->loads[writer] =
            placement->series[writer] > 0
                ? placement->loads[writer] + sign * assignment->volume / assignment->count
                : 0;
        placement->in_crew[writer] = assignment->count > 1 ? sign > 0 : placement->in_crew[writer];
    }
}

static int least_loaded(const struct placement *placement)
{
    int least = 0;
    for (int writer = 1; writer < placement->writer_count; writer++) {
        least = placement->loads[writer] < placement->loads[least] ? writer : least;
    }
    return least;
}

/* The series whose writers have the most to do each, of those that can take another; or null. */
static struct assignment *neediest(const struct placement *placement, const struct demand *demands,
                                   size_t count, struct assignment *assignments)
{
    struct assignment *best = NULL;
    for (size_t s = 0; s < count; s++) {
        struct assignment *one = &assignments[s];
        const bool can_grow =
            one->count < PLACEMENT_MOST_SHARERS &&
            (one->count > 1 || !placement->in_crew[one->writers[0]]) &&
            demands[s].record_bytes >= one->slab_bytes * (one->count + 1) * SLABS_PER_SHARER;
        if (can_grow && (best == NULL || one->volume / one->count > best->volume / best->count)) {
            best = one;
        }
    }
    return best;
}

ekman_status placement_assign(struct placement *placement, struct arena *scratch,
                              const struct demand *demands, size_t count, size_t slab_bytes,
                              bool may_share, struct assignment *assignments)
{
    struct keyed *order;
    TRY(ALLOCATE(scratch, order, count));
    for (size_t s = 0; s < count; s++) {
        order[s] = (struct keyed){sort_key_of(-demands[s].volume), (int64_t)s};
    }
    TRY(SORT(scratch, order, count));

    for (size_t i = 0; i < count; i++) {
        const int64_t s = order[i].value;
        assignments[s] = (struct assignment){.volume = MAX(demands[s].volume, 1),
                                             .slab_bytes = (int64_t)slab_bytes,
                                             .count = 1,
                                             .writers = {least_loaded(placement)}};
        book(placement, &assignments[s], 1);
    }
    arena_free(order);

    for (int writer = 0; writer < placement->writer_count && may_share; writer++) {
        struct assignment *joined = placement->series[writer] == 0
                                        ? neediest(placement, demands, count, assignments)
                                        : NULL;
        if (joined != NULL) {
            book(placement, joined, -1);
            joined->writers[joined->count++] = writer;
            book(placement, joined, 1);
        }
    }
    return EKMAN_OK;
}

void placement_vacate(struct placement *placement, const struct assignment *assignments,
                      size_t count)
{
    for (size_t s = 0; s < count; s++) {
        book(placement, &assignments[s], -1);
    }
}

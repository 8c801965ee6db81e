/* Assigning series of files to writers by their volume. */
#include "server/protocol/placement.h"

#include "base/numbers.h"
#include "base/sort.h"

enum {
    SLABS_PER_WRITER = 2 /* with fewer, a collective write costs more than it saves */
};

ekman_status placement_create(struct arena *arena, int writer_count, struct placement **placement)
{
    struct placement *made;
    TRY(ALLOCATE(arena, made, 1));
    made->writer_count = writer_count;
    TRY(ALLOCATE_ZEROED(arena, made->loads, writer_count));
    TRY(ALLOCATE_ZEROED(arena, made->series, writer_count));
    TRY(ALLOCATE_ZEROED(arena, made->in_group, writer_count));
    *placement = made;
    return EKMAN_OK;
}

/* Enters an assignment or, with a `sign` of -1, takes it out. */
static void add_load(struct placement *placement, const struct assignment *assignment, int sign)
{
    for (int i = 0; i < assignment->count; i++) {
        const int writer = assignment->writers[i];
        placement->series[writer] += sign;
        placement->loads[writer] =
            placement->series[writer] > 0
                ? placement->loads[writer] + sign * assignment->volume / assignment->count
                : 0;
        placement->in_group[writer] =
            assignment->count > 1 ? sign > 0 : placement->in_group[writer];
    }
}

static int least_loaded(const struct placement *placement)
{
    int min = 0;
    for (int writer = 1; writer < placement->writer_count; writer++) {
        min = placement->loads[writer] < placement->loads[min] ? writer : min;
    }
    return min;
}

/* Returns the series with the most load per writer of those that can take another, or null. */
static struct assignment *most_loaded(const struct placement *placement,
                                      const struct file_load *file_loads, size_t count,
                                      struct assignment *assignments)
{
    struct assignment *best = NULL;
    for (size_t s = 0; s < count; s++) {
        struct assignment *one = &assignments[s];
        const bool can_grow =
            one->count < PLACEMENT_MAX_GROUP_SIZE &&
            (one->count > 1 || !placement->in_group[one->writers[0]]) &&
            file_loads[s].record_bytes >= one->slab_bytes * (one->count + 1) * SLABS_PER_WRITER;
        if (can_grow && (best == NULL || one->volume / one->count > best->volume / best->count)) {
            best = one;
        }
    }
    return best;
}

ekman_status placement_assign(struct placement *placement, struct arena *scratch,
                              const struct file_load *file_loads, size_t count, size_t slab_bytes,
                              bool may_share, struct assignment *assignments)
{
    struct keyed *order;
    TRY(ALLOCATE(scratch, order, count));
    for (size_t s = 0; s < count; s++) {
        order[s] = (struct keyed){sort_key_of(-file_loads[s].volume), (int64_t)s};
    }
    TRY(SORT(scratch, order, count));

    for (size_t i = 0; i < count; i++) {
        const int64_t s = order[i].value;
        assignments[s] = (struct assignment){.volume = MAX(file_loads[s].volume, 1),
                                             .slab_bytes = (int64_t)slab_bytes,
                                             .count = 1,
                                             .writers = {least_loaded(placement)}};
        add_load(placement, &assignments[s], 1);
    }
    arena_free(order);

    for (int writer = 0; writer < placement->writer_count && may_share; writer++) {
        struct assignment *joined = placement->series[writer] == 0
                                        ? most_loaded(placement, file_loads, count, assignments)
                                        : NULL;
        if (joined != NULL) {
            add_load(placement, joined, -1);
            joined->writers[joined->count++] = writer;
            add_load(placement, joined, 1);
        }
    }
    return EKMAN_OK;
}

void placement_release(struct placement *placement, const struct assignment *assignments,
                       size_t count)
{
    for (size_t s = 0; s < count; s++) {
        add_load(placement, &assignments[s], -1);
    }
}

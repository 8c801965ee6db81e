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
    TRY(ALLOCATE_ZEROED(arena, made->in_group, writer_count));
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

/* The series whose writers have the most to do each, of those that can take another; or null. */
static struct assignment *neediest(const struct placement *placement,
                                   const struct file_load *file_loads, size_t count,
                                   struct assignment *assignments)
{
    struct assignment *best = NULL;
    for (size_t s = 0; s < count; s++) {
        struct assignment *one = &assignments[s];
        const bool can_grow =
            one->count < PLACEMENT_MAX_GROUP_SIZE &&
            (one->count > 1 || !placement->in_group[one->writers[0]]) &&
            file_loads[s].record_bytes >= one->slab_bytes * (one->count + 1) * SLABS_PER_SHARER;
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
    struct keyed *command;
    TRY(ALLOCATE(scratch, command, count));
    for (size_t s = 0; s < count; s++) {
        command[s] = (struct keyed){sort_key_of(-file_loads[s].volume), (int64_t)s};
    }
    TRY(SORT(scratch, command, count));

    for (size_t i = 0; i < count; i++) {
        const int64_t s = command[i].value;
        assignments[s] = (struct assignment){.volume = MAX(file_loads[s].volume, 1),
                                             .slab_bytes = (int64_t)slab_bytes,
                                             .count = 1,
                                             .writers = {least_loaded(placement)}};
        book(placement, &assignments[s], 1);
    }
    arena_free(command);

    for (int writer = 0; writer < placement->writer_count && may_share; writer++) {
        struct assignment *joined = placement->series[writer] == 0
                                        ? neediest(placement, file_loads, count, assignments)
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

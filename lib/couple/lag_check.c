/* Simulating the schedule: in each round, a sender goes as far as its received fields allow. */
#include "couple/lag_check.h"

#include <string.h>

#include "couple/schedule.h"

enum {
    ROUNDS = 100 /* each advances a circle by a period at least, or finds it stuck */
};

static const moment FOR_EVER = INT64_MAX;

struct progress {
    struct coupling_schedule times;
    moment provided; /* the date up to which the receiver has its values */
    size_t awaited;  /* the coupling that holds the sender back */
    bool is_stuck;
};

static void advance(const coupling_list *couplings, struct progress *all, size_t number)
{
    const char *sender = couplings->items[number]->ends[SENDER].context;
    struct progress *own = &all[number];
    moment reached = FOR_EVER;
    for (size_t i = 0; i < couplings->count; i++) {
        if (all[i].provided < reached &&
            strcmp(couplings->items[i]->ends[RECEIVER].context, sender) == 0) {
            reached = all[i].provided;
            own->awaited = i;
        }
    }
    const struct clock *clock = own->times.periods.clock;
    const moment provided =
        reached < clock_time(clock, clock_last_step(clock))
            ? cadence_at(&own->times.windows, coupling_schedule_last_sent(&own->times, reached) + 1)
            : FOR_EVER;
    own->is_stuck = provided == own->provided && provided != FOR_EVER;
    own->provided = provided;
}

static ekman_status follow(struct arena *arena, const struct progress *all, size_t count,
                           size_t first, circle_list *circle)
{
    for (size_t at = first; all[at].is_stuck && circle->count < count; at = all[at].awaited) {
        TRY(LIST_ADD(arena, *circle, at));
        if (all[at].awaited == first) {
            return EKMAN_OK;
        }
    }
    circle->count = 0;
    return EKMAN_OK;
}

ekman_status lag_check_find_circle(struct arena *arena, const coupling_list *couplings,
                                   enum calendar calendar, moment epoch, circle_list *circle)
{
    /* Periods and lags are whole steps, so the steps themselves make no difference. */
    const struct clock clock = {.calendar = calendar, .start = epoch, .epoch = epoch, .step = 1};
    struct progress *all;
    TRY(ALLOCATE_ZEROED(arena, all, couplings->count));
    for (size_t i = 0; i < couplings->count; i++) {
        TRY(coupling_schedule_create(arena_fault(arena), couplings->items[i], RECEIVER, &clock,
                                     &all[i].times));
        all[i].provided = cadence_at(&all[i].times.windows, 0);
    }
    for (size_t i = 0; i < ROUNDS * couplings->count; i++) {
        advance(couplings, all, i % couplings->count);
    }
    for (size_t i = 0; i < couplings->count && circle->count == 0; i++) {
        TRY(follow(arena, all, couplings->count, i, circle));
    }
    return EKMAN_OK;
}

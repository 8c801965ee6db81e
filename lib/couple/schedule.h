/* When a coupling's fields are sent, and when they are used.
 *
 * Period k lasts from moment k to moment k + 1 of `periods`. The receiver uses its field in the
 * steps after moment k of `windows`, up to moment k + 1. The initial send counts as period -1. */
#ifndef COUPLE_SCHEDULE_H
#define COUPLE_SCHEDULE_H

#include "couple/coupling.h"

enum {
    COUPLING_SCHEDULE_INITIAL = -1,
    COUPLING_SCHEDULE_MAX_LAG = 100, /* in periods: each is a field in memory and in the restart */
};

struct coupling_schedule {
    struct cadence periods;
    struct cadence windows;
};

/* Rejects a period or a lag that does not fit the clock of one side. The clock is borrowed. */
ekman_status coupling_schedule_create(struct fault *fault, const struct coupling *coupling,
                                      enum coupling_side side, const struct clock *clock,
                                      struct coupling_schedule *schedule);

/* Rejects calendars, or dates of the first start, that differ. */
ekman_status coupling_schedule_compare(struct fault *fault, const struct coupling *coupling,
                                       const struct clock *sender, const struct clock *receiver);

/* Whether the sender has to be ahead of the receiver. */
bool coupling_schedule_is_sequential(const struct coupling_schedule *schedule);

/* The last period that is complete once the sender's step at `now` has ended. */
int64_t coupling_schedule_last_sent(const struct coupling_schedule *schedule, moment now);

/* The period whose field the receiver uses in its step at `now`, and in the step after that. */
int64_t coupling_schedule_current(const struct coupling_schedule *schedule, moment now);
int64_t coupling_schedule_next(const struct coupling_schedule *schedule, moment now);

struct period_text {
    char text[128];
};

/* "the initial send", or "the period from 2000-01-01 00:00:00 to 2000-01-01 01:00:00". */
struct period_text coupling_schedule_text(const struct coupling_schedule *schedule, int64_t period);

#endif

/* When a coupling's results are sent, and when they are used.
 *
 * Result k covers the period from moment k to moment k + 1 of `periods`. It is in force in the
 * receiver's steps after moment k of `windows`, up to moment k + 1. The initial send is result -1.
 */
#ifndef COUPLE_SCHEDULE_H
#define COUPLE_SCHEDULE_H

#include "couple/coupling.h"

enum {
    TIMETABLE_INITIAL = -1,
    TIMETABLE_MOST_LAG = 100, /* in periods: each is a field in memory and in the restart */
};

struct timetable {
    struct cadence periods;
    struct cadence windows;
};

/* Refuses a period or a lag that does not fit the clock of one side. The clock is borrowed. */
ekman_status timetable_create(struct fault *fault, const struct coupling *coupling, enum side side,
                              const struct clock *clock, struct timetable *timetable);

/* Refuses calendars, or dates of the first start, that differ. */
ekman_status timetable_compare(struct fault *fault, const struct coupling *coupling,
                               const struct clock *sender, const struct clock *receiver);

/* Whether the sender has to be ahead of the receiver. */
bool timetable_is_sequential(const struct timetable *timetable);

/* The last result that is complete once the sender's step at `now` has ended. */
int64_t timetable_last_sent(const struct timetable *timetable, moment now);

/* The result that is in force in the receiver's step at `now`, and in its first step after that. */
int64_t timetable_in_force(const struct timetable *timetable, moment now);
int64_t timetable_next_in_force(const struct timetable *timetable, moment now);

struct result_text {
    char text[128];
};

/* "the initial send", or "the period from 2000-01-01 00:00:00 to 2000-01-01 01:00:00". */
struct result_text timetable_result_text(const struct timetable *timetable, int64_t result);

#endif

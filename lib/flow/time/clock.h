/* A context's calendar and time step, and events that recur in it. An event that falls between two
 * steps happens at the earlier one. */
#ifndef FLOW_TIME_CLOCK_H
#define FLOW_TIME_CLOCK_H

#include "config/tree.h"

struct clock {
    enum calendar calendar;
    moment start;  /* of step 0 */
    moment origin; /* of the times in files */
    moment epoch;  /* periods count from here: the start of the first run of a chain of restarts */
    moment step;
    struct duration written_step;
};

/* Whether the configuration has all that clock_read needs. */
bool clock_is_given(const struct config_node *context);

ekman_status clock_read(const struct config_node *context, struct clock *clock);

static inline moment clock_time(const struct clock *clock, int64_t step)
{
    return clock->start + step * clock->step;
}

/* The last step that the calendar reaches. */
int64_t clock_last_step(const struct clock *clock);

/* Reads the date in an attribute, which is 0000-01-01 if it is not set. */
ekman_status clock_date(const struct clock *clock, const struct config_node *node, const char *name,
                        moment *when);

/* Converts the duration of an attribute to a span. An error cites that attribute's line. */
ekman_status clock_span(const struct clock *clock, const struct config_node *node, const char *name,
                        struct duration duration, struct span *span);

/* Does as clock_span, and checks that the period is at least one step long. */
ekman_status clock_period(const struct clock *clock, const struct config_node *node,
                          const char *name, struct duration duration, struct span *span);

/* Whether `span` is longer than `other`, when both are counted from the epoch. */
bool clock_is_longer(const struct clock *clock, struct span span, struct span other);

/* A recurring event, whose moment i is epoch + shift + i x every. */
struct cadence {
    const struct clock *clock;
    struct span every;
    struct span shift;
};

moment cadence_at(const struct cadence *cadence, int64_t index);

/* The first index, from `min` on, whose moment is not before `when`. */
int64_t cadence_first(const struct cadence *cadence, int64_t min, moment when);

#endif

/* When a time operation takes a sample, and when it gives its result. */
#ifndef FLOW_TIME_SCHEDULE_H
#define FLOW_TIME_SCHEDULE_H

#include "flow/time/clock.h"

enum operation {
    OPERATION_INSTANT,
    OPERATION_ONCE,
    OPERATION_AVERAGE,
    OPERATION_ACCUMULATE,
    OPERATION_MINIMUM,
    OPERATION_MAXIMUM,
    OPERATION_KINDS,
};

/* As the XML and as CF's cell_methods have it. */
const char *operation_name(enum operation operation);
const char *operation_cf_name(enum operation operation);

/* A time operation as the configuration gives it. */
struct timing {
    enum operation operation;
    bool skips_missing;
    struct duration period;
    struct duration every;  /* freq_op */
    struct duration offset; /* freq_offset */
};

/* Reads a field's operation, over periods of `period`. */
ekman_status timing_read(const struct config_node *field, struct duration period,
                         struct timing *timing);

/* The timing of an operation that samples at every step, or at the last if it is instant. */
struct timing timing_plain(enum operation operation, struct duration period);

/* The operation that a node's attribute names, or `otherwise`. */
enum operation timing_operation(const struct config_node *node, enum operation otherwise);

bool timing_equals(const struct timing *timing, const struct timing *other);

struct schedule {
    struct timing timing;
    struct cadence periods; /* period k begins at moment k */
    struct cadence samples;
    struct cadence windows; /* later than the periods, if the offset shifts them */

    int64_t period; /* the open one; for `once`, 1 when it is over */
    int64_t next_sample;
    moment closing; /* of the open period */
    moment sample_time;

    /* In the current step: */
    bool passes; /* the time of a sample, which may not be needed */
    bool takes;
    bool gives;
};

/* Makes the timing one of a clock. Failures are placed at `field`. */
ekman_status schedule_setup(struct schedule *schedule, const struct clock *clock,
                            const struct config_node *field);

bool schedule_is_shifted(const struct schedule *schedule);

/* Puts the schedule where it is when the step at `now` has ended. Returns whether the open period
 * has had a sample that it needs. */
bool schedule_seek(struct schedule *schedule, moment now);

/* Goes back to a sample that is still waiting for its input. */
void schedule_set_next_sample(struct schedule *schedule, int64_t sample);

/* Sets what happens in the step at `now`. An input that is not `steady` has values only in some
 * steps, and a sample then waits for the next. */
void schedule_plan(struct schedule *schedule, moment now, bool available, bool steady);

/* Ends that step. */
void schedule_advance(struct schedule *schedule, moment now);

#endif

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

/* An operation's name in the XML, and in CF's cell_methods. */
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

    int64_t period; /* the current one; for `once`, 1 when it is over */
    int64_t next_sample;
    moment closing; /* the end of the current period's window */
    moment sample_time;

    /* These members describe the current step. */
    bool passes; /* a sample is due, whether or not it is needed */
    bool takes;  /* the operation takes a sample */
    bool gives;  /* the operation gives its result */
};

/* Converts the schedule's timing to the times of a clock. Errors cite the line of `field`. */
ekman_status schedule_setup(struct schedule *schedule, const struct clock *clock,
                            const struct config_node *field);

bool schedule_is_shifted(const struct schedule *schedule);

/* Puts the schedule in its state at the end of the step at `now`. Returns whether a sample that the
 * current period needs has already been due. */
bool schedule_seek(struct schedule *schedule, moment now);

/* Goes back to a sample that is still waiting for its input. */
void schedule_set_next_sample(struct schedule *schedule, int64_t sample);

/* Sets what happens in the step at `now`. An input that is not `steady` has values only in some
 * steps, and a sample then waits for the next value. */
void schedule_plan(struct schedule *schedule, moment now, bool available, bool steady);

/* Ends the step at `now`, which schedule_plan has planned. */
void schedule_advance(struct schedule *schedule, moment now);

#endif

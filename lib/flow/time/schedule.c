/* Works out the periods of a time operation and the steps that it samples. Sample m falls at epoch
 * + step + offset + m x every. An offset of up to every - step only picks the step within each
 * sampling interval. Any more delays the windows from which periods take their samples. */
#include "flow/time/schedule.h"

static const struct {
    const char *name;
    const char *cf_name;
} OPERATIONS[OPERATION_KINDS] = {
    [OPERATION_INSTANT] = {"instant", "point"},   [OPERATION_ONCE] = {"once", "point"},
    [OPERATION_AVERAGE] = {"average", "mean"},    [OPERATION_ACCUMULATE] = {"accumulate", "sum"},
    [OPERATION_MINIMUM] = {"minimum", "minimum"}, [OPERATION_MAXIMUM] = {"maximum", "maximum"},
};

static const struct duration ONE_STEP = {.parts[DURATION_STEPS] = 1};

const char *operation_name(enum operation operation)
{
    return OPERATIONS[operation].name;
}

const char *operation_cf_name(enum operation operation)
{
    return OPERATIONS[operation].cf_name;
}

enum operation timing_operation(const struct config_node *node, enum operation otherwise)
{
    for (enum operation operation = 0; operation < OPERATION_KINDS; operation++) {
        if (config_is(node, "operation", OPERATIONS[operation].name)) {
            return operation;
        }
    }
    return otherwise;
}

/* The offset that picks the last step of each interval. */
static struct duration last_step_of(struct duration every)
{
    every.parts[DURATION_STEPS] -= 1;
    return every;
}

struct timing timing_plain(enum operation operation, struct duration period)
{
    const struct duration every = operation == OPERATION_INSTANT ? period : ONE_STEP;
    return (struct timing){operation, false, period, every, last_step_of(every)};
}

ekman_status timing_read(const struct config_node *field, struct duration period,
                         struct timing *timing)
{
    const enum operation operation = timing_operation(field, OPERATION_KINDS);
    if (operation == OPERATION_KINDS) {
        return CONFIG_FAIL(field, field->place,
                           "%s has no operation; give it one of instant, once, average, "
                           "accumulate, minimum and maximum",
                           config_label(field).text);
    }
    *timing = timing_plain(operation, operation == OPERATION_ONCE ? ONE_STEP : period);
    if (operation == OPERATION_ONCE) {
        return EKMAN_OK;
    }

    const struct config_value *every = config_get(field, "freq_op");
    const struct config_value *offset = config_get(field, "freq_offset");
    timing->skips_missing = config_flag(field, "detect_missing_value", false);
    timing->every = every != NULL ? every->duration : timing->every;
    timing->offset = offset != NULL ? offset->duration : last_step_of(timing->every);
    return EKMAN_OK;
}

bool timing_equals(const struct timing *timing, const struct timing *other)
{
    bool equal =
        timing->operation == other->operation && timing->skips_missing == other->skips_missing;
    for (int unit = 0; unit < DURATION_UNITS; unit++) {
        equal &= timing->period.parts[unit] == other->period.parts[unit] &&
                 timing->every.parts[unit] == other->every.parts[unit] &&
                 timing->offset.parts[unit] == other->offset.parts[unit];
    }
    return equal;
}

ekman_status schedule_setup(struct schedule *schedule, const struct clock *clock,
                            const struct config_node *field)
{
    const struct timing *timing = &schedule->timing;
    struct span period;
    struct span every;
    struct span offset;
    TRY(clock_period(clock, field, "freq_op", timing->period, &period));
    TRY(clock_period(clock, field, "freq_op", timing->every, &every));
    TRY(clock_span(clock, field, "freq_offset", timing->offset, &offset));
    if (clock_is_longer(clock, every, period)) {
        return CONFIG_FAIL(field, field->place,
                           "%s is sampled every %s (its freq_op), which leaves periods of %s "
                           "without a value",
                           config_label(field).text, duration_text(timing->every).text,
                           duration_text(timing->period).text);
    }

    const struct span first_sample = {offset.months, offset.rest + clock->step};
    const struct span delay = {first_sample.months - every.months, first_sample.rest - every.rest};
    const struct span none = {0};
    schedule->periods = (struct cadence){clock, period, none};
    schedule->samples = (struct cadence){clock, every, first_sample};
    schedule->windows =
        (struct cadence){clock, period, clock_is_longer(clock, delay, none) ? delay : none};
    return EKMAN_OK;
}

bool schedule_is_shifted(const struct schedule *schedule)
{
    return schedule->windows.shift.months != 0 || schedule->windows.shift.rest != 0;
}

void schedule_set_next_sample(struct schedule *schedule, int64_t sample)
{
    schedule->next_sample = sample;
    schedule->sample_time = cadence_at(&schedule->samples, sample);
}

static void open_period(struct schedule *schedule, int64_t period)
{
    schedule->period = period;
    schedule->closing = cadence_at(&schedule->windows, period + 1);
}

bool schedule_seek(struct schedule *schedule, moment now)
{
    if (schedule->timing.operation == OPERATION_ONCE) {
        return false;
    }
    const moment next = now + schedule->periods.clock->step;
    open_period(schedule, cadence_first(&schedule->windows, 1, next) - 1);
    schedule_set_next_sample(schedule, cadence_first(&schedule->samples, 0, next));

    const moment opened = cadence_at(&schedule->windows, schedule->period);
    const bool has_had_sample = now > opened && schedule->next_sample > 0 &&
                                cadence_at(&schedule->samples, schedule->next_sample - 1) > opened;
    return has_had_sample && (schedule->timing.operation != OPERATION_INSTANT ||
                              schedule->sample_time > schedule->closing);
}

void schedule_plan(struct schedule *schedule, moment now, bool available, bool steady)
{
    if (schedule->timing.operation == OPERATION_ONCE) {
        schedule->takes = schedule->gives = available && schedule->period == 0;
        return;
    }
    const moment next = now + schedule->periods.clock->step;
    schedule->gives = schedule->closing < next;
    schedule->takes = schedule->passes = available && schedule->sample_time < next;

    /* The operation `instant` needs only the last sample of a period. */
    if (schedule->takes && steady && schedule->timing.operation == OPERATION_INSTANT) {
        const int64_t following = cadence_first(&schedule->samples, schedule->next_sample, next);
        schedule->takes = cadence_at(&schedule->samples, following) > schedule->closing;
    }
}

void schedule_advance(struct schedule *schedule, moment now)
{
    if (schedule->timing.operation == OPERATION_ONCE) {
        schedule->period += schedule->gives;
        return;
    }
    if (schedule->passes) {
        const moment next = now + schedule->periods.clock->step;
        schedule_set_next_sample(schedule,
                                 cadence_first(&schedule->samples, schedule->next_sample, next));
    }
    if (schedule->gives) {
        open_period(schedule, schedule->period + 1);
    }
}

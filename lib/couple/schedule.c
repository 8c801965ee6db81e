/* Checking a coupling's periods against a clock, and numbering them. */
#include "couple/schedule.h"

#include <stdio.h>

/* Months differ in length, but each is whole days. */
static bool is_whole_steps(struct span span, moment step)
{
    return span.rest % step == 0 && (span.months == 0 || MOMENT_DAY % step == 0);
}

static ekman_status check_fit(struct fault *fault, const struct coupling *coupling,
                              enum coupling_side side, const struct clock *clock,
                              struct span period, struct span lag)
{
    const char *context = coupling->ends[side].context;
    const bool period_fits = is_whole_steps(period, clock->step);
    if (!period_fits || (side == RECEIVER && !is_whole_steps(lag, clock->step))) {
        return COUPLING_FAIL(fault, coupling,
                             "its %s, %s, is not a whole number of the steps of context '%s', "
                             "which are %s",
                             period_fits ? "lag" : "period",
                             duration_text(period_fits ? coupling->lag : coupling->period).text,
                             context, duration_text(clock->written_step).text);
    }
    if ((clock->start - clock->epoch) % clock->step != 0) {
        return COUPLING_FAIL(fault, coupling,
                             "the steps of context '%s', which are %s, do not meet its periods, "
                             "which count from %s",
                             context, duration_text(clock->written_step).text,
                             calendar_text(clock->calendar, clock->epoch).text);
    }
    return EKMAN_OK;
}

ekman_status coupling_schedule_create(struct fault *fault, const struct coupling *coupling,
                                      enum coupling_side side, const struct clock *clock,
                                      struct coupling_schedule *schedule)
{
    struct span period;
    struct span lag;
    TRY(coupling_add_context(fault, coupling,
                             duration_span(fault, coupling->period, clock->step, &period)));
    TRY(coupling_add_context(fault, coupling,
                             duration_span(fault, coupling->lag, clock->step, &lag)));
    if (period.months < 0 || period.rest < 0 || period.months + period.rest == 0 ||
        lag.months < 0 || lag.rest < 0) {
        return COUPLING_FAIL(fault, coupling,
                             "its period must be more than 0, and no part of that or of its lag "
                             "may be negative");
    }
    TRY(check_fit(fault, coupling, side, clock, period, lag));

    *schedule = (struct coupling_schedule){{clock, period, {0}}, {clock, period, lag}};
    if (cadence_at(&schedule->windows, 0) >
        cadence_at(&schedule->periods, COUPLING_SCHEDULE_MAX_LAG)) {
        return COUPLING_FAIL(fault, coupling, "its lag, %s, is more than the limit of %d periods",
                             duration_text(coupling->lag).text, COUPLING_SCHEDULE_MAX_LAG);
    }
    return EKMAN_OK;
}

ekman_status coupling_schedule_compare(struct fault *fault, const struct coupling *coupling,
                                       const struct clock *sender, const struct clock *receiver)
{
    const char *const contexts[] = {coupling->ends[SENDER].context,
                                    coupling->ends[RECEIVER].context};
    if (sender->calendar != receiver->calendar) {
        return COUPLING_FAIL(fault, coupling,
                             "the calendars differ: that of context '%s' is %s, and that of '%s' "
                             "is %s",
                             contexts[SENDER], calendar_cf_name(sender->calendar, 0),
                             contexts[RECEIVER], calendar_cf_name(receiver->calendar, 0));
    }
    if (sender->epoch != receiver->epoch) {
        return COUPLING_FAIL(fault, coupling,
                             "the start dates differ: the run of context '%s' counts from %s, and "
                             "that of '%s' from %s",
                             contexts[SENDER], calendar_text(sender->calendar, sender->epoch).text,
                             contexts[RECEIVER],
                             calendar_text(receiver->calendar, receiver->epoch).text);
    }
    return EKMAN_OK;
}

bool coupling_schedule_is_sequential(const struct coupling_schedule *schedule)
{
    return cadence_at(&schedule->windows, 0) < cadence_at(&schedule->periods, 1);
}

int64_t coupling_schedule_last_sent(const struct coupling_schedule *schedule, moment now)
{
    return cadence_first(&schedule->periods, 1, now + 1) - 2;
}

int64_t coupling_schedule_current(const struct coupling_schedule *schedule, moment now)
{
    return cadence_first(&schedule->windows, 0, now) - 1;
}

/* Windows end at steps, so the next moment is in the same one as the next step. */
int64_t coupling_schedule_next(const struct coupling_schedule *schedule, moment now)
{
    return coupling_schedule_current(schedule, now + 1);
}

struct period_text coupling_schedule_text(const struct coupling_schedule *schedule, int64_t period)
{
    const struct cadence *periods = &schedule->periods;
    const enum calendar calendar = periods->clock->calendar;
    struct period_text text = {"the initial send"};
    if (period != COUPLING_SCHEDULE_INITIAL) {
        (void)snprintf(text.text, sizeof text.text, "the period from %s to %s",
                       calendar_text(calendar, cadence_at(periods, period)).text,
                       calendar_text(calendar, cadence_at(periods, period + 1)).text);
    }
    return text;
}

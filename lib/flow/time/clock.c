/* Reads a context's calendar from the XML, and counts periods in it. */
#include "flow/time/clock.h"

static ekman_status fail_at(const struct config_node *node, const char *name,
                            const struct fault *fault)
{
    return CONFIG_FAIL(node, config_place_of(node, name), "%s: %s", name, fault->message);
}

bool clock_is_given(const struct config_node *context)
{
    const struct config_node *calendar = config_find(context, "calendar", NULL);
    return config_get(calendar, "type") != NULL && config_get(calendar, "timestep") != NULL;
}

ekman_status clock_date(const struct clock *clock, const struct config_node *node, const char *name,
                        moment *when)
{
    const char *text = config_text(node, name);
    struct fault fault = {0};
    *when = 0;
    if (text != NULL &&
        duration_date(&fault, text, clock->calendar, clock->step, when) != EKMAN_OK) {
        return fail_at(node, name, &fault);
    }
    return EKMAN_OK;
}

ekman_status clock_read(const struct config_node *context, struct clock *clock)
{
    const struct config_node *calendar = config_find(context, "calendar", NULL);
    *clock = (struct clock){0};
    if (!clock_is_given(context)) {
        return CONFIG_FAIL(context, calendar->place, "the calendar of context '%s' has no %s",
                           context->id, config_get(calendar, "type") == NULL ? "type" : "timestep");
    }
    TRY(config_validate(calendar));
    if (!calendar_named(config_text(calendar, "type"), &clock->calendar)) {
        return CONFIG_FAIL(calendar, config_place_of(calendar, "type"),
                           "the calendar type '%s' is not built", config_text(calendar, "type"));
    }

    struct span step;
    clock->written_step = config_get(calendar, "timestep")->duration;
    TRY(clock_span(clock, calendar, "timestep", clock->written_step, &step));
    if (step.months != 0 || step.rest <= 0 || clock->written_step.parts[DURATION_STEPS] != 0) {
        return CONFIG_FAIL(calendar, config_place_of(calendar, "timestep"),
                           "the timestep must be positive and in d, h, mi or s, not '%s'",
                           duration_text(clock->written_step).text);
    }
    clock->step = step.rest;

    TRY(clock_date(clock, calendar, "start_date", &clock->start));
    TRY(clock_date(clock, calendar, "time_origin", &clock->origin));
    clock->epoch = clock->start;
    return EKMAN_OK;
}

int64_t clock_last_step(const struct clock *clock)
{
    const struct date last = {.year = CALENDAR_MAX_YEARS, .month = 1, .day = 1};
    return (calendar_moment(clock->calendar, last) - clock->start) / clock->step;
}

ekman_status clock_span(const struct clock *clock, const struct config_node *node, const char *name,
                        struct duration duration, struct span *span)
{
    struct fault fault = {0};
    if (duration_span(&fault, duration, clock->step, span) != EKMAN_OK) {
        return fail_at(node, name, &fault);
    }
    return EKMAN_OK;
}

ekman_status clock_period(const struct clock *clock, const struct config_node *node,
                          const char *name, struct duration duration, struct span *span)
{
    TRY(clock_span(clock, node, name, duration, span));
    const moment shortest_month = 28 * MOMENT_DAY;
    if (span->months < 0 ||
        (double)span->months * (double)shortest_month + (double)span->rest < (double)clock->step) {
        return CONFIG_FAIL(node, config_place_of(node, name),
                           "the %s of %s, %s, is shorter than the time step, %s", name,
                           config_label(node).text, duration_text(duration).text,
                           duration_text(clock->written_step).text);
    }
    return EKMAN_OK;
}

bool clock_is_longer(const struct clock *clock, struct span span, struct span other)
{
    return span_after(clock->calendar, clock->epoch, span, 1) >
           span_after(clock->calendar, clock->epoch, other, 1);
}

moment cadence_at(const struct cadence *cadence, int64_t index)
{
    /* All the months are added at once, so that a start on the 31st overflows only once. */
    const struct clock *clock = cadence->clock;
    const struct span months = {cadence->shift.months + index * cadence->every.months,
                                cadence->shift.rest};
    return span_after(clock->calendar, span_after(clock->calendar, clock->epoch, months, 1),
                      (struct span){0, cadence->every.rest}, index);
}

int64_t cadence_first(const struct cadence *cadence, int64_t min, moment when)
{
    int64_t beyond = min;
    for (int64_t stride = 1; cadence_at(cadence, beyond) < when; stride *= 2) {
        min = beyond + 1;
        beyond += stride;
    }
    while (min < beyond) {
        const int64_t middle = min + (beyond - min) / 2;
        if (cadence_at(cadence, middle) < when) {
            min = middle + 1;
        } else {
            beyond = middle;
        }
    }
    return min;
}

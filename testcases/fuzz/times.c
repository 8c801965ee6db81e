/* Durations and dates read back as they are written, and can be added in every calendar. The input
 * is taken as a duration if it is one, and else as a date. */
#include <string.h>

#include "calendar/duration.h"
#include "fuzz/fuzz.h"

static const moment STEP = 1800 * MOMENT_SECOND;

static ekman_status check_duration(struct fault *fault, struct duration duration)
{
    struct duration again;
    EXPECT(duration_parse(fault, duration_text(duration).text, &again) == EKMAN_OK);
    for (int unit = 0; unit < DURATION_UNITS; unit++) {
        EXPECT(again.parts[unit] == duration.parts[unit]);
    }
    EXPECT(duration_cf_text(duration).text[0] != '\0');

    struct span span;
    TRY(duration_span(fault, duration, STEP, &span));
    const int64_t times[] = {1, -1, 1000, INT64_MAX, INT64_MIN};
    for (enum calendar calendar = 0; calendar <= CALENDAR_360_DAY; calendar++) {
        for (size_t i = 0; i < COUNT_OF(times); i++) {
            const moment when = span_after(calendar, 730000 * MOMENT_DAY, span, times[i]);
            EXPECT(calendar_moment(calendar, calendar_date(calendar, when)) == when);
        }
    }
    return EKMAN_OK;
}

static ekman_status check_date(struct fault *fault, const char *text, enum calendar calendar)
{
    moment when;
    moment again;
    TRY(duration_date(fault, text, calendar, STEP, &when));
    const struct date_text written = calendar_text(calendar, when);
    EXPECT(duration_date(fault, written.text, calendar, STEP, &again) == EKMAN_OK && again == when);
    return EKMAN_OK;
}

ekman_status fuzz_target(const struct input *input)
{
    struct duration duration;
    if (duration_parse(&(struct fault){0}, input->text, &duration) == EKMAN_OK) {
        return check_duration(input->fault, duration);
    }
    for (enum calendar calendar = CALENDAR_JULIAN; calendar <= CALENDAR_360_DAY; calendar++) {
        (void)check_date(&(struct fault){0}, input->text, calendar);
    }
    return check_date(input->fault, input->text, CALENDAR_GREGORIAN);
}

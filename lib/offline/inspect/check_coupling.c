/* Describing each coupling, as far as the XML gives the calendars of its contexts. */
#include "offline/inspect/check_coupling.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "couple/lag_check.h"
#include "couple/schedule.h"

/* What the XML says of one end's calendar. */
struct known_end {
    const struct config_node *calendar; /* null if the context is in another model's file */
    bool has_type;
    struct clock clock; /* with a step of 0 unless it is given */
};

static ekman_status read_end(const ekman_job *job, const struct config *config,
                             const struct coupling *coupling, enum coupling_side side,
                             struct known_end *end)
{
    const config_nodes *contexts = config_contexts(config);
    const char *id = coupling->ends[side].context;
    struct guess guess = {.word = id};
    *end = (struct known_end){0};
    for (size_t i = 0; i < contexts->count; i++) {
        const struct config_node *context = contexts->items[i];
        if (strcmp(context->id, id) == 0) {
            end->calendar = config_find(context, "calendar", NULL);
            const char *type = config_text(end->calendar, "type");
            end->has_type = type != NULL && calendar_named(type, &end->clock.calendar);
            return clock_is_given(context) ? clock_read(context, &end->clock) : EKMAN_OK;
        }
        text_offer(&guess, context->id);
    }
    const char *hint = text_hint(&guess);
    return hint[0] == '\0' ? EKMAN_OK
                           : COUPLING_FAIL(&job->runtime->fault, coupling,
                                           "there is no context '%s'%s", id, hint);
}

static bool has_start(const struct known_end *end)
{
    return end->clock.step > 0 && config_get(end->calendar, "start_date") != NULL;
}

/* Settings that only a model can give are assumed to agree. */
static ekman_status compare(const ekman_job *job, const struct coupling *coupling,
                            const struct known_end *ends)
{
    struct clock receiver = ends[RECEIVER].clock;
    if (!has_start(&ends[SENDER]) || !has_start(&ends[RECEIVER])) {
        receiver.epoch = ends[SENDER].clock.epoch;
    }
    return ends[SENDER].has_type && ends[RECEIVER].has_type
               ? coupling_schedule_compare(&job->runtime->fault, coupling, &ends[SENDER].clock,
                                           &receiver)
               : EKMAN_OK;
}

static void log_period(const ekman_job *job, const struct coupling *coupling)
{
    static const char *const WORDS[OPERATION_KINDS] = {[OPERATION_INSTANT] = "last value in",
                                                       [OPERATION_AVERAGE] = "average over",
                                                       [OPERATION_ACCUMULATE] = "sum over",
                                                       [OPERATION_MINIMUM] = "minimum over",
                                                       [OPERATION_MAXIMUM] = "maximum over"};
    const struct coupling_end *ends = coupling->ends;
    const struct duration_text period = duration_text(coupling->period);
    job_log(job, EKMAN_EVENT_SUMMARY, "coupling %s to %s", ends[SENDER].name, ends[RECEIVER].name);
    job_log(job, EKMAN_EVENT_SUMMARY, "  every %s, %s sends the %s that %s", period.text,
            ends[SENDER].context, WORDS[coupling->operation], period.text);
    if (coupling_is_lagged(coupling)) {
        job_log(job, EKMAN_EVENT_SUMMARY,
                "  %s uses it %s later, and until then an initial send or a restart's values",
                ends[RECEIVER].context, duration_text(coupling->lag).text);
    } else {
        job_log(job, EKMAN_EVENT_SUMMARY, "  %s waits for it, and uses it in that same %s",
                ends[RECEIVER].context, period.text);
    }
}

/* Prints the steps in which one side sends or uses the field of the first period. */
static ekman_status log_first(const ekman_job *job, const struct coupling *coupling,
                              enum coupling_side side, const struct clock *clock)
{
    struct coupling_schedule times;
    TRY(coupling_schedule_create(&job->runtime->fault, coupling, side, clock, &times));
    const struct cadence *cadence = side == SENDER ? &times.periods : &times.windows;
    const moment begin = cadence_at(cadence, 0);
    const moment end = cadence_at(cadence, 1);
    const int64_t first = (begin - clock->start) / clock->step + 1;
    const int64_t last = (end - clock->start) / clock->step;

    char steps[64];
    if (first == last || side == SENDER) {
        (void)snprintf(steps, sizeof steps, "step %" PRId64, last);
    } else {
        (void)snprintf(steps, sizeof steps, "steps %" PRId64 " to %" PRId64, first, last);
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "  the first %s %s of %s, %s %s to %s",
            side == SENDER ? "leaves in" : "arrives for", steps, coupling->ends[side].context,
            side == SENDER ? "and covers" : "from", calendar_text(clock->calendar, begin).text,
            calendar_text(clock->calendar, end).text);
    return EKMAN_OK;
}

static ekman_status log_remapping(const ekman_job *job, const struct coupling *coupling)
{
    const struct method *method = coupling->remap.weights.method;
    const char *const clauses[] = {
        coupling->components > 1 ? ", as a vector" : "",
        coupling_is_by_cell(coupling) ? ", divided by the whole cell" : "",
        coupling->remap.fills ? ", with gaps filled from the nearest value" : "",
        coupling->budget == BUDGET_LOG ? ", with its budget logged" : "",
        coupling->budget == BUDGET_CORRECT ? ", with its budget logged and corrected" : "",
        coupling->fraction != NULL ? ", weighted by " : "",
        coupling->fraction != NULL ? coupling->fraction : ""};
    char *line = NULL;
    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        TRY(text_append(job->runtime->scratch, &line, "%s", clauses[i]));
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "  method %s%s", method != NULL ? method->name : "copy",
            line);

    for (enum coupling_side side = SENDER; side < SIDES; side++) {
        const struct coupling_end *end = &coupling->ends[side];
        if (end->coverage != NULL) {
            job_log(job, EKMAN_EVENT_SUMMARY, "  %s:%s is the fraction of each cell that %s covers",
                    end->context, end->coverage, coupling->ends[coupling_other_side(side)].context);
        }
    }
    return EKMAN_OK;
}

/* Whether they hang depends on the order of the models' calls, so this is only a warning. */
static ekman_status warn_of_circle(const ekman_job *job, const struct config *config,
                                   const coupling_list *couplings)
{
    struct arena *scratch = job->runtime->scratch;
    struct known_end first;
    circle_list circle = {0};
    TRY(read_end(job, config, couplings->items[0], SENDER, &first));
    TRY(lag_check_find_circle(scratch, couplings, first.clock.calendar, first.clock.epoch,
                              &circle));
    if (circle.count == 0) {
        return EKMAN_OK;
    }

    char *waits = NULL;
    for (size_t i = 0; i < circle.count; i++) {
        const struct coupling_end *ends = couplings->items[circle.items[i]]->ends;
        TRY(text_append(scratch, &waits, "%s%s for '%s'", i > 0 ? ", and " : "",
                        ends[RECEIVER].context, ends[SENDER].name));
    }
    const struct config_place place = couplings->items[circle.items[0]]->place;
    job_log(job, EKMAN_EVENT_WARNING,
            "%s:%d: models that receive before they send will wait for each other: %s; give one "
            "of these couplings a longer lag",
            place.file, place.line, waits);
    return EKMAN_OK;
}

static ekman_status check(const ekman_job *job, const struct config *config,
                          const struct coupling *coupling)
{
    struct known_end ends[SIDES];
    TRY(read_end(job, config, coupling, SENDER, &ends[SENDER]));
    TRY(read_end(job, config, coupling, RECEIVER, &ends[RECEIVER]));
    TRY(compare(job, coupling, ends));
    log_period(job, coupling);
    for (enum coupling_side side = SENDER; side < SIDES; side++) {
        if (ends[side].clock.step > 0) {
            TRY(log_first(job, coupling, side, &ends[side].clock));
        }
    }
    TRY(log_remapping(job, coupling));
    for (enum coupling_side side = SENDER; side < SIDES; side++) {
        if (ends[side].calendar == NULL) {
            job_log(job, EKMAN_EVENT_SUMMARY,
                    "  note: context '%s' is not in this file, so another model's must have it",
                    coupling->ends[side].context);
        }
    }
    return EKMAN_OK;
}

ekman_status check_coupling(const ekman_job *job, const struct config *config,
                            const coupling_list *couplings)
{
    for (size_t i = 0; i < couplings->count; i++) {
        TRY(check(job, config, couplings->items[i]));
    }
    return couplings->count > 0 ? warn_of_circle(job, config, couplings) : EKMAN_OK;
}

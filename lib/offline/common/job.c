/* Checks and stores a job's options, runs it, and reports to its listener. */
#include "offline/common/job.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "comm/collective.h"
#include "io/cf/treatment.h"

void ekman_job_destroy(ekman_job **job)
{
    DESTROY_HANDLE(job);
}

static ekman_status find_option(const ekman_job *job, const char *name, enum job_option *found)
{
    const unsigned known = job->command->required | job->command->optional | OPTION_BIT(HISTORY);
    struct guess guess = {.word = name};
    for (enum job_option option = 0; option < OPTION_COUNT; option++) {
        if (known >> option & 1) {
            *found = option;
            if (strcmp(name, OPTIONS[option].name) == 0) {
                return EKMAN_OK;
            }
            text_offer(&guess, OPTIONS[option].name);
        }
    }
    return FAIL(&job->runtime->fault, EKMAN_ERROR_ARGUMENT, "%s has no option --%s%s",
                job->command->name, name, text_hint(&guess));
}

static ekman_status check_value(const ekman_job *job, enum job_option option, const char *text)
{
    struct fault *fault = &job->runtime->fault;
    const char *name = OPTIONS[option].name;
    const enum option_value value = OPTIONS[option].value;
    if (value == VALUE_NONE ? text != NULL : text == NULL || text[0] == '\0') {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "--%s %s value", name,
                    value == VALUE_NONE ? "takes no" : "needs a");
    }

    const char *choices =
        OPTIONS[option].choices != NULL ? OPTIONS[option].choices : job->command->layouts;
    if (value == VALUE_CHOICE && !text_is_one_of(text, choices)) {
        const int first = (int)strcspn(choices, " ");
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "--%s must be %.*s%s%s, not '%s'", name, first,
                    choices, choices[first] != '\0' ? " or" : "", choices + first, text);
    }
    double number;
    if ((value == VALUE_NUMBER || value == VALUE_WHOLE) &&
        (!text_to_number(text, &number) || number < OPTIONS[option].min ||
         number > OPTIONS[option].max || (value == VALUE_WHOLE && number != rint(number)))) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "--%s must be a %snumber from %g to %g, not '%s'",
                    name, value == VALUE_WHOLE ? "whole " : "", OPTIONS[option].min,
                    OPTIONS[option].max, text);
    }
    return EKMAN_OK;
}

static ekman_status read_methods(const ekman_job *job, const char *text,
                                 const struct method **general)
{
    struct method_list list;
    TRY(method_list_parse(job->runtime->scratch, text, &list));
    *general = list.general;
    return list.exceptions.count == 0 || (job->command->optional & OPTION_BIT(VARS))
               ? EKMAN_OK
               : FAIL(&job->runtime->fault, EKMAN_ERROR_ARGUMENT,
                      "%s takes one method, and none for single variables", job->command->name);
}

/* Ranks with different arguments would mix different jobs. Only the first rank's history is
 * written, and it may differ in the number of threads. */
static ekman_status compare_across_ranks(const ekman_job *job, enum job_option option,
                                         const char *value)
{
    char what[64];
    const bool is_compared = value != NULL && option != OPTION_HISTORY;
    (void)snprintf(what, sizeof what, "the %s; all must be given the same arguments",
                   OPTIONS[option].name);
    TRY(collective_check_same(job->runtime, option, "the options"));
    return collective_check_same(job->runtime,
                                 (int64_t)(hash_text(0, is_compared ? value : "") >> 1), what);
}

static ekman_status set(ekman_job *job, const char *option, const char *value)
{
    enum job_option found = OPTION_INPUT;
    TRY(REQUIRE(&job->runtime->fault, option));
    TRY(find_option(job, option, &found));
    TRY(check_value(job, found, value));
    const bool repeated = job->options[found] != NULL;
    if (repeated && OPTIONS[found].value != VALUE_TEXTS) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_ARGUMENT, "--%s is given twice", option);
    }
    const struct method *method = job->method;
    if (OPTIONS[found].value == VALUE_METHOD) {
        TRY(read_methods(job, value, &method));
    }
    TRY(compare_across_ranks(job, found, value));
    TRY(text_append(job->memory, &job->options[found], "%s%s", repeated ? "\n" : "",
                    value != NULL ? value : ""));
    job->method = method;
    return EKMAN_OK;
}

ekman_status ekman_job_set(ekman_job *job, const char *option, const char *value)
{
    if (job == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    runtime_enter(job->runtime);
    return runtime_leave(job->runtime, set(job, option, value), NULL);
}

ekman_status ekman_job_set_listener(ekman_job *job, ekman_listener *listener, void *context)
{
    if (job == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    job->listener = job->runtime->rank == 0 ? listener : NULL;
    job->context = context;
    return EKMAN_OK;
}

static ekman_status run(const ekman_job *job)
{
    /* A rank that sets one more option meets the others here. */
    TRY(collective_check_same(job->runtime, OPTION_COUNT, "the options"));
    for (enum job_option option = 0; option < OPTION_COUNT; option++) {
        if ((job->command->required >> option & 1) && job->options[option] == NULL) {
            const bool is_flag = option != OPTION_INPUT && option != OPTION_VARIABLE;
            return FAIL(&job->runtime->fault, EKMAN_ERROR_ARGUMENT, "%s needs %s%s",
                        job->command->name, is_flag ? "--" : "its ", OPTIONS[option].name);
        }
    }
    return job->command->run(job);
}

ekman_status ekman_job_run(ekman_job *job)
{
    if (job == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    runtime_enter(job->runtime);
    return runtime_leave(job->runtime, run(job), NULL);
}

double job_number(const ekman_job *job, enum job_option option, double otherwise)
{
    double number;
    return job->options[option] != NULL && text_to_number(job->options[option], &number)
               ? number
               : otherwise;
}

const struct method *job_method(const ekman_job *job, const ekman_grid *target)
{
    return job->method != NULL ? job->method : treatment_default_method(target);
}

ekman_status job_has_listener(const ekman_job *job, bool *heard)
{
    int64_t listens = job->listener != NULL;
    TRY(collective_max(job->runtime, &listens, 1));
    *heard = listens != 0;
    return EKMAN_OK;
}

void job_log(const ekman_job *job, ekman_event event, const char *format, ...)
{
    char line[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (job->listener != NULL) {
        job->listener(job->context, event, line, 0);
    }
}

void job_progress(const ekman_job *job, const char *step, double fraction)
{
    if (job->listener != NULL) {
        job->listener(job->context, EKMAN_EVENT_PROGRESS, step, fraction);
    }
}

static ekman_status protect_inputs(const ekman_job *job, const struct atomic_file *atomic_file)
{
    static const enum job_option INPUTS[] = {OPTION_INPUT, OPTION_FROM, OPTION_TO, OPTION_WEIGHTS};
    for (size_t i = 0; i < COUNT_OF(INPUTS); i++) {
        const char *name = job->options[INPUTS[i]];
        const char *colon = name != NULL ? strrchr(name, ':') : NULL;
        char *before_colon = NULL;
        if (colon != NULL) {
            TRY(text_append(job->runtime->scratch, &before_colon, "%.*s", (int)(colon - name),
                            name));
        }
        TRY(atomic_file_protect(atomic_file, name));
        TRY(atomic_file_protect(atomic_file, before_colon));
    }
    return EKMAN_OK;
}

ekman_status job_begin_output(const ekman_job *job, struct atomic_file **atomic_file)
{
    *atomic_file = NULL;
    if (job->runtime->rank == 0) {
        TRY(atomic_file_begin(job->runtime->scratch, job->options[OPTION_OUTPUT], atomic_file));
        TRY(protect_inputs(job, *atomic_file));
        if (job->listener != NULL) {
            job->listener(job->context, EKMAN_EVENT_TEMPORARY, (*atomic_file)->temporary, 0);
        }
    }
    return runtime_agree(job->runtime);
}

ekman_status job_history(const ekman_job *job, const char **line)
{
    char *made = NULL;
    TRY(text_append(job->runtime->scratch, &made, "ekman %s", job->command->name));
    for (enum job_option option = 0; option < OPTION_HISTORY; option++) {
        const char *value = job->options[option];
        if (value != NULL) {
            TRY(text_append(job->runtime->scratch, &made, "%s%s%s%s",
                            option == OPTION_INPUT ? "" : " --",
                            option == OPTION_INPUT ? "" : OPTIONS[option].name,
                            value[0] != '\0' ? " " : "", value));
        }
    }
    *line = job->options[OPTION_HISTORY] != NULL ? job->options[OPTION_HISTORY] : made;
    return EKMAN_OK;
}

void job_log_caveat(const ekman_job *job, const struct file_grid *described)
{
    if (described != NULL && described->caveat != NULL) {
        job_log(job, EKMAN_EVENT_WARNING, "%s: %s", described->dataset->path, described->caveat);
    }
}

ekman_status job_open_grid(const ekman_job *job, enum job_option option, ekman_grid **grid)
{
    ekman_runtime *runtime = job->runtime;
    const char *crs = option != OPTION_TO ? job->options[OPTION_CRS] : NULL;
    struct grid_origin origin;
    TRY(open_grid(runtime, runtime->scratch, job->options[option], &origin));
    TRY(open_grid_read(&origin, crs, runtime->scratch));
    job_log_caveat(job, origin.chosen);
    if (origin.grid->flaw != NULL) {
        job_log(job, EKMAN_EVENT_WARNING, "the cells of %s have %s", job->options[option],
                origin.grid->flaw);
    }
    if (origin.dataset != NULL) {
        arena_destroy(origin.dataset->memory);
    }
    *grid = origin.grid;
    return EKMAN_OK;
}

/* A job's options, and how it tells its listener what happens. */
#ifndef OFFLINE_COMMON_JOB_H
#define OFFLINE_COMMON_JOB_H

#include "base/atomic_file.h"
#include "base/text.h"
#include "ekman/job.h"
#include "io/cf/open_grid.h"
#include "weights/method.h"

enum option {
    OPTION_INPUT,
    OPTION_OUTPUT,
    OPTION_FROM,
    OPTION_TO,
    OPTION_CRS,
    OPTION_METHOD,
    OPTION_WEIGHTS,
    OPTION_VARS,
    OPTION_NORMALIZE,
    OPTION_MIN_COVERAGE,
    OPTION_WRITE_COVERAGE,
    OPTION_FILL,
    OPTION_VECTOR,
    OPTION_DEFLATE,
    OPTION_LAYOUT,
    OPTION_VARIABLE,
    OPTION_AT,
    OPTION_RANGE,
    OPTION_WIDTH,
    OPTION_HISTORY,
    OPTION_COUNT,
};

#define OPTION_BIT(option) (1U << OPTION_##option)

struct command {
    const char *name;
    ekman_status (*run)(const ekman_job *job);
    unsigned required;
    unsigned optional;
    const char *layouts;
};

struct ekman_job {
    struct arena *memory;
    ekman_runtime *runtime;
    const struct command *command;

    /* Checked when they were set. Null if they were not; a switch is "". The values of an option
     * that may repeat are joined by newlines. */
    char *options[OPTION_COUNT];

    ekman_listener *listener;
    void *context;
};

/* The commands. Each is collective, and allocates in the runtime's scratch arena. */
ekman_status regrid_run(const ekman_job *job);
ekman_status weights_run(const ekman_job *job);
ekman_status grid_run(const ekman_job *job);
ekman_status check_run(const ekman_job *job);
ekman_status plot_run(const ekman_job *job);

/* A numeric option, or `otherwise`. */
double job_number(const ekman_job *job, enum option option, double otherwise);

/* The method that was asked for, or the default. */
const struct method *job_method(const ekman_job *job);

/* Whether any rank has a listener, so that a summary is worth working out. Collective. */
ekman_status job_is_heard(const ekman_job *job, bool *heard);

void job_log(const ekman_job *job, ekman_event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void job_progress(const ekman_job *job, const char *step, double fraction);

/* Collective. Checks the output against the inputs, and announces its temporary file.
 * `*atomic_file` is null on all ranks but the first. */
ekman_status job_begin_output(const ekman_job *job, struct atomic_file **atomic_file);

/* The line for the output's history. */
ekman_status job_history(const ekman_job *job, const char **line);

/* Collective. Opens the grid that an option names. The projection in --crs goes with the source. */
ekman_status job_open_grid(const ekman_job *job, enum option option, ekman_grid **grid);

#endif

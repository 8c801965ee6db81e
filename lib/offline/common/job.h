/* A job's options, and how it reports to its listener. */
#ifndef OFFLINE_COMMON_JOB_H
#define OFFLINE_COMMON_JOB_H

#include "base/atomic_file.h"
#include "base/text.h"
#include "ekman/job.h"
#include "io/cf/open_grid.h"
#include "offline/common/method_list.h"
#include "offline/common/options.h"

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

    /* Values are checked as they are set. An option that is not set is null, and a switch is "".
     * The values of an option that may repeat are joined by newlines. */
    char *options[OPTION_COUNT];

    const struct method *method; /* the general one in --method, or null */

    ekman_listener *listener;
    void *context;
};

/* The commands. Each is collective, and allocates in the runtime's scratch arena. */
ekman_status regrid_run(const ekman_job *job);
ekman_status weights_run(const ekman_job *job);
ekman_status grid_run(const ekman_job *job);
ekman_status check_run(const ekman_job *job);
ekman_status plot_run(const ekman_job *job);

/* Returns the value of a numeric option, or `otherwise` if it is not set. */
double job_number(const ekman_job *job, enum job_option option, double otherwise);

/* The general method that was asked for, or the default for a target. */
const struct method *job_method(const ekman_job *job, const ekman_grid *target);

/* Collective. Finds whether any rank has a listener, so that a summary is worth computing. */
ekman_status job_has_listener(const ekman_job *job, bool *heard);

void job_log(const ekman_job *job, ekman_event event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define JOB_SUMMARY(job, ...) job_log(job, EKMAN_EVENT_SUMMARY, __VA_ARGS__)
void job_progress(const ekman_job *job, const char *step, double fraction);

/* Collective. Checks the output against the inputs, and announces its temporary file.
 * `*atomic_file` is null on all ranks but the first. */
ekman_status job_begin_output(const ekman_job *job, struct atomic_file **atomic_file);

/* Gives the command line for the output's history attribute. */
ekman_status job_history(const ekman_job *job, const char **line);

/* Collective. Opens the grid that an option names. The projection in --crs goes with the source. */
ekman_status job_open_grid(const ekman_job *job, enum job_option option, ekman_grid **grid);

/* Warns if there is doubt about where a file puts the cells of a grid, which may be null. */
void job_log_caveat(const ekman_job *job, const struct file_grid *described);

#endif

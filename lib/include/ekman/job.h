/* A job runs one command of the `ekman` program. Create it, set its options, and then run it. */
#ifndef EKMAN_JOB_H
#define EKMAN_JOB_H

#include "listener.h"
#include "runtime.h"

typedef struct ekman_job ekman_job;

/* Collective. `command` is "regrid", "weights", "grid", "check" or "plot". */
EKMAN_API ekman_status ekman_job_create(ekman_runtime *runtime, const char *command,
                                        ekman_job **job);

EKMAN_API void ekman_job_destroy(ekman_job **job);

/* Collective. All ranks pass the same text. The options are the command's long flags without the
 * dashes, and its operands "input" and "variable". A switch has a null value. "history" replaces
 * the line that is added to the output's history. An option that the command does not have is an
 * error. Threads are set on the runtime, and a job without a listener prints nothing. */
EKMAN_API ekman_status ekman_job_set(ekman_job *job, const char *option, const char *value);

/* Local. While the job runs, `listener` is called with `context` on the first rank. */
EKMAN_API ekman_status ekman_job_set_listener(ekman_job *job, ekman_listener *listener,
                                              void *context);

/* Collective. Output appears whole or not at all, and never replaces an input. */
EKMAN_API ekman_status ekman_job_run(ekman_job *job);

#endif

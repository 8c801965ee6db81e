/* ekman weights: from two grids to a weight file. */
#include "io/weight_file/weight_file.h"
#include "offline/common/job.h"

ekman_status weights_run(const ekman_job *job)
{
    ekman_runtime *runtime = job->runtime;
    const char *layout_name = job->options[OPTION_LAYOUT];
    const struct weight_layout *layout;
    struct atomic_file *atomic_file;
    TRY(weight_layout_find(&runtime->fault, layout_name != NULL ? layout_name : "esmf", &layout));
    TRY(job_begin_output(job, &atomic_file));

    ekman_grid *source;
    ekman_grid *target;
    job_progress(job, "grids", 0);
    TRY(job_open_grid(job, OPTION_FROM, &source));
    TRY(job_open_grid(job, OPTION_TO, &target));
    job_log(job, EKMAN_EVENT_SUMMARY, "source:    %s", source->summary);
    job_log(job, EKMAN_EVENT_SUMMARY, "target:    %s", target->summary);

    ekman_weights *weights;
    job_progress(job, "weights", 0.3);
    TRY(method_compute(job_method(job, target), source, target, false, runtime->scratch, &weights));
    job_log(job, EKMAN_EVENT_SUMMARY, "method:    %s", weights->method);

    struct nc_file *output;
    const char *command;
    job_progress(job, "writing", 0.6);
    TRY(job_history(job, &command));
    TRY(nc_file_create(runtime, runtime->scratch, atomic_file, &output));
    nc_file_history(output, command, NULL);
    TRY(weight_file_write(
        output, layout, weights, (const ekman_grid *const[]){source, target},
        (const char *const[]){job->options[OPTION_FROM], job->options[OPTION_TO]}));
    TRY(nc_file_commit(output));
    job_log(job, EKMAN_EVENT_SUMMARY, "wrote:     %s, in the %s layout",
            job->options[OPTION_OUTPUT], layout->name);
    return EKMAN_OK;
}

/* ekman check: hands a file to the judge of its kind. */
#include "offline/job.h"
#include "offline/map_check.h"

ekman_status check_run(const ekman_job *job)
{
    const char *path = job->options[OPTION_INPUT];
    return fault_about(&job->runtime->fault, map_check(job, path), path);
}

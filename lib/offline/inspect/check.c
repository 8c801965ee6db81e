/* The command `ekman check`, which checks either a weight file or an XML configuration. */
#include <stdio.h>
#include <string.h>

#include "io/read/dataset.h"
#include "offline/inspect/check_config.h"
#include "offline/inspect/check_weights.h"

/* The suffix counts too, so that a damaged weight file is not reported as malformed XML. */
static bool is_netcdf(const char *path)
{
    char start[8];
    size_t count = 0;
    FILE *stream = fopen(path, "rb");
    if (stream != NULL) {
        count = fread(start, 1, sizeof start, stream);
        (void)fclose(stream);
    }
    return dataset_has_signature(start, count) || text_is_one_of(strrchr(path, '.'), ".nc .nc4");
}

ekman_status check_run(const ekman_job *job)
{
    const char *path = job->options[OPTION_INPUT];
    if (is_netcdf(path)) {
        return fault_add_context(&job->runtime->fault, check_weights(job, path), path);
    }

    struct config *config;
    TRY(config_load(job->runtime->scratch, path, config_read_file, NULL, &config));
    return check_config(job, config, path);
}

/* Checks a configuration without a model. */
#ifndef OFFLINE_INSPECT_CHECK_CONFIG_H
#define OFFLINE_INSPECT_CHECK_CONFIG_H

#include "config/tree.h"
#include "offline/common/job.h"

/* Local. Reports what each context will write, and what is left for its model to supply. */
ekman_status check_config(const ekman_job *job, struct config *config, const char *path);

#endif

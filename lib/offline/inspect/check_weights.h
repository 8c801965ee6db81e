/* Checks a weight file. docs/inspecting.md gives the criteria. */
#ifndef OFFLINE_INSPECT_CHECK_WEIGHTS_H
#define OFFLINE_INSPECT_CHECK_WEIGHTS_H

#include "offline/common/job.h"

/* Collective. Reports to the job's listener, and then fails if the map is broken. */
ekman_status check_weights(const ekman_job *job, const char *path);

#endif

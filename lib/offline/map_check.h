/* Judging a weight file. docs/inspecting.md gives the criteria. */
#ifndef OFFLINE_MAP_CHECK_H
#define OFFLINE_MAP_CHECK_H

#include "offline/job.h"

/* Collective. Reports to the job's listener, and then fails if the map is broken. */
ekman_status map_check(const ekman_job *job, const char *path);

#endif

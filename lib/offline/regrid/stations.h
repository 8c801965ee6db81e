/* Carries the names and ids of a target of points into the output. */
#ifndef OFFLINE_REGRID_STATIONS_H
#define OFFLINE_REGRID_STATIONS_H

#include "io/write/grid_write.h"
#include "offline/common/job.h"

/* Collective. If the job's `target` is a file of points, writes their names beside `coordinates`,
 * under names that are not `taken`, and adds them to its auxiliary coordinates. */
ekman_status stations_write_names(const ekman_job *job, const ekman_grid *target,
                                  const struct nc_file *output, const word_list *taken,
                                  struct coordinates *coordinates);

#endif

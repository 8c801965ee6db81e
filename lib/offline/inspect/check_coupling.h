/* Printing the schedule of a configuration's couplings, without the models. */
#ifndef OFFLINE_INSPECT_CHECK_COUPLING_H
#define OFFLINE_INSPECT_CHECK_COUPLING_H

#include "couple/coupling_read.h"
#include "offline/common/job.h"

/* Prints what is sent when, and rejects contexts whose calendars differ. Each context must have
 * been checked by itself. */
ekman_status check_coupling(const ekman_job *job, const struct config *config,
                            const coupling_list *couplings);

#endif

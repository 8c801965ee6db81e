/* Telling the schedule of a configuration's couplings, without the models. */
#ifndef OFFLINE_INSPECT_CHECK_COUPLING_H
#define OFFLINE_INSPECT_CHECK_COUPLING_H

#include "couple/coupling.h"
#include "offline/common/job.h"

/* Says what is sent when, and refuses contexts whose calendars differ. Each context has been
 * checked by itself before. */
ekman_status check_coupling(const ekman_job *job, const struct config *config,
                            const coupling_list *couplings);

#endif

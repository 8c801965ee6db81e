/* Telling the schedule of a configuration's couplings, without the models. */
#ifndef OFFLINE_COUPLING_CHECK_H
#define OFFLINE_COUPLING_CHECK_H

#include "couple/coupling.h"
#include "offline/job.h"

/* Says what is sent when, and refuses contexts whose calendars differ. Each context has been
 * checked by itself before. */
ekman_status coupling_check(const ekman_job *job, const struct config *config,
                            const coupling_list *couplings);

#endif

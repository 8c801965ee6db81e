/* Waiting for coupling fields, and detecting a deadlock. */
#ifndef COUPLE_DEADLOCK_H
#define COUPLE_DEADLOCK_H

#include "couple/connection.h"

/* Local, and it never waits. Reads the notices of other ranks. */
ekman_status deadlock_listen(struct coupler *coupler, bool *moved);

/* Local. Waits for a period's field, and fails in `fault` once it is known that it will not come.
 */
ekman_status deadlock_await(struct connection *connection, int64_t period, int64_t step,
                            struct fault *fault);

/* Local, and it never waits. Notifies this rank's peers that one side has ended. */
ekman_status deadlock_notify_end(struct connection *connection, enum coupling_side side,
                                 struct ending ending);

#endif

/* The sending end of a coupling. All calls are local. */
#ifndef COUPLE_SENDER_H
#define COUPLE_SENDER_H

#include "couple/endpoint.h"

/* Adds the time operations and the sinks of the sender's inputs to the graph. */
ekman_status sender_resolve(struct endpoint *endpoint);

/* Sends the complete fields that are due. If they are `overdue`, it reports the others absent. */
ekman_status sender_flush(struct endpoint *endpoint, bool overdue);

ekman_status sender_end_step(struct endpoint *endpoint, struct fault *usage_error);

/* The oldest period that a receiver may need if the sender stops now. */
int64_t sender_oldest(const struct endpoint *endpoint);

/* Returns null unless the field of that period has all its inputs. */
const struct stored_field *sender_find_field(const struct endpoint *endpoint, int64_t period);

/* Finds the field of a period, or makes one without any of its inputs. */
ekman_status sender_open_field(struct endpoint *endpoint, int64_t period,
                               struct stored_field **field);

#endif

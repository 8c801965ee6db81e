/* The receiving end of a coupling. */
#ifndef COUPLE_RECEIVER_H
#define COUPLE_RECEIVER_H

#include "couple/endpoint.h"

/* Both are local. The first makes the endpoint the provider of its fields. */
ekman_status receiver_resolve(struct endpoint *endpoint);
ekman_status receiver_end_step(struct endpoint *endpoint);

/* Collective over `runtime`. Makes the fields that its ranks ask for, until `own` has its values
 * or, if that is null, until no rank asks for any. */
ekman_status receiver_meet(const struct coupler *coupler, ekman_runtime *runtime,
                           const struct endpoint *own);

#endif

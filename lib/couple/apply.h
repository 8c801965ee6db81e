/* Making a receiver's fields from what has arrived. */
#ifndef COUPLE_APPLY_H
#define COUPLE_APPLY_H

#include "couple/endpoint.h"

/* Gives each component its values. It is collective if the coupling has a fill or a budget. */
ekman_status couple_apply(struct endpoint *endpoint, int64_t period, double *slots,
                          double *const *values);

#endif

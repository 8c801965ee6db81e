/* Building the connections between coupled contexts. */
#ifndef COUPLE_WIRING_H
#define COUPLE_WIRING_H

#include "couple/connection.h"

/* Collective. Makes the connections' plans and couriers. */
ekman_status wiring_make(struct coupler *coupler, struct connection *connections);

#endif

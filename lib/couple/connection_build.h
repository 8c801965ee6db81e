/* Building the connections between coupled contexts. */
#ifndef COUPLE_CONNECTION_BUILD_H
#define COUPLE_CONNECTION_BUILD_H

#include "couple/connection.h"

/* Collective. Makes the connections' plans and transports. */
ekman_status connection_build(struct coupler *coupler);

#endif

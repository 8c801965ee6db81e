/* The handshake in which the contexts of a job learn of each other. */
#ifndef COUPLE_HANDSHAKE_H
#define COUPLE_HANDSHAKE_H

#include "couple/connection.h"

/* Collective. Learns where each context runs and what it says of its ends, and checks that. */
ekman_status handshake(struct coupler *coupler, struct endpoints *const *contexts, size_t count,
                       struct connection *connections);

#endif

/* The handshake in which the contexts of a job learn of each other. */
#ifndef COUPLE_HANDSHAKE_H
#define COUPLE_HANDSHAKE_H

#include "couple/endpoint.h"

/* Collective. Gathers where each context runs and what its ends are, and checks that they match. */
ekman_status handshake(struct coupler *coupler, struct endpoints *const *contexts, size_t count);

#endif

/* Passing small parcels between any ranks by way of others, so that a rank trades messages with a
 * few dozen partners however many it writes to. */
#ifndef COMM_SPARSE_EXCHANGE_HOPS_H
#define COMM_SPARSE_EXCHANGE_HOPS_H

#include <stdint.h>

#include "comm/runtime.h"

struct hop_message {
    int32_t sender;
    int32_t receiver;
    int32_t note; /* the sender's own */
    int32_t size; /* of the bytes that follow */
    char bytes[];
};

/* Parcels, one after the other, each padded to whole words. */
typedef LIST(int32_t) hop_messages;

/* The ranks that each one sends to, over all hops. */
int hop_partners(int ranks);

/* Adds a parcel, with a copy of its bytes. */
ekman_status hop_add(struct arena *arena, hop_messages *load, const struct hop_message *label,
                     const void *bytes);

/* The parcel at word `*at`, which moves on; null after the last. */
const struct hop_message *hop_next(const hop_messages *load, size_t *at);

/* Collective. Replaces `load`, which is in `arena`, by the parcels for this rank. */
ekman_status hop_deliver(ekman_runtime *runtime, struct arena *arena, hop_messages *load);

#endif

/* Sending small messages between any ranks by way of others, so that a rank communicates with only
 * a few dozen partners, however many receivers it has. */
#ifndef COMM_SPARSE_EXCHANGE_HOPS_H
#define COMM_SPARSE_EXCHANGE_HOPS_H

#include <stdint.h>

#include "comm/runtime.h"

struct hop_message {
    int32_t sender;
    int32_t receiver;
    int32_t note; /* any number that the sender wants to pass */
    int32_t size; /* of the bytes that follow */
    char bytes[];
};

/* Messages, one after the other, each padded to whole words. */
typedef LIST(int32_t) hop_messages;

/* Returns how many ranks each one sends to, over all hops. */
int hop_partners(int ranks);

/* Adds a message, with a copy of its bytes. */
ekman_status hop_add(struct arena *arena, hop_messages *messages, const struct hop_message *label,
                     const void *bytes);

/* Returns the message at word `*at` and advances `*at`, or returns null after the last. */
const struct hop_message *hop_next(const hop_messages *messages, size_t *at);

/* Collective. Replaces `messages`, which is in `arena`, by those for this rank. */
ekman_status hop_deliver(ekman_runtime *runtime, struct arena *arena, hop_messages *messages);

#endif

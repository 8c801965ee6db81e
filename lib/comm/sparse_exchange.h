/* Sparse exchange of records while things are set up: each rank posts items to any ranks, and
 * receives its own without knowing beforehand who sends them. */
#ifndef COMM_SPARSE_EXCHANGE_H
#define COMM_SPARSE_EXCHANGE_H

#include <stdint.h>

#include "comm/runtime.h"

struct mail_bag {
    int rank;
    char *items; /* null in an empty slot */
    size_t count;
    size_t capacity;
};

struct outbox {
    ekman_runtime *runtime;
    struct arena *memory;
    size_t item_size;
    struct mail_bag *bags; /* a hash table, at most half full */
    int slot_bits;
    size_t bag_count;
};

struct mail_sender {
    int rank;
    size_t first; /* where its items begin in the inbox */
    size_t count;
};

/* Items lie in the order of their senders' ranks, and then in the order of posting. */
struct inbox {
    void *items;
    size_t count;
    LIST(struct mail_sender) senders;
};

ekman_status mail_open(ekman_runtime *runtime, size_t item_size, struct outbox *outbox);

/* Makes room for `count` more items for `rank`, and returns it to be filled; null on failure. */
void *mail_append(struct outbox *outbox, int rank, size_t count);

ekman_status mail_post(struct outbox *outbox, int rank, const void *item);

/* Collective. Delivers everyone's items into `arena`, and frees the outbox. */
ekman_status mail_deliver(struct outbox *outbox, struct arena *arena, struct inbox *inbox);

#endif

/* Sparse exchange of records while things are set up: each rank posts items to any ranks, and
 * receives its own without knowing beforehand who sends them. */
#ifndef COMM_SPARSE_EXCHANGE_H
#define COMM_SPARSE_EXCHANGE_H

#include "comm/runtime.h"

struct send_list {
    int rank;
    char *items; /* null in an empty slot */
    size_t count;
    size_t capacity;
};

struct send_lists {
    ekman_runtime *runtime;
    struct arena *memory;
    size_t item_size;
    struct send_list *lists; /* a hash table, at most half full */
    int slot_bits;
    size_t list_count;
};

struct sparse_sender {
    int rank;
    size_t first; /* where its items begin among those received */
    size_t count;
};

/* Items lie in the order of their senders' ranks, and then in the order of posting. */
struct received {
    void *items;
    size_t count;
    LIST(struct sparse_sender) senders;
};

ekman_status sparse_exchange_open(ekman_runtime *runtime, size_t item_size,
                                  struct send_lists *sends);

/* Appends `count` items for `rank`, and returns them to be filled, or null on failure. */
void *sparse_exchange_append(struct send_lists *sends, int rank, size_t count);

ekman_status sparse_exchange_post(struct send_lists *sends, int rank, const void *item);

/* Collective. Receives this rank's items into `arena`, and frees the send lists. */
ekman_status sparse_exchange_deliver(struct send_lists *sends, struct arena *arena,
                                     struct received *received);

#endif

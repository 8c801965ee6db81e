/* The buffers of a channel. They are allocated when first needed and then reused, because the first
 * touch of memory costs more than filling it. */
#ifndef COMM_CHANNEL_PACKET_POOL_H
#define COMM_CHANNEL_PACKET_POOL_H

#include <stdalign.h>
#include <stdint.h>

#include "base/arena.h"

enum {
    PACKET_POOL_LARGEST = 1 << 20, /* bytes in a packet: it moves at full speed, and fits a cache */
    PACKET_POOL_CLASSES = 49, /* of size: four to each doubling, from 256 bytes to the largest */
};

/* The part of a message that comes before its bytes. */
struct header {
    int32_t type;
    int32_t id; /* of a request and its reply; the channel sets it */
    int64_t numbers[4];
};

struct packet {
    struct packet *next; /* in a queue */
    size_t size;         /* of its bytes */
    int size_class;
    int peer;
    int tag;
    bool forgotten; /* MPI still has it, but nobody waits for it */
    bool arriving;  /* it is being received early, and is not complete yet */

    /* The bytes that are sent begin here. */
    alignas(16) struct header header;
    int64_t remaining; /* bytes of the same message in later packets */
    unsigned char bytes[];
};

struct packet_queue {
    struct packet *first;
    struct packet *last;
    int count;
};

struct packet_pool {
    struct arena *memory;
    int64_t memory_limit; /* bytes, as are the others */
    int64_t allocated;
    int64_t used;
    int64_t peak;
    struct packet *idle[PACKET_POOL_CLASSES];
};

/* Returns what a packet of `size` bytes takes from the budget. */
int64_t packet_pool_cost(size_t size);

bool packet_pool_has_idle(const struct packet_pool *pool, size_t size);

/* Frees idle packets to stay within the budget, but exceeds the budget rather than fail. */
ekman_status packet_pool_take(struct packet_pool *pool, size_t size, struct packet **packet);

void packet_pool_release(struct packet_pool *pool, struct packet *packet);

void packet_queue_add(struct packet_queue *queue, struct packet *packet);

/* Both return the oldest packet with a tag, or with MPI_ANY_TAG, or null. The second removes it. */
struct packet *packet_queue_find(const struct packet_queue *queue, int tag);
struct packet *packet_queue_take(struct packet_queue *queue, int tag);

/* Releases all the packets of a queue. */
void packet_queue_release(struct packet_queue *queue, struct packet_pool *pool);

#endif

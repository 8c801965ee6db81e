/* The buffers of a channel. They are allocated when first needed and then reused, because the first
 * touch of memory costs more than filling it. */
#ifndef COMM_CHANNEL_PACKET_POOL_H
#define COMM_CHANNEL_PACKET_POOL_H

#include <stdalign.h>
#include <stdint.h>

#include "base/arena.h"

enum {
    PACKET_POOL_LARGEST =
        1 << 20, /* bytes in a packet: large enough to move at full speed, and cached */
    PACKET_POOL_CLASSES = 49, /* of size: four to each doubling, from 256 bytes to the largest */
};

/* What a message says besides its bytes. */
struct header {
    int32_t type;
    int32_t id; /* of a request and its reply; the channel sets it */
    int64_t numbers[4];
};

struct packet {
    struct packet *next; /* for whoever has it */
    size_t size;         /* of its bytes */
    int size_class;
    int peer;
    int tag;
    bool forgotten; /* it is with MPI still, but nobody waits for it */
    bool arriving;  /* it has been taken in early, and is not whole yet */

    /* What travels begins here. */
    alignas(16) struct header header;
    int64_t remaining; /* bytes of the same message in later packets */
    unsigned char bytes[];
};

struct packet_pool {
    struct arena *memory;
    int64_t memory_limit; /* bytes, as are the others */
    int64_t allocated;
    int64_t used;
    int64_t peak;
    struct packet *idle[PACKET_POOL_CLASSES];
};

/* What a packet of `size` bytes takes from the budget. */
int64_t packet_pool_cost(size_t size);

bool packet_pool_has_idle(const struct packet_pool *pool, size_t size);

/* Makes room by freeing idle packets, but overdraws the budget rather than fail. */
ekman_status packet_pool_take(struct packet_pool *pool, size_t size, struct packet **packet);

void packet_pool_release(struct packet_pool *pool, struct packet *packet);

#endif

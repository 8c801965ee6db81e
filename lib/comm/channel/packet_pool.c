/* A pool of packets, in classes by size. */
#include "comm/channel/packet_pool.h"

#include "base/numbers.h"

static size_t capacity_of(int size_class)
{
    return (size_t)(4 + size_class % 4) << (6 + size_class / 4);
}

static int class_of(size_t size)
{
    int size_class = 0;
    while (capacity_of(size_class + 4) < size) {
        size_class += 4;
    }
    while (capacity_of(size_class) < size) {
        size_class++;
    }
    return size_class;
}

int64_t packet_pool_cost(size_t size)
{
    return (int64_t)capacity_of(class_of(size));
}

bool packet_pool_has_idle(const struct packet_pool *pool, size_t size)
{
    return pool->idle[class_of(size)] != NULL;
}

static void free_idle(struct packet_pool *pool, int64_t cost)
{
    for (int size_class = PACKET_POOL_CLASSES - 1; size_class >= 0; size_class--) {
        while (pool->allocated + cost > pool->memory_limit && pool->idle[size_class] != NULL) {
            struct packet *packet = pool->idle[size_class];
            pool->idle[size_class] = packet->next;
            pool->allocated -= (int64_t)capacity_of(size_class);
            arena_free(packet);
        }
    }
}

ekman_status packet_pool_take(struct packet_pool *pool, size_t size, struct packet **packet)
{
    const int size_class = class_of(size);
    const size_t capacity = capacity_of(size_class);
    struct packet *taken = pool->idle[size_class];
    if (taken != NULL) {
        pool->idle[size_class] = taken->next;
    } else {
        free_idle(pool, (int64_t)capacity);
        taken = arena_allocate(pool->memory, 1, sizeof *taken + capacity);
        TRY(ARENA_STATUS(taken));
        pool->allocated += (int64_t)capacity;
    }

    *taken = (struct packet){.size = size, .size_class = size_class};
    pool->used += (int64_t)capacity;
    pool->peak = MAX(pool->peak, pool->used);
    *packet = taken;
    return EKMAN_OK;
}

void packet_pool_release(struct packet_pool *pool, struct packet *packet)
{
    pool->used -= (int64_t)capacity_of(packet->size_class);
    packet->next = pool->idle[packet->size_class];
    pool->idle[packet->size_class] = packet;
}

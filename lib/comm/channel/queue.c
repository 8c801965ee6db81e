/* Queues of packets. */
#include <mpi.h>

#include "comm/channel/packet_pool.h"

void packet_queue_add(struct packet_queue *queue, struct packet *packet)
{
    packet->next = NULL;
    *(queue->first != NULL ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
    queue->count++;
}

static struct packet *seek(const struct packet_queue *queue, int tag, struct packet **before)
{
    struct packet *packet = queue->first;
    for (*before = NULL; packet != NULL && tag != MPI_ANY_TAG && packet->tag != tag;
         packet = packet->next) {
        *before = packet;
    }
    return packet;
}

struct packet *packet_queue_find(const struct packet_queue *queue, int tag)
{
    return seek(queue, tag, &(struct packet *){0});
}

struct packet *packet_queue_take(struct packet_queue *queue, int tag)
{
    struct packet *before;
    struct packet *packet = seek(queue, tag, &before);
    if (packet != NULL) {
        *(before != NULL ? &before->next : &queue->first) = packet->next;
        queue->last = packet == queue->last ? before : queue->last;
        queue->count--;
    }
    return packet;
}

void packet_queue_release(struct packet_queue *queue, struct packet_pool *pool)
{
    while (queue->first != NULL) {
        packet_pool_release(pool, packet_queue_take(queue, MPI_ANY_TAG));
    }
}

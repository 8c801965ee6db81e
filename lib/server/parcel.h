/* Structures with pointers, as the bytes of a message between ranks of one job.
 *
 * One function both packs and unpacks a structure: it passes the structure itself as an array of
 * one, and then each pointer in it. Packing changes nothing. Unpacking sets each pointer to its
 * place in the parcel, which is why their addresses may be those of constants. */
#ifndef SERVER_PARCEL_H
#define SERVER_PARCEL_H

#include "base/arena.h"

struct parcel {
    struct arena *arena;
    LIST(unsigned char) bytes;
    bool unpacks;
    size_t next;         /* to unpack */
    ekman_status status; /* of packing */
};

/* A parcel to unpack, with a copy of a message in `arena`. */
ekman_status parcel_open(struct arena *arena, const void *bytes, size_t size,
                         struct parcel *parcel);

/* Each takes the address of a pointer, which may be null. */
void parcel_bytes(struct parcel *parcel, const void *pointer, size_t size);
void parcel_text(struct parcel *parcel, const char *const *text);
void parcel_leave_out(const struct parcel *parcel, const void *pointer);

#define PARCEL_ARRAY(parcel, items, count)                                                         \
    parcel_bytes(parcel, &(items), (size_t)(count) * sizeof *(items))

#endif

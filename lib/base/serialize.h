/* Structures with pointers, as the bytes of a message between ranks of one job.
 *
 * One function both packs and unpacks a structure: it passes the structure itself as an array of
 * one, and then each pointer in it. Packing changes nothing. Unpacking sets each pointer to its
 * place in the parcel, which is why their addresses may be those of constants.
 *
 * Nothing that is unpacked lies outside the parcel. After a failure, pointers unpack as null. */
#ifndef BASE_SERIALIZE_H
#define BASE_SERIALIZE_H

#include "base/arena.h"

struct parcel {
    struct arena *arena;
    LIST(unsigned char) bytes;
    bool unpacks;
    size_t next; /* to unpack */
    ekman_status status;
};

/* A parcel to unpack, with a copy of a message in `arena`. */
ekman_status parcel_open(struct arena *arena, const void *bytes, size_t size,
                         struct parcel *parcel);

/* Each takes the address of a pointer, which may be null, and returns whether it points to
 * something. */
bool parcel_array(struct parcel *parcel, const void *pointer, size_t count, size_t size);
bool parcel_text(struct parcel *parcel, const char *const *text);
void parcel_leave_out(const struct parcel *parcel, const void *pointer);

/* Fails as damaged unless `holds`. Returns whether the parcel is still sound. */
bool parcel_expect(struct parcel *parcel, bool holds);

#define PARCEL_ARRAY(parcel, items, count)                                                         \
    parcel_array(parcel, &(items), (size_t)(count), sizeof *(items))

/* Has the number of items to go through as its value: none after a failure. */
#define PARCEL_LIST(parcel, list)                                                                  \
    (parcel_expect(parcel, PARCEL_ARRAY(parcel, (list).items, (list).count) || (list).count == 0)  \
         ? (list).count                                                                            \
         : 0)

#endif

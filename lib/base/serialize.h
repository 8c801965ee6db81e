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

struct serializer {
    struct arena *arena;
    LIST(unsigned char) bytes;
    bool unpacks;
    size_t next; /* to unpack */
    ekman_status status;
};

/* A parcel to unpack, with a copy of a message in `arena`. */
ekman_status serialize_open(struct arena *arena, const void *bytes, size_t size,
                            struct serializer *serializer);

/* Each takes the address of a pointer, which may be null, and returns whether it points to
 * something. */
bool serialize_array(struct serializer *serializer, const void *pointer, size_t count, size_t size);
bool serialize_text(struct serializer *serializer, const char *const *text);
void serialize_leave_out(const struct serializer *serializer, const void *pointer);

/* Fails as damaged unless `holds`. Returns whether the parcel is still sound. */
bool serialize_expect(struct serializer *serializer, bool holds);

#define SERIALIZE_ARRAY(serializer, items, count)                                                  \
    serialize_array(serializer, &(items), (size_t)(count), sizeof *(items))

/* Has the number of items to go through as its value: none after a failure. */
#define SERIALIZE_LIST(serializer, list)                                                           \
    (serialize_expect(serializer, SERIALIZE_ARRAY(serializer, (list).items, (list).count) ||       \
                                      (list).count == 0)                                           \
         ? (list).count                                                                            \
         : 0)

#endif

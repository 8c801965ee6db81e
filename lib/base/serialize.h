/* Structures with pointers, as the bytes of a message between ranks of one job.
 *
 * One function both packs and unpacks a structure: it passes the structure itself as an array of
 * one, and then each pointer in it. Packing changes nothing. Unpacking sets each pointer to its
 * place in the message, which is why their addresses may be those of constants.
 *
 * Nothing that is unpacked lies outside the message. After a failure, pointers unpack as null. */
#ifndef BASE_SERIALIZE_H
#define BASE_SERIALIZE_H

#include "base/arena.h"

struct serializer {
    struct arena *arena;
    LIST(unsigned char) bytes;
    bool unpacks;
    size_t next; /* the offset of the next byte to unpack */
    ekman_status status;
};

/* Starts unpacking a message, which is copied to `arena`. */
ekman_status serialize_open(struct arena *arena, const void *bytes, size_t size,
                            struct serializer *serializer);

/* Each takes the address of a pointer, which may be null. The first two return whether it points to
 * something. The third packs nothing, and unpacks as null. */
bool serialize_array(struct serializer *serializer, const void *pointer, size_t count, size_t size);
bool serialize_text(struct serializer *serializer, const char *const *text);
void serialize_leave_out(const struct serializer *serializer, const void *pointer);

/* Reports a damaged message unless `is_valid`. Returns whether there has been no failure. */
bool serialize_expect(struct serializer *serializer, bool is_valid);

#define SERIALIZE_ARRAY(serializer, items, count)                                                  \
    serialize_array(serializer, &(items), (size_t)(count), sizeof *(items))

/* Serializes a list's array. Its value is the number of items, or 0 after a failure. */
#define SERIALIZE_LIST(serializer, list)                                                           \
    (serialize_expect(serializer, SERIALIZE_ARRAY(serializer, (list).items, (list).count) ||       \
                                      (list).count == 0)                                           \
         ? (list).count                                                                            \
         : 0)

#endif

/* In a parcel, each array follows its length in bytes, and is padded to a whole word. */
#include "server/parcel.h"

#include <stdint.h>
#include <string.h>

static const int64_t ABSENT = -1;

static size_t padded(size_t size)
{
    return (size + sizeof ABSENT - 1) / sizeof ABSENT * sizeof ABSENT;
}

ekman_status parcel_open(struct arena *arena, const void *bytes, size_t size, struct parcel *parcel)
{
    *parcel = (struct parcel){.arena = arena, .bytes.count = size, .unpacks = true};
    return DUPLICATE(arena, parcel->bytes.items, bytes, size);
}

static void put(struct parcel *parcel, const void *bytes, size_t size)
{
    if (parcel->status == EKMAN_OK) {
        parcel->status =
            LIST_RESERVE(parcel->arena, parcel->bytes, parcel->bytes.count + padded(size));
    }
    if (parcel->status == EKMAN_OK && size > 0) {
        unsigned char *end = parcel->bytes.items + parcel->bytes.count;
        memcpy(end, bytes, size);
        memset(end + size, 0, padded(size) - size);
        parcel->bytes.count += padded(size);
    }
}

void parcel_bytes(struct parcel *parcel, const void *pointer, size_t size)
{
    const void *bytes;
    int64_t length;
    if (parcel->unpacks) {
        memcpy(&length, parcel->bytes.items + parcel->next, sizeof length);
        parcel->next += sizeof length;
        bytes = length != ABSENT ? parcel->bytes.items + parcel->next : NULL;
        parcel->next += length != ABSENT ? padded((size_t)length) : 0;
        memcpy((void *)pointer, &bytes, sizeof bytes);
    } else {
        memcpy(&bytes, pointer, sizeof bytes);
        length = bytes != NULL ? (int64_t)size : ABSENT;
        put(parcel, &length, sizeof length);
        put(parcel, bytes, bytes != NULL ? size : 0);
    }
}

void parcel_text(struct parcel *parcel, const char *const *text)
{
    parcel_bytes(parcel, text, !parcel->unpacks && *text != NULL ? strlen(*text) + 1 : 0);
}

void parcel_leave_out(const struct parcel *parcel, const void *pointer)
{
    const void *nothing = NULL;
    if (parcel->unpacks) {
        memcpy((void *)pointer, &nothing, sizeof nothing);
    }
}

/* In a parcel, each array follows its length in bytes, and is padded to a whole word. */
#include "base/serialize.h"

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

bool parcel_expect(struct parcel *parcel, bool holds)
{
    if (!holds && parcel->status == EKMAN_OK) {
        parcel->status = FAIL(arena_fault(parcel->arena), EKMAN_ERROR_INPUT,
                              "a message between a model and its server is damaged");
    }
    return parcel->status == EKMAN_OK;
}

static bool pack(struct parcel *parcel, const void *bytes, size_t size)
{
    const int64_t length = bytes != NULL ? (int64_t)size : ABSENT;
    put(parcel, &length, sizeof length);
    put(parcel, bytes, bytes != NULL ? size : 0);
    return bytes != NULL;
}

/* The next array, or null. */
static const unsigned char *unpack(struct parcel *parcel, size_t *size)
{
    int64_t length = ABSENT;
    if (parcel_expect(parcel, parcel->bytes.count - parcel->next >= sizeof length)) {
        memcpy(&length, parcel->bytes.items + parcel->next, sizeof length);
        parcel->next += sizeof length;
    }
    *size = (size_t)length;
    if (length == ABSENT ||
        !parcel_expect(parcel,
                       length >= 0 && padded(*size) <= parcel->bytes.count - parcel->next)) {
        return NULL;
    }
    parcel->next += padded(*size);
    return parcel->bytes.items + parcel->next - padded(*size);
}

static bool point(const void *pointer, const void *bytes)
{
    memcpy((void *)pointer, &bytes, sizeof bytes);
    return bytes != NULL;
}

bool parcel_array(struct parcel *parcel, const void *pointer, size_t count, size_t size)
{
    const void *items;
    if (!parcel->unpacks) {
        memcpy(&items, pointer, sizeof items);
        return pack(parcel, items, count * size);
    }
    size_t length;
    items = unpack(parcel, &length);
    const bool fits = items == NULL || (length % size == 0 && length / size == count);
    return point(pointer, parcel_expect(parcel, fits) ? items : NULL);
}

bool parcel_text(struct parcel *parcel, const char *const *text)
{
    if (!parcel->unpacks) {
        return pack(parcel, *text, *text != NULL ? strlen(*text) + 1 : 0);
    }
    size_t length;
    const unsigned char *letters = unpack(parcel, &length);
    const bool ends = letters == NULL || strnlen((const char *)letters, length) + 1 == length;
    return point(text, parcel_expect(parcel, ends) ? letters : NULL);
}

void parcel_leave_out(const struct parcel *parcel, const void *pointer)
{
    if (parcel->unpacks) {
        (void)point(pointer, NULL);
    }
}

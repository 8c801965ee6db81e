/* Packs and unpacks arrays. Each follows its length in bytes, and is padded to a whole word. */
#include "base/serialize.h"

#include <stdint.h>
#include <string.h>

static const int64_t ABSENT = -1;

static size_t padded(size_t size)
{
    return (size + sizeof ABSENT - 1) / sizeof ABSENT * sizeof ABSENT;
}

ekman_status serialize_open(struct arena *arena, const void *bytes, size_t size,
                            struct serializer *serializer)
{
    *serializer = (struct serializer){.arena = arena, .bytes.count = size, .unpacks = true};
    return DUPLICATE(arena, serializer->bytes.items, bytes, size);
}

static void put(struct serializer *serializer, const void *bytes, size_t size)
{
    if (serializer->status == EKMAN_OK) {
        serializer->status = LIST_RESERVE(serializer->arena, serializer->bytes,
                                          serializer->bytes.count + padded(size));
    }
    if (serializer->status == EKMAN_OK && size > 0) {
        unsigned char *end = serializer->bytes.items + serializer->bytes.count;
        memcpy(end, bytes, size);
        memset(end + size, 0, padded(size) - size);
        serializer->bytes.count += padded(size);
    }
}

bool serialize_expect(struct serializer *serializer, bool is_valid)
{
    if (!is_valid && serializer->status == EKMAN_OK) {
        serializer->status = FAIL(arena_fault(serializer->arena), EKMAN_ERROR_INPUT,
                                  "a message between a model and its server is damaged");
    }
    return serializer->status == EKMAN_OK;
}

static bool pack(struct serializer *serializer, const void *bytes, size_t size)
{
    const int64_t length = bytes != NULL ? (int64_t)size : ABSENT;
    put(serializer, &length, sizeof length);
    put(serializer, bytes, bytes != NULL ? size : 0);
    return bytes != NULL;
}

/* Returns the next array, or null if it is absent or the message is damaged. */
static const unsigned char *unpack(struct serializer *serializer, size_t *size)
{
    int64_t length = ABSENT;
    if (serialize_expect(serializer, serializer->bytes.count - serializer->next >= sizeof length)) {
        memcpy(&length, serializer->bytes.items + serializer->next, sizeof length);
        serializer->next += sizeof length;
    }
    *size = (size_t)length;
    const size_t left = serializer->bytes.count - serializer->next;
    if (length == ABSENT || !serialize_expect(serializer, length >= 0 && padded(*size) <= left)) {
        return NULL;
    }
    serializer->next += padded(*size);
    return serializer->bytes.items + serializer->next - padded(*size);
}

static bool set_pointer(const void *pointer, const void *bytes)
{
    memcpy((void *)pointer, &bytes, sizeof bytes);
    return bytes != NULL;
}

bool serialize_array(struct serializer *serializer, const void *pointer, size_t count, size_t size)
{
    const void *items;
    if (!serializer->unpacks) {
        memcpy(&items, pointer, sizeof items);
        return pack(serializer, items, count * size);
    }
    size_t length;
    items = unpack(serializer, &length);
    const bool fits = items == NULL || (length % size == 0 && length / size == count);
    return set_pointer(pointer, serialize_expect(serializer, fits) ? items : NULL);
}

bool serialize_text(struct serializer *serializer, const char *const *text)
{
    if (!serializer->unpacks) {
        return pack(serializer, *text, *text != NULL ? strlen(*text) + 1 : 0);
    }
    size_t length;
    const unsigned char *letters = unpack(serializer, &length);
    const bool ends = letters == NULL || strnlen((const char *)letters, length) + 1 == length;
    return set_pointer(text, serialize_expect(serializer, ends) ? letters : NULL);
}

void serialize_leave_out(const struct serializer *serializer, const void *pointer)
{
    if (serializer->unpacks) {
        (void)set_pointer(pointer, NULL);
    }
}

/* Radix sort, from the lowest digit up, with insertion for a handful of records. */
#include "base/sort.h"

#include <string.h>

#include "base/numbers.h"

enum {
    LONG_DIGIT = 11,  /* bits: the counters of one pass fit the first-level cache */
    SHORT_DIGIT = 6,  /* for fewer records than a long digit has counters */
    FEW_RECORDS = 48, /* below this, clearing the counters costs more than inserting */
    SMALL_RECORD = 64,
};

static uint64_t key_at(const char *record)
{
    uint64_t key;
    memcpy(&key, record, sizeof key);
    return key;
}

ALWAYS_INLINE void insert_each(char *records, size_t count, size_t size)
{
    for (size_t i = 1; i < count; i++) {
        char held[SMALL_RECORD];
        memcpy(held, records + i * size, size);

        size_t place = i;
        for (; place > 0 && key_at(records + (place - 1) * size) > key_at(held); place--) {
            memcpy(records + place * size, records + (place - 1) * size, size);
        }
        memcpy(records + place * size, held, size);
    }
}

ALWAYS_INLINE void sort_by_digit(const char *from, char *to, size_t count, size_t size, int shift,
                                 size_t digits)
{
    size_t next[1 << LONG_DIGIT];
    memset(next, 0, digits * sizeof *next);
    for (size_t i = 0; i < count; i++) {
        next[(key_at(from + i * size) >> shift) & (digits - 1)]++;
    }

    size_t start = 0;
    for (size_t digit = 0; digit < digits; digit++) {
        const size_t length = next[digit];
        next[digit] = start;
        start += length;
    }

    for (size_t i = 0; i < count; i++) {
        const size_t place = next[(key_at(from + i * size) >> shift) & (digits - 1)]++;
        memcpy(to + place * size, from + i * size, size);
    }
}

ALWAYS_INLINE ekman_status sort(struct arena *scratch, char *records, size_t count, size_t size)
{
    if (count < FEW_RECORDS && size <= SMALL_RECORD) {
        insert_each(records, count, size);
        return EKMAN_OK;
    }

    uint64_t varying_bits = 0;
    bool ordered = true;
    for (size_t i = 1; i < count; i++) {
        varying_bits |= key_at(records + i * size) ^ key_at(records);
        ordered = ordered && key_at(records + (i - 1) * size) <= key_at(records + i * size);
    }
    if (ordered) {
        return EKMAN_OK;
    }

    char *spare = arena_allocate(scratch, count, size);
    TRY(ARENA_STATUS(spare));
    char *from = records;
    char *to = spare;
    const int bits = count >> LONG_DIGIT > 0 ? LONG_DIGIT : SHORT_DIGIT;
    const size_t digits = (size_t)1 << bits;
    for (int shift = 0; shift < 64; shift += bits) {
        if ((varying_bits >> shift) % digits != 0) {
            sort_by_digit(from, to, count, size, shift, digits);
            char *sorted = to;
            to = from;
            from = sorted;
        }
    }
    if (from != records) {
        memcpy(records, from, count * size);
    }
    arena_free(spare);
    return EKMAN_OK;
}

ekman_status sort_by_key(struct arena *scratch, void *records, size_t count, size_t size)
{
    /* With the usual size known to the compiler, moving a record is one instruction. */
    return size == sizeof(struct keyed) ? sort(scratch, records, count, sizeof(struct keyed))
                                        : sort(scratch, records, count, size);
}

uint64_t sort_key_of(double number)
{
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits & sign) != 0 ? ~bits : bits | sign;
}

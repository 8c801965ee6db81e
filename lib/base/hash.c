/* Hashes of integers, numbers and text. */
#include "base/hash.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

static const uint64_t BITS_OF_NAN = 0x7ff8000000000000;

uint64_t hash_integer(uint64_t hash, uint64_t integer)
{
    uint8_t bytes[sizeof integer];
    for (size_t k = 0; k < sizeof bytes; k++) {
        bytes[k] = (uint8_t)(integer >> (8 * k));
    }
    return XXH3_64bits_withSeed(bytes, sizeof bytes, hash);
}

uint64_t hash_numbers(uint64_t hash, const double *numbers, int64_t count)
{
    for (int64_t i = 0; i < count && numbers != NULL; i++) {
        const double unsigned_zero = numbers[i] + 0.0;
        uint64_t bits;
        memcpy(&bits, &unsigned_zero, sizeof bits);
        hash = hash_integer(hash, isnan(numbers[i]) ? BITS_OF_NAN : bits);
    }
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text != '\0'; text++) {
        hash = hash_integer(hash, (unsigned char)*text);
    }
    return hash;
}

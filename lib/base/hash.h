/* Hashes that weight files and restarts store, so their definition must never change.
 *
 * Each function adds its items to `hash` one at a time, by XXH3 (64 bits) with the hash so far as
 * the seed. An integer is 8 bytes and a number an IEEE double, both little-endian. Zero is added
 * without its sign, and any NaN as the bits 0x7ff8000000000000. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stdint.h>

uint64_t hash_integer(uint64_t hash, uint64_t integer);

/* Adds nothing if `numbers` is null. */
uint64_t hash_numbers(uint64_t hash, const double *numbers, int64_t count);

/* Adds each character as an integer. */
uint64_t hash_text(uint64_t hash, const char *text);

#endif

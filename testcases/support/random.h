/* Seeded random numbers. Ranks that make the same calls get the same numbers. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#include "sphere/vector.h"

void random_restart(void);

uint64_t random_bits(void);
int random_below(int end);
double random_between(double low, double high);
bool random_chance(double probability);

/* Evenly spread over the sphere. */
vector random_point(void);

/* The numbers from 0 to count - 1, shuffled; they last until the test ends. */
int *random_order(int count);

#endif

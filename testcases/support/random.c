/* Random numbers from the SplitMix64 generator. */
#include "support/random.h"

#include "support/harness.h"

static uint64_t state;

void random_restart(void)
{
    state = 1905;
}

uint64_t random_bits(void)
{
    state += 0x9e3779b97f4a7c15U;
    uint64_t bits = (state ^ state >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

int random_below(int end)
{
    return (int)(random_bits() % (uint64_t)end);
}

double random_between(double low, double high)
{
    return low + (high - low) * ldexp((double)(random_bits() >> 11), -53);
}

bool random_chance(double probability)
{
    return random_between(0, 1) < probability;
}

vector random_point(void)
{
    const double z = random_between(-1, 1);
    const double lon = random_between(-M_PI, M_PI);
    const double radius = sqrt(1 - z * z);
    return (vector){radius * cos(lon), radius * sin(lon), z};
}

int *random_order(int count)
{
    int *order = NEW(int, count);
    for (int i = 0; i < count; i++) {
        const int other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

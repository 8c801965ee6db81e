/* Runs the library on thousands of simulated ranks, each with the same load however many there
 * are. It checks the results, and that costs stay within bounds. simulate.sh starts it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "meter.h"
#include "parts.h"

static void run_part(const char *name, int side)
{
    static const char *const NAMES[WORK_COUNT][DECOMPOSITION_COUNT] = {
        {"conservative-blocks", "conservative-scattered"},
        {"bilinear-blocks", "bilinear-scattered"},
        {"fill-blocks", "fill-scattered"}};
    for (enum work work = WORK_CONSERVATIVE; work < WORK_COUNT; work++) {
        for (enum decomposition_kind decomposition = DECOMPOSITION_BLOCKS;
             decomposition < DECOMPOSITION_COUNT; decomposition++) {
            if (strcmp(name, NAMES[work][decomposition]) == 0) {
                remapping_run(side, work, decomposition);
                return;
            }
        }
    }
    meter_require(strcmp(name, "channel") == 0, "there is no such part");
    serving_run(side);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int side = (int)sqrt(meter_size());
    meter_require(argc == 2, "name one part");
    meter_require(side * side == meter_size() && side >= 8 && meter_size() <= METER_MOST_RANKS,
                  "the number of ranks must be a square from 64 to 4096");
    if (meter_rank() == 0) {
        printf("ranks  %-22s collectives  messages  traffic/kB  memory/kB\n", argv[1]);
    }
    run_part(argv[1], side);

    if (meter_rank() == 0 && meter_bounds_held()) {
        printf("passed\n");
    }
    MPI_Finalize();
    return 0;
}

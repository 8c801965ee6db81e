/* The atmosphere as a program of its own. */
#include <stdio.h>
#include <stdlib.h>

#include "atmosphere.h"

static void check(ekman_world *world, ekman_status status)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "atmosphere: %s\n", ekman_world_message(world));
        ekman_abort(world, EXIT_FAILURE);
    }
}

int main(void)
{
    ekman_world *world;
    MPI_Comm comm;
    MPI_Init(NULL, NULL);
    const ekman_status created =
        ekman_world_create(MPI_COMM_WORLD, "atmosphere", "iodef.xml", &world, &comm);
    check(world, created);

    struct atmosphere *air = atmosphere_start(world, MPI_Comm_c2f(comm));
    check(world, ekman_world_connect(world));
    atmosphere_begin(air);
    while (!atmosphere_is_done(air)) {
        atmosphere_step(air);
    }
    atmosphere_finish(air);

    check(world, ekman_world_finish(world));
    ekman_world_destroy(&world);
    MPI_Finalize();
    return EXIT_SUCCESS;
}

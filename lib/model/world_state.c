/* Keeping the message of a world's last failure. */
#include "model/world.h"

ekman_status world_copy_fault(ekman_world *world, const ekman_runtime *runtime, ekman_status status)
{
    if (status != EKMAN_OK) {
        world->fault = runtime->fault;
    }
    return status;
}

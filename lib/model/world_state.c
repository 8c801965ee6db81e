/* Whether a world may be used, and the message of its last failure. */
#include "model/world.h"

ekman_status world_copy_fault(ekman_world *world, const ekman_runtime *runtime, ekman_status status)
{
    if (status != EKMAN_OK) {
        world->fault = runtime->fault;
    }
    return status;
}

ekman_status world_check(ekman_world *world)
{
    if (world == NULL || !world->is_valid) {
        return EKMAN_ERROR_ARGUMENT;
    }
    return world->has_finished ? WORLD_FAIL(world, "the world has finished") : EKMAN_OK;
}

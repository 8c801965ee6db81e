/* The public calls on the world. */
#include "model/world.h"

#include <stdlib.h>
#include <string.h>

#include "comm/collective.h"
#include "couple/coupling_read.h"
#include "model/context.h"

/* Thousands of ranks that each open dozens of files would swamp a shared file system. */
static ekman_status read_for_all(void *subject, struct arena *arena, const char *path,
                                 const char **bytes, size_t *size)
{
    ekman_runtime *model = subject;
    if (model->rank == 0) {
        TRY(config_read_file(NULL, arena, path, bytes, size));
    }
    TRY(collective_broadcast(model, size, sizeof *size));
    if (model->rank > 0) {
        TRY(ALLOCATE_ZEROED(arena, *bytes, *size + 1));
    }
    return collective_broadcast(model, (void *)*bytes, *size);
}

static ekman_status load(ekman_world *world, const char *path, MPI_Comm *model_comm)
{
    ekman_runtime *model = world->model;
    TRY(REQUIRE(&model->fault, path));
    TRY(REQUIRE(&model->fault, model_comm));
    TRY(config_load(model->handles, path, read_for_all, model, &world->config));
    TRY(ALLOCATE_ZEROED(model->handles, world->couplings, 1));
    TRY(coupling_read_all(model->handles, world->config, world->couplings));
    *model_comm = world->cluster->model_comm;

    const word_list *remarks = config_warnings(world->config);
    for (size_t i = 0; model->rank == 0 && i < remarks->count; i++) {
        cluster_log(world->cluster, EKMAN_EVENT_WARNING, "%s", remarks->items[i]);
    }
    return EKMAN_OK;
}

/* An error in one model's XML fails the other models and the servers too, which would otherwise
 * wait for it. */
static ekman_status join(ekman_world *world, const char *path, bool adds_couplings,
                         MPI_Comm *model_comm)
{
    struct cluster *cluster = world->cluster;
    bool will_connect = false;
    if (cluster->model != NULL) {
        TRY(cluster_runtime(cluster, cluster->model_comm, &world->model));
        if (runtime_leave(world->model, load(world, path, model_comm), NULL) != EKMAN_OK) {
            return fault_copy(&cluster->runtime->fault, &world->model->fault);
        }
        will_connect = adds_couplings || world->couplings->count > 0;
    }
    return coupler_reserve_ranks(cluster, world->model, will_connect, &world->coupled);
}

static ekman_status check_handle(struct fault *fault, ekman_world **world, const ekman_world *kept)
{
    TRY(REQUIRE(fault, world));
    return kept != NULL ? EKMAN_OK : FAIL(fault, EKMAN_ERROR_MEMORY, "out of memory");
}

ekman_status world_create(MPI_Comm comm, const char *model, const char *path, bool adds_couplings,
                          ekman_world **world, MPI_Comm *model_comm)
{
    ekman_world made = {0};
    ekman_status status = cluster_create(comm, model, &made.cluster);
    ekman_runtime *runtime = made.cluster != NULL ? made.cluster->runtime : NULL;
    ekman_world *kept = world != NULL ? malloc(sizeof *kept) : NULL;
    if (status == EKMAN_OK && runtime != NULL) {
        runtime_enter(runtime);
        status = join(&made, path, adds_couplings, model_comm);
        status = status == EKMAN_OK ? check_handle(&runtime->fault, world, kept) : status;
        status = runtime_leave(runtime, status, NULL);
    }

    made.is_valid = status == EKMAN_OK;
    if (runtime != NULL) {
        world_copy_fault(&made, runtime, status);
    } else {
        fault_record(&made.fault, status, "%s", ekman_status_text(status));
    }
    if (kept != NULL) {
        *kept = made;
    } else {
        cluster_destroy(made.cluster);
    }
    if (world != NULL) {
        *world = kept;
    }
    return status;
}

ekman_status ekman_world_create(MPI_Comm comm, const char *model, const char *path,
                                ekman_world **world, MPI_Comm *model_comm)
{
    return world_create(comm, model, path, false, world, model_comm);
}

const char *ekman_world_message(const ekman_world *world)
{
    return world != NULL ? world->fault.message : "there is no world, or was no memory for one";
}

ekman_status ekman_world_set_memory(ekman_world *world, int64_t bytes)
{
    TRY(world_check(world));
    return world_copy_fault(world, world->cluster->runtime,
                            cluster_set_memory(world->cluster, bytes));
}

ekman_status ekman_world_set_time_limit(ekman_world *world, double seconds)
{
    TRY(world_check(world));
    return world_copy_fault(world, world->cluster->runtime,
                            cluster_set_time_limit(world->cluster, seconds));
}

ekman_status ekman_world_set_listener(ekman_world *world, ekman_listener *listener, void *context)
{
    TRY(world_check(world));
    world->cluster->listener = listener;
    world->cluster->listener_subject = context;
    return EKMAN_OK;
}

ekman_status world_add_coupling(ekman_world *world, const struct coupling *coupling)
{
    TRY(world_check(world));
    if (world->coupled == NULL || world->has_called_connect) {
        return WORLD_FAIL(world, "couplings can be added only by a model that said so when it "
                                 "created the world, and only before it connects");
    }

    /* A context's graph gets the sinks and sources of its couplings when it starts. */
    for (const ekman_context *context = world->contexts; context != NULL; context = context->next) {
        for (int side = SENDER; side < SIDES && context->phase != PHASE_DEFINING; side++) {
            const char *id = coupling->ends[side].context;
            if (id != NULL && strcmp(id, context->config->id) == 0) {
                return WORLD_FAIL(world, "context '%s' has started, so it cannot get a coupling",
                                  id);
            }
        }
    }
    runtime_enter(world->model);
    return world_copy_fault(world, world->model,
                            coupling_add(world->model->handles, world->couplings, coupling));
}

ekman_status ekman_world_connect(ekman_world *world)
{
    TRY(world_check(world));
    ekman_runtime *runtime = world->coupled;
    if (world->cluster->model == NULL) {
        return WORLD_FAIL(world, "a server has nothing to connect");
    }
    if (runtime == NULL) {
        return EKMAN_OK;
    }
    if (world->has_called_connect) {
        return WORLD_FAIL(world, "a world connects only once");
    }
    world->has_called_connect = true;

    /* If the list cannot be allocated, the coupler's first agreement shares that failure. */
    LIST(struct endpoints *) running = {0};
    runtime_enter(runtime);
    for (ekman_context *context = world->contexts; context != NULL; context = context->next) {
        if (context_is_running(context)) {
            (void)LIST_ADD(runtime->scratch, running, &context->endpoints);
        }
    }

    struct api_call call;
    context_suspend_traps(runtime, &call);
    const ekman_status status = coupler_connect(world->cluster, runtime, world->couplings,
                                                running.items, running.count, &world->coupler);
    context_restore_traps(runtime, &call);

    /* A model that has contexts may well ask one of those for the message. */
    for (ekman_context *context = world->contexts; context != NULL && status != EKMAN_OK;
         context = context->next) {
        struct fault *fault = runtime_local_fault(context->runtime);
        if (context->runtime != runtime && fault->status == EKMAN_OK) {
            (void)fault_copy(fault, &runtime->fault);
            fault->shared = true;
        }
    }
    return world_copy_fault(world, runtime, status);
}

ekman_status ekman_world_serve(ekman_world *world)
{
    TRY(world_check(world));
    if (world->cluster->model != NULL) {
        return WORLD_FAIL(world, "this rank belongs to model '%s', so it cannot serve",
                          world->cluster->model);
    }
    world->has_finished = true;
    return world_copy_fault(world, world->cluster->runtime, cluster_serve(world->cluster));
}

ekman_status ekman_world_interrupt(ekman_world *world)
{
    if (world == NULL || !world->is_valid) {
        return EKMAN_ERROR_ARGUMENT;
    }
    world->cluster->interrupted = 1;
    return EKMAN_OK;
}

ekman_status ekman_world_finish(ekman_world *world)
{
    if (world != NULL && world->has_finished) {
        return EKMAN_OK;
    }
    TRY(world_check(world));
    if (world->cluster->model == NULL) {
        return WORLD_FAIL(world, "a server ends by serving");
    }
    for (const ekman_context *context = world->contexts; context != NULL; context = context->next) {
        if (context_is_running(context)) {
            return WORLD_FAIL(world, "context '%s' was started and has not finished",
                              context->config->id);
        }
    }
    world->has_finished = true;
    ekman_status coupled = EKMAN_OK;
    if (world->coupler != NULL) {
        coupled =
            world_copy_fault(world, world->model, coupler_finish(world->coupler, world->model));
    }

    /* Others may still wait for this model, so ekman_world_destroy must report an early end. */
    if (coupled == EKMAN_ERROR_TIMEOUT || coupled == EKMAN_ERROR_MEMORY) {
        return coupled;
    }
    const ekman_status status = cluster_finish(world->cluster);
    return coupled != EKMAN_OK ? coupled : world_copy_fault(world, world->cluster->runtime, status);
}

void ekman_world_destroy(ekman_world **world)
{
    if (world == NULL || *world == NULL) {
        return;
    }
    while ((*world)->contexts != NULL) {
        ekman_context *context = (*world)->contexts;
        ekman_context_destroy(&context);
    }
    cluster_destroy((*world)->cluster);
    free(*world);
    *world = NULL;
}

void ekman_abort(ekman_world *world, int status)
{
    (void)world; /* the whole job ends, whatever part of it the world spans */
    MPI_Abort(MPI_COMM_WORLD, status % 256 != 0 ? status : EXIT_FAILURE);
}

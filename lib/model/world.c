/* The public calls on the world. */
#include "model/world.h"

#include <stdlib.h>

#include "comm/collective.h"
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

    const word_list *remarks = config_remarks(world->config);
    for (size_t i = 0; model->rank == 0 && i < remarks->count; i++) {
        cluster_log(world->cluster, EKMAN_EVENT_WARNING, "%s", remarks->items[i]);
    }
    return EKMAN_OK;
}

/* One model's faulty XML fails the other models and the servers too, who would else wait for it. */
static ekman_status join(ekman_world *world, const char *path, MPI_Comm *model_comm)
{
    struct cluster *cluster = world->cluster;
    if (cluster->model == NULL) {
        return coupler_create(cluster, NULL, &(coupling_list){0}, &world->coupler);
    }
    TRY(cluster_runtime(cluster, cluster->model_comm, &world->model));
    const ekman_status status = runtime_leave(world->model, load(world, path, model_comm), NULL);
    return status == EKMAN_OK
               ? coupler_create(cluster, world->model, world->couplings, &world->coupler)
               : fault_copy(&cluster->runtime->fault, &world->model->fault);
}

static ekman_status check_handle(struct fault *fault, ekman_world **world, const ekman_world *kept)
{
    TRY(REQUIRE(fault, world));
    return kept != NULL ? EKMAN_OK : FAIL(fault, EKMAN_ERROR_MEMORY, "out of memory");
}

ekman_status ekman_world_create(MPI_Comm comm, const char *model, const char *path,
                                ekman_world **world, MPI_Comm *model_comm)
{
    ekman_world made = {0};
    ekman_status status = cluster_create(comm, model, &made.cluster);
    ekman_runtime *runtime = made.cluster != NULL ? made.cluster->runtime : NULL;
    ekman_world *kept = world != NULL ? malloc(sizeof *kept) : NULL;
    if (status == EKMAN_OK && runtime != NULL) {
        runtime_enter(runtime);
        status = join(&made, path, model_comm);
        status = status == EKMAN_OK ? check_handle(&runtime->fault, world, kept) : status;
        status = runtime_leave(runtime, status, NULL);
    }

    made.is_sound = status == EKMAN_OK;
    if (runtime != NULL) {
        world_note(&made, runtime, status);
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

const char *ekman_world_message(const ekman_world *world)
{
    return world != NULL ? world->fault.message : "there is no world, or was no memory for one";
}

ekman_status ekman_world_set_memory(ekman_world *world, int64_t bytes)
{
    TRY(world_check(world));
    return world_note(world, world->cluster->runtime, cluster_set_memory(world->cluster, bytes));
}

ekman_status ekman_world_set_time_limit(ekman_world *world, double seconds)
{
    TRY(world_check(world));
    return world_note(world, world->cluster->runtime,
                      cluster_set_time_limit(world->cluster, seconds));
}

ekman_status ekman_world_set_listener(ekman_world *world, ekman_listener *listener, void *context)
{
    TRY(world_check(world));
    world->cluster->listener = listener;
    world->cluster->listener_subject = context;
    return EKMAN_OK;
}

typedef LIST(struct endpoints *) endpoints_list;

/* A failure to list them is left for the coupler's first agreement. */
static endpoints_list list_running(const ekman_world *world, ekman_runtime *runtime)
{
    endpoints_list running = {0};
    runtime_enter(runtime);
    for (ekman_context *context = world->contexts; context != NULL; context = context->next) {
        (void)(context_is_running(context)
                   ? LIST_ADD(runtime->scratch, running, &context->endpoints)
                   : EKMAN_OK);
    }
    return running;
}

ekman_status ekman_world_connect(ekman_world *world)
{
    TRY(world_check(world));
    if (world->cluster->model == NULL) {
        return WORLD_FAIL(world, "a server has nothing to connect");
    }
    if (world->coupler == NULL) {
        return EKMAN_OK;
    }
    ekman_runtime *runtime = world->coupler->runtime;
    const endpoints_list running = list_running(world, runtime);
    struct api_call api_call;
    context_lift_traps(runtime, &api_call);
    const ekman_status status = coupler_connect(world->coupler, running.items, running.count);
    context_restore_traps(runtime, &api_call);
    return world_note(world, runtime, status);
}

ekman_status ekman_world_serve(ekman_world *world)
{
    TRY(world_check(world));
    if (world->cluster->model != NULL) {
        return WORLD_FAIL(world, "this rank belongs to model '%s', so it cannot serve",
                          world->cluster->model);
    }
    world->has_finished = true;
    return world_note(world, world->cluster->runtime, cluster_serve(world->cluster));
}

ekman_status ekman_world_interrupt(ekman_world *world)
{
    if (world == NULL || !world->is_sound) {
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
    const ekman_status parted =
        world->coupler != NULL ? world_note(world, world->model, coupler_finish(world->coupler))
                               : EKMAN_OK;

    /* After these, others may still wait for this model, and must hear that it ends early. */
    if (parted == EKMAN_ERROR_TIMEOUT || parted == EKMAN_ERROR_MEMORY) {
        TRY(parted);
    }
    const ekman_status status = cluster_finish(world->cluster);
    return parted != EKMAN_OK ? parted : world_note(world, world->cluster->runtime, status);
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

/* The one parallel loop of the methods. */
#include "weights/cell_loop.h"

enum {
    /* Long chunks keep a thread's searches near each other; several even out the load. */
    CHUNKS_PER_THREAD = 16,
    CACHE_LINE = 128,
};

ekman_status cell_loop_run(ekman_weights *weights, int32_t count, int64_t work,
                           cell_loop_step *step, const void *shared, size_t own_size)
{
    ekman_runtime *runtime = weights->runtime;
    const int threads = runtime_threads_for(runtime, work);

    struct arena *scratch;
    TRY(arena_create(runtime->scratch, &scratch));

#pragma omp parallel num_threads(threads)
    {
        struct cell_loop_thread thread = {
            .shared = shared,
            .own = arena_allocate_zeroed(scratch, 1, own_size + CACHE_LINE),
            .scratch = scratch,
            .writer = {.weights = weights}};
        ekman_status status = ARENA_STATUS(thread.own);
#pragma omp for schedule(dynamic, 1 + count / (CHUNKS_PER_THREAD * threads))
        for (int32_t cell = 0; cell < count; cell++) {
            status = status == EKMAN_OK ? step(&thread, cell) : status;
        }
        links_flush(&thread.writer, false);
    }
    arena_destroy(scratch);
    return runtime->fault.status;
}

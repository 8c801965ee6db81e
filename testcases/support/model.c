/* The model of the tests of output. */
#include "support/model.h"

#include <stdio.h>

#include "base/text.h"

static void listen(void *subject, ekman_event event, const char *text, double fraction)
{
    (void)fraction;
    struct model *model = subject;
    if (event == EKMAN_EVENT_WARNING) {
        MUST(text_append(test_arena, &model->messages, "%s\n", text));
    }
}

static void must_in_world(const struct model *model, ekman_status status)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "%s\n", ekman_world_message(model->world));
    }
    MUST(status);
}

void model_must(const struct model *model, ekman_status status, const char *call, const char *file,
                int line)
{
    if (status != EKMAN_OK) {
        (void)fprintf(stderr, "%s\n", ekman_context_message(model->context));
    }
    harness_must(status, call, file, line);
}

struct model *model_create_world(const char *xml, int ranks)
{
    struct model *model = NEW(struct model, 1);
    MPI_Comm comm;
    MUST(text_append(test_arena, &model->messages, "%s", ""));
    files_write_text("iodef.xml", xml);
    MPI_Comm_split(MPI_COMM_WORLD, test_runtime->rank < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
    if (comm != MPI_COMM_NULL) {
        must_in_world(model,
                      ekman_world_create(comm, "ocean", "iodef.xml", &model->world, &model->comm));
        must_in_world(model, ekman_world_set_listener(model->world, listen, model));
        MPI_Comm_free(&comm);
    }
    return model;
}

void model_create_context(struct model *model, const char *id, MPI_Comm comm,
                          struct decomposition_spec decomposition)
{
    double lon[MODEL_WIDTH];
    double lat[MODEL_HEIGHT];
    for (int i = 0; i < MODEL_WIDTH; i++) {
        lon[i] = (i + 0.5) * 360 / MODEL_WIDTH;
    }
    for (int j = 0; j < MODEL_HEIGHT; j++) {
        lat[j] = (j + 0.5) * 180 / MODEL_HEIGHT - 90;
    }

    /* Ranks that were left out of an earlier model have drawn fewer numbers. */
    ekman_grid *grid;
    random_restart();
    must_in_world(model, ekman_context_create(model->world, id, comm, &model->context));
    model->cells =
        decompose_cells(ekman_context_runtime(model->context), MODEL_CELLS, decomposition);
    MODEL_MUST(model, ekman_grid_create_rectilinear(model->cells.distribution, MODEL_WIDTH,
                                                    MODEL_HEIGHT, lon, lat, NULL, NULL, &grid));
    MODEL_MUST(model, ekman_context_set_domain(model->context, "map", grid));
    ekman_grid_destroy(&grid);
}

struct model *model_open(const char *xml, int ranks, struct decomposition_spec decomposition)
{
    struct model *model = model_create_world(xml, ranks);
    if (model->world != NULL) {
        model_create_context(model, "sea", model->comm, decomposition);
    }
    return model;
}

void model_close(struct model *model)
{
    if (model->context != NULL) {
        MODEL_MUST(model, ekman_context_finish(model->context));
    }
    if (model->world != NULL) {
        must_in_world(model, ekman_world_finish(model->world));
    }
    ekman_world_destroy(&model->world);
    MPI_Barrier(MPI_COMM_WORLD);
}

double model_value(int64_t step, int level, int64_t cell)
{
    return (double)((step * 7919 + (int64_t)level * 611 + cell * cell * 31) % 1009 + step) / 7;
}

double *model_values(const struct model *model, int64_t step, int levels)
{
    const int count = model->cells.count;
    double *values = NEW(double, (size_t)(count * levels));
    for (int k = 0; k < count * levels; k++) {
        values[k] = model_value(step, k / count, model->cells.indices[k % count]);
    }
    return values;
}

ekman_status model_send(const struct model *model, const char *field, int levels)
{
    const int64_t shape[] = {model->cells.count, levels};
    return ekman_send(model->context, field, EKMAN_DOUBLE, levels > 1 ? 2 : 1, shape,
                      model_values(model, ekman_context_current_step(model->context), levels));
}

void model_run(const struct model *model, int64_t first, int64_t last)
{
    for (int64_t step = first; step <= last && model->context != NULL; step++) {
        MODEL_MUST(model, ekman_context_step(model->context, step));
        MODEL_MUST(model, model_send(model, "flat", 1));
        MODEL_MUST(model, model_send(model, "deep", MODEL_LEVELS));
    }
}

/* Writes through a root writer and reads in even blocks, a few levels at a time. */
#include "io/write/restart_file.h"

#include <math.h>

#include "base/text.h"
#include "io/read/reader.h"
#include "plan/exchange.h"

enum {
    BATCH_VALUES = 1 << 22 /* that a rank holds besides the array itself */
};

ekman_status restart_file_create(ekman_runtime *runtime, struct arena *arena, const char *path,
                                 struct restart_file *file)
{
    *file = (struct restart_file){0};
    return nc_file_create_at(runtime, arena, path, &file->output);
}

static ekman_status find_writer(struct restart_file *file, const ekman_distribution *cells,
                                struct root_writer **writer)
{
    for (size_t i = 0; i < file->writers.count; i++) {
        if (file->writers.items[i].cells == cells) {
            *writer = file->writers.items[i].writer;
            return EKMAN_OK;
        }
    }
    TRY(root_writer_create(file->output, cells, 0, writer));
    return LIST_ADD(file->output->memory, file->writers, (struct restart_writer){cells, *writer});
}

static struct hyperslab batch_from(int level, int levels, int64_t global_size)
{
    const int64_t count = CLAMP(BATCH_VALUES / global_size, 1, levels - level);
    return (struct hyperslab){.rank = 1, .start = {(size_t)level}, .count = {(size_t)count}};
}

ekman_status restart_file_write(struct restart_file *file, const char *name,
                                const ekman_distribution *cells, int levels, const double *values)
{
    const struct nc_file *output = file->output;
    struct root_writer *writer;
    char *level_name = NULL;
    char *cell_name = NULL;
    TRY(find_writer(file, cells, &writer));
    TRY(text_append(output->memory, &level_name, "%s_levels", name));
    TRY(text_append(output->memory, &cell_name, "%s_cells", name));
    struct root_writer_variable variable = {
        .name = name,
        .group = output->root,
        .type = NC_FILE_DOUBLE,
        .rank = 2,
        .dimensions = {nc_file_dimension(output, output->root, level_name, levels),
                       nc_file_dimension(output, output->root, cell_name, cells->global_size)},
        .leading = {.rank = 1, .count = {(size_t)levels}}};
    root_writer_define(writer, &variable);
    nc_file_numbers(output, variable.item, "_FillValue", NC_FILE_DOUBLE, 1, &(double){(double)NAN});

    for (int level = 0; level < levels;) {
        const struct hyperslab batch = batch_from(level, levels, cells->global_size);
        TRY(root_writer_write(writer, &variable, &batch, EKMAN_DOUBLE,
                              values + (int64_t)level * cells->count));
        level += (int)batch.count[0];
    }
    root_writer_finish(&variable);
    return EKMAN_OK;
}

ekman_status restart_file_read(const struct dataset *dataset, const char *name,
                               const ekman_distribution *cells, int levels, double *values)
{
    ekman_runtime *runtime = cells->runtime;
    const struct variable *variable = dataset_variable(dataset, NULL, name);
    if (variable == NULL || variable->rank != 2 || variable->dimensions[0]->length != levels ||
        variable->dimensions[1]->length != cells->global_size) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "%s: %s is absent or has the wrong shape",
                    dataset->path, name);
    }

    struct arena *scratch;
    struct reader reader;
    ekman_distribution *blocks;
    ekman_plan *plan;
    double *block;
    const struct horizontal horizontal = {1, {variable->dimensions[1]}};
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(reader_open(variable, &horizontal, DECODE_DATA, scratch, &reader));
    TRY(distribution_create_even(runtime, scratch, cells->global_size, &blocks));
    TRY(plan_create_copy(blocks, &cells->order, cells->count, scratch, &plan));
    TRY(ALLOCATE(scratch, block,
                 batch_from(0, levels, cells->global_size).count[0] * (size_t)blocks->count));

    for (int level = 0; level < levels;) {
        const struct hyperslab batch = batch_from(level, levels, cells->global_size);
        const int count = (int)batch.count[0];
        const struct strided_array read =
            strided_array_of(block, EKMAN_DOUBLE, count, EKMAN_LEVELS_SLOWEST, blocks->count);
        TRY(reader_read(&reader, &batch, distribution_block(blocks), &read));
        TRY(exchange_once(plan, EKMAN_DOUBLE, count, EKMAN_LEVELS_SLOWEST, block,
                          values + (int64_t)level * cells->count));
        level += count;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

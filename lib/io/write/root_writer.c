/* Gathers distributed fields on the first rank, and writes them there. */
#include "io/write/root_writer.h"

#include <netcdf.h>

#include "base/text.h"
#include "plan/exchange.h"

enum {
    LARGEST_CHUNK = 1 << 18, /* cells: 1 MB of floats */
    SMALL_CHUNK = 1 << 10,   /* below this, a chunk takes in several slices */
    MIN_WINDOW = 1 << 18,
};

ekman_status root_writer_create(const struct nc_file *output,
                                const ekman_distribution *distribution, int64_t row_length,
                                struct root_writer **writer)
{
    ekman_runtime *runtime = output->runtime;
    const int64_t size = distribution->global_size;
    const int64_t unit = MAX(row_length, 1);
    const int64_t chunk_count = MAX(numbers_divide_up(size, LARGEST_CHUNK), 1);
    struct root_writer *made;
    TRY(ALLOCATE(output->memory, made, 1));
    *made = (struct root_writer){.output = output,
                                 .count = distribution->count,
                                 .size = size,
                                 .row_length = row_length,
                                 .chunk_cells =
                                     unit * MAX(numbers_divide_up(size / unit, chunk_count), 1)};
    TRY(arena_create(output->memory, &made->memory));
    *writer = made;

    const run_list *owned = &distribution->by_index.owners;
    if (runtime->size == 1 && owned->count == 1 && owned->items[0].count == size &&
        distribution->count == size) {
        return LIST_ADD(made->memory, made->windows,
                        (struct root_writer_window){owned->items[0], NULL});
    }

    ekman_distribution *unmasked;
    TRY(distribution_without_mask(distribution, made->memory, &unmasked));
    const int64_t wanted = CLAMP(size / runtime->size, MIN_WINDOW, INT32_MAX / 2);
    const int64_t window = made->chunk_cells * MAX(wanted / made->chunk_cells, 1);
    for (int64_t first = 0; first < size; first += window) {
        struct root_writer_window added = {.cells = {first, (int32_t)MIN(window, size - first), 0}};
        const run_list on_root = {.items = &added.cells, .count = runtime->rank == 0 ? 1 : 0};
        TRY(plan_create_copy(unmasked, &on_root, runtime->rank == 0 ? added.cells.count : 0,
                             made->memory, &added.plan));
        TRY(LIST_ADD(made->memory, made->windows, added));
    }
    arena_destroy(unmasked->memory);
    return EKMAN_OK;
}

/* The hyperslab of a variable that a part of the leading dimensions and some cells make. */
static struct hyperslab slab_of(const struct root_writer *writer,
                                const struct root_writer_variable *variable,
                                const struct hyperslab *leading, struct run cells)
{
    struct hyperslab slab = leading != NULL ? *leading : (struct hyperslab){0};
    const int64_t unit = MAX(writer->row_length, 1);
    slab.start[slab.rank] = (size_t)(cells.first / unit);
    slab.count[slab.rank++] = (size_t)(cells.count / unit);
    const int64_t whole_dimensions[] = {writer->row_length, variable->trailing};
    for (size_t k = 0; k < COUNT_OF(whole_dimensions); k++) {
        if (whole_dimensions[k] > 0) {
            slab.start[slab.rank] = 0;
            slab.count[slab.rank++] = (size_t)whole_dimensions[k];
        }
    }
    return slab;
}

void root_writer_define(const struct root_writer *writer, struct root_writer_variable *variable)
{
    const struct nc_file *output = writer->output;
    const struct nc_file_item item = variable->item =
        nc_file_variable(output, variable->group, variable->name, variable->type, variable->rank,
                         variable->dimensions);
    if (!nc_file_is_live(output) || (variable->leading.rank == 0 && variable->deflate == 0)) {
        return;
    }

    struct hyperslab slices = {.rank = variable->leading.rank};
    size_t max_slices = (size_t)(SMALL_CHUNK / writer->chunk_cells);
    variable->direct = variable->deflate > 0 && max_slices <= 1 &&
                       (variable->type == NC_FLOAT || variable->type == NC_DOUBLE);
    for (int k = slices.rank - 1; k >= 0; k--) {
        slices.count[k] = MAX(MIN(variable->leading.count[k], max_slices), 1);
        max_slices /= slices.count[k];
    }
    const struct hyperslab chunk =
        slab_of(writer, variable, &slices, (struct run){0, (int32_t)writer->chunk_cells, 0});
    nc_file_chunking(output, item, variable->name, chunk.count, variable->deflate);

    /* Chunks are written whole and once, so all but the small ones can bypass HDF5's cache. */
    nc_file_check(output,
                  nc_set_var_chunk_cache(item.group, item.id, (size_t)64 * SMALL_CHUNK, 101, 1),
                  variable->name);
}

static ekman_status open_chunks(const struct root_writer *writer,
                                struct root_writer_variable *variable)
{
    const struct nc_file *output = writer->output;
    const struct nc_file_item item = variable->item;

    /* NetCDF makes the HDF5 dataset when it leaves define mode. */
    const int result = nc_enddef(output->root);
    TRY(nc_file_check(output, result == NC_ENOTINDEFINE ? NC_NOERR : result, variable->name));

    size_t length = 0;
    char *path;
    TRY(nc_file_check(output, nc_inq_grpname_full(item.group, &length, NULL), variable->name));
    TRY(ALLOCATE(writer->memory, path, length + 1));
    TRY(nc_file_check(output, nc_inq_grpname_full(item.group, NULL, path), variable->name));
    TRY(text_append(writer->memory, &path, "/%s", variable->name));
    TRY(chunks_open(output->runtime, writer->memory, output->atomic_file->temporary, path,
                    &variable->chunks));
    variable->direct = variable->chunks != NULL;
    return EKMAN_OK;
}

static ekman_status put(const struct root_writer *writer, struct root_writer_variable *variable,
                        const struct hyperslab *slab, ekman_type type, const void *values)
{
    const struct nc_file *output = writer->output;
    const struct nc_file_item item = variable->item;
    if (variable->direct && variable->chunks == NULL) {
        TRY(open_chunks(writer, variable));
    }

    int result;
    if (variable->direct && variable->chunks->value_size == strided_value_size(type)) {
        result =
            chunks_write(variable->chunks, slab, values, variable->deflate) ? NC_NOERR : NC_EHDFERR;
    } else if (type == EKMAN_FLOAT) {
        result = nc_put_vara_float(item.group, item.id, slab->start, slab->count, values);
    } else {
        result = nc_put_vara_double(item.group, item.id, slab->start, slab->count, values);
    }
    return nc_file_check(output, result, variable->name);
}

ekman_status root_writer_write(struct root_writer *writer, struct root_writer_variable *variable,
                               const struct hyperslab *leading, ekman_type type, const void *values)
{
    const int levels = variable->trailing > 0 ? variable->trailing
                       : leading != NULL      ? (int)hyperslab_size(leading)
                                              : 1;
    const ekman_layout layout =
        variable->trailing > 0 ? EKMAN_LEVELS_FASTEST : EKMAN_LEVELS_SLOWEST;
    for (size_t i = 0; i < writer->windows.count; i++) {
        const struct root_writer_window *window = &writer->windows.items[i];
        if (window->plan != NULL) {
            /* If each window kept its exchange, rank 0 would buffer the whole field. */
            TRY(LIST_RESERVE(writer->memory, writer->buffer,
                             (size_t)window->plan->target_count * (size_t)levels *
                                 strided_value_size(type)));
            TRY(exchange_once(window->plan, type, levels, layout, values, writer->buffer.items));
        }
        if (nc_file_is_live(writer->output)) {
            const struct hyperslab slab = slab_of(writer, variable, leading, window->cells);
            TRY(put(writer, variable, &slab, type,
                    window->plan != NULL ? writer->buffer.items : values));
        }
    }
    return writer->output->runtime->fault.status;
}

void root_writer_finish(struct root_writer_variable *variable)
{
    if (variable->chunks != NULL) {
        arena_destroy(variable->chunks->memory);
        variable->chunks = NULL;
    }
}

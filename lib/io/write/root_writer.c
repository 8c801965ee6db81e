/* Gathering and writing. */
#include "io/write/root_writer.h"

#include <netcdf.h>

#include "base/text.h"
#include "plan/exchange.h"

enum {
    LARGEST_CHUNK = 1 << 18, /* cells: 1 MB of floats */
    SMALL_CHUNK = 1 << 10,   /* below this, a chunk takes in several slices */
    LEAST_WINDOW = 1 << 18,
};

static ekman_status add_window(struct sink *sink, const ekman_distribution *distribution,
                               struct run cells)
{
    const ekman_runtime *runtime = distribution->runtime;
    const run_list wanted = {.items = &cells, .count = runtime->rank == 0 ? 1 : 0};
    ekman_plan *plan;
    TRY(plan_create_copy(distribution, &wanted, runtime->rank == 0 ? cells.count : 0, sink->memory,
                         &plan));
    return LIST_ADD(sink->memory, sink->windows, (struct sink_window){cells, plan});
}

ekman_status sink_create(const struct output *output, const ekman_distribution *distribution,
                         int64_t row_length, struct sink **sink)
{
    ekman_runtime *runtime = output->runtime;
    const int64_t size = distribution->global_size;
    const int64_t unit = MAX(row_length, 1);
    const int64_t chunk_count = MAX(numbers_divide_up(size, LARGEST_CHUNK), 1);
    struct sink *made;
    TRY(ALLOCATE(output->memory, made, 1));
    *made =
        (struct sink){.output = output,
                      .count = distribution->count,
                      .size = size,
                      .row_length = row_length,
                      .chunk_cells = unit * MAX(numbers_divide_up(size / unit, chunk_count), 1)};
    TRY(arena_create(output->memory, &made->memory));
    *sink = made;

    const run_list *owned = &distribution->holders.owners;
    if (runtime->size == 1 && owned->count == 1 && owned->items[0].count == size &&
        distribution->count == size) {
        return LIST_ADD(made->memory, made->windows, (struct sink_window){owned->items[0], NULL});
    }

    ekman_distribution *unmasked;
    TRY(distribution_without_mask(distribution, made->memory, &unmasked));
    const int64_t wanted = CLAMP(size / runtime->size, LEAST_WINDOW, INT32_MAX / 2);
    const int64_t window = made->chunk_cells * MAX(wanted / made->chunk_cells, 1);
    for (int64_t first = 0; first < size; first += window) {
        TRY(add_window(made, unmasked, (struct run){first, (int32_t)MIN(window, size - first), 0}));
    }
    arena_destroy(unmasked->memory);
    return EKMAN_OK;
}

/* The hyperslab of a variable that a part of the leading dimensions and some cells make. */
static struct hyperslab slab_of(const struct sink *sink, const struct sink_variable *variable,
                                const struct hyperslab *leading, struct run cells)
{
    struct hyperslab slab = leading != NULL ? *leading : (struct hyperslab){0};
    const int64_t unit = MAX(sink->row_length, 1);
    slab.start[slab.rank] = (size_t)(cells.first / unit);
    slab.count[slab.rank++] = (size_t)(cells.count / unit);
    const int64_t whole_dimensions[] = {sink->row_length, variable->trailing};
    for (size_t k = 0; k < COUNT_OF(whole_dimensions); k++) {
        if (whole_dimensions[k] > 0) {
            slab.start[slab.rank] = 0;
            slab.count[slab.rank++] = (size_t)whole_dimensions[k];
        }
    }
    return slab;
}

void sink_define(const struct sink *sink, struct sink_variable *variable)
{
    const struct output *output = sink->output;
    const struct output_item item = variable->item =
        output_variable(output, variable->group, variable->name, variable->type, variable->rank,
                        variable->dimensions);
    if (!output_is_live(output) || (variable->leading.rank == 0 && variable->deflate == 0)) {
        return;
    }

    struct hyperslab slices = {.rank = variable->leading.rank};
    size_t most_slices = (size_t)(SMALL_CHUNK / sink->chunk_cells);
    variable->direct = variable->deflate > 0 && most_slices <= 1 &&
                       (variable->type == NC_FLOAT || variable->type == NC_DOUBLE);
    for (int k = slices.rank - 1; k >= 0; k--) {
        slices.count[k] = MAX(MIN(variable->leading.count[k], most_slices), 1);
        most_slices /= slices.count[k];
    }
    const struct hyperslab chunk =
        slab_of(sink, variable, &slices, (struct run){0, (int32_t)sink->chunk_cells, 0});
    output_check(output, nc_def_var_chunking(item.group, item.id, NC_CHUNKED, chunk.count),
                 variable->name);
    if (variable->deflate > 0) {
        output_check(output, nc_def_var_deflate(item.group, item.id, 1, 1, variable->deflate),
                     variable->name);
    }

    /* Chunks are written whole and once, so all but the small ones can bypass HDF5's cache. */
    output_check(output,
                 nc_set_var_chunk_cache(item.group, item.id, (size_t)64 * SMALL_CHUNK, 101, 1),
                 variable->name);
}

static ekman_status open_chunks(const struct sink *sink, struct sink_variable *variable)
{
    const struct output *output = sink->output;
    const struct output_item item = variable->item;

    /* NetCDF makes the HDF5 dataset when it leaves define mode. */
    const int result = nc_enddef(output->root);
    TRY(output_check(output, result == NC_ENOTINDEFINE ? NC_NOERR : result, variable->name));

    size_t length = 0;
    char *path;
    TRY(output_check(output, nc_inq_grpname_full(item.group, &length, NULL), variable->name));
    TRY(ALLOCATE(sink->memory, path, length + 1));
    TRY(output_check(output, nc_inq_grpname_full(item.group, NULL, path), variable->name));
    TRY(text_append(sink->memory, &path, "/%s", variable->name));
    TRY(chunks_open(output->runtime, sink->memory, output->staging->temporary, path,
                    &variable->chunks));
    variable->direct = variable->chunks != NULL;
    return EKMAN_OK;
}

static ekman_status put(const struct sink *sink, struct sink_variable *variable,
                        const struct hyperslab *slab, ekman_type type, const void *values)
{
    const struct output *output = sink->output;
    const struct output_item item = variable->item;
    if (variable->direct && variable->chunks == NULL) {
        TRY(open_chunks(sink, variable));
    }

    int result;
    if (variable->direct && variable->chunks->value_size == field_value_size(type)) {
        result =
            chunks_write(variable->chunks, slab, values, variable->deflate) ? NC_NOERR : NC_EHDFERR;
    } else if (type == EKMAN_FLOAT) {
        result = nc_put_vara_float(item.group, item.id, slab->start, slab->count, values);
    } else {
        result = nc_put_vara_double(item.group, item.id, slab->start, slab->count, values);
    }
    return output_check(output, result, variable->name);
}

ekman_status sink_write(struct sink *sink, struct sink_variable *variable,
                        const struct hyperslab *leading, ekman_type type, const void *values)
{
    const int levels = variable->trailing > 0 ? variable->trailing
                       : leading != NULL      ? (int)hyperslab_size(leading)
                                              : 1;
    const ekman_layout layout =
        variable->trailing > 0 ? EKMAN_LEVELS_FASTEST : EKMAN_LEVELS_SLOWEST;
    for (size_t i = 0; i < sink->windows.count; i++) {
        const struct sink_window *window = &sink->windows.items[i];
        if (window->plan != NULL) {
            TRY(LIST_RESERVE(sink->memory, sink->buffer,
                             (size_t)window->plan->target_count * (size_t)levels *
                                 field_value_size(type)));
            TRY(exchange_once(window->plan, type, levels, layout, values, sink->buffer.items));
        }
        if (output_is_live(sink->output)) {
            const struct hyperslab slab = slab_of(sink, variable, leading, window->cells);
            TRY(put(sink, variable, &slab, type,
                    window->plan != NULL ? sink->buffer.items : values));
        }
    }
    return sink->output->runtime->fault.status;
}

void sink_finish(struct sink_variable *variable)
{
    if (variable->chunks != NULL) {
        arena_destroy(variable->chunks->memory);
        variable->chunks = NULL;
    }
}

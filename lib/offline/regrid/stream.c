/* Each batch of slices is read, remapped and written. The buffers' sizes depend on the grids, and
 * never on the length of the file. */
#include "offline/regrid/stream.h"

#include <inttypes.h>
#include <stdio.h>

#include "comm/collective.h"
#include "io/cf/companion_reader.h"
#include "offline/regrid/conservation.h"
#include "remap/stale.h"
#include "remap/treated_run.h"
#include "remap/vector.h"

enum {
    MIN_BATCH = 4, /* levels that share each pass over the matrix */
    MAX_BATCH = 4096,
    MARKED_AT_ONCE = 4096,         /* values */
    SMALL_BATCH_BYTES = 4 << 20,   /* small slices come in batches of about this much */
    LARGE_BATCH_BYTES = 256 << 20, /* a batch of large slices stays within this */
};

struct stream {
    const struct regrid_output *result;
    struct arena *memory;
    struct remap_buffer sources[2]; /* by component */
    struct remap_buffer results[2];
    struct remap_buffer parts[2];
    struct remap_buffer coverage;
    int64_t min_batch; /* enough for the lanes and the threads of every rank */
    bool measures;     /* the summary reports on the next batch */
    bool seeks_fill;   /* a listener would hear of an undeclared fill value */
    double slices;
    double slices_done;

    /* These describe the scalar, or the two components, being regridded. */
    int count;
    const struct input_variable *items[2];
    struct output_variable *variables[2];
    const struct field_plan *plans[2];
    struct reader readers[2];
    struct companion_reader *companions[2];
    bool has_warned[2]; /* of a fill value */
    ekman_type type;
};

/* A batch includes the levels that are stored together, where memory allows. It does not depend on
 * a rank's own number of cells, so that all ranks choose the same. */
static void choose_batch(const struct stream *stream, size_t *extents)
{
    const struct reader *reader = &stream->readers[0];
    const int64_t cells = stream->items[0]->source->grid->distribution->global_size +
                          stream->result->target->distribution->global_size;
    const size_t arrays = stream->count == 2                                    ? 5
                          : treated_needs_doubles(&stream->plans[0]->treatment) ? 3
                                                                                : 1;
    const size_t slice_bytes = (size_t)(cells / stream->result->job->runtime->size + 1) *
                               strided_value_size(stream->type) * arrays;
    const size_t max = CLAMP(LARGE_BATCH_BYTES / slice_bytes, 1, MAX_BATCH);

    size_t remaining = max;
    for (int k = reader->levels.rank - 1; k >= 0; k--) {
        extents[k] = MIN(reader->level_extents[k], remaining);
        remaining /= extents[k];
    }
    hyperslab_grow_tile(&reader->levels,
                        MIN(MAX(SMALL_BATCH_BYTES / slice_bytes, (size_t)stream->min_batch), max),
                        extents);
}

/* How a result is stored. A mean can leave the valid range by its last bit, and would then be read
 * as missing, so it is clamped. One that happens to equal the fill value is changed in its last
 * bit. */
struct marking {
    double fill;
    double beside_fill;
    double min;
    double max;
};

ALWAYS_INLINE void mark_each(void *values, ekman_type type, size_t count, struct marking marking)
{
    for (size_t i = 0; i < count; i++) {
        const double value = strided_load(values, type, i);
        const double raised = MAX(value, marking.min);
        const double stored =
            batch_choose(value == marking.fill, marking.beside_fill, MIN(raised, marking.max));
        strided_store(values, type, i, batch_choose(isnan(value), marking.fill, stored));
    }
}

ALSO_FOR_AVX2 static void mark_part(void *values, ekman_type type, size_t count,
                                    struct marking marking)
{
    if (type == EKMAN_FLOAT) {
        mark_each(values, EKMAN_FLOAT, count, marking);
    } else {
        mark_each(values, EKMAN_DOUBLE, count, marking);
    }
}

static void mark_missing(const struct strided_array *result, size_t count,
                         const struct output_variable *stored_as, int threads)
{
    const ekman_type type = result->type;
    const double beside_fill = type == EKMAN_FLOAT
                                   ? (double)nextafterf((float)stored_as->fill, INFINITY)
                                   : nextafter(stored_as->fill, (double)INFINITY);
    const struct marking marking = {stored_as->fill, beside_fill, stored_as->min, stored_as->max};

#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < count; first += MARKED_AT_ONCE) {
        mark_part((char *)result->values + first * strided_value_size(type), type,
                  MIN(MARKED_AT_ONCE, count - first), marking);
    }
}

static ekman_status write_batch(const struct stream *stream, int component,
                                const struct hyperslab *batch, const struct strided_array *result,
                                const struct strided_array *coverage)
{
    struct output_variable *stored_as = stream->variables[component];
    const size_t count = (size_t)stream->result->writer->count * (size_t)result->levels;
    for (size_t i = 0; i < count && stored_as->is_integer; i++) {
        if (fabs(strided_load(result->values, result->type, i)) >= 0x1p53) {
            return FAIL(arena_fault(stream->memory), EKMAN_ERROR_LIMIT,
                        "%s: %s has integers of 2^53 or more, which would lose their last digits",
                        stream->result->inventory->dataset->path,
                        stream->items[component]->variable->path);
        }
    }

    mark_missing(result, count, stored_as,
                 runtime_threads_for(stream->result->job->runtime, 2 * (int64_t)count));
    TRY(root_writer_write(stream->result->writer, &stored_as->values, batch, result->type,
                          result->values));
    return stored_as->coverage.name != NULL
               ? root_writer_write(stream->result->writer, &stored_as->coverage, batch,
                                   result->type, coverage->values)
               : EKMAN_OK;
}

static ekman_status remap_batch(const struct stream *stream, const struct treated_arrays arrays[2])
{
    const struct remapper *u = stream->plans[0]->remapper;
    if (stream->count == 1) {
        return treated_run(u, &stream->plans[0]->treatment, &arrays[0]);
    }

    /* Components with the same weights are remapped together, which takes one remapper for both. */
    const struct remapper *own = stream->plans[1]->remapper;
    const struct remapper *v = own->entry == u->entry ? u : own;
    struct remap_format format = remap_format_of(stream->type, arrays[0].source.levels);
    format.may_change_source = true;
    const struct remap_vector remapping = {
        {{u, u}, {v, v}}, stream->items[0]->directions, EKMAN_EAST_NORTH};
    for (int k = 0; k < 2 && arrays[k].parts != NULL; k++) {
        treated_multiply_by_part(stream->plans[k]->remapper, &arrays[k]);
    }
    TRY(remap_vector_prepare(&remapping, format));
    TRY(remap_vector_run(
        &remapping, format, (const void *[]){arrays[0].source.values, arrays[1].source.values},
        (void *[]){arrays[0].target.values, arrays[1].target.values}, arrays[0].coverage));
    for (int k = 0; k < 2 && arrays[k].parts != NULL; k++) {
        TRY(treated_divide_by_part(stream->plans[k]->remapper, &arrays[k]));
    }
    return EKMAN_OK;
}

static ekman_status read_component(struct stream *stream, int k, const struct hyperslab *batch,
                                   struct treated_arrays *arrays)
{
    const ekman_grid *grid = stream->items[k]->source->grid;
    const int32_t cells = grid->distribution->count;
    const struct remap_format format = remap_format_of(stream->type, (int)hyperslab_size(batch));
    struct strided_array parts = {0};
    TRY(remap_buffer_view(stream->memory, &stream->sources[k], format, cells, &arrays->source));
    TRY(remap_buffer_view(stream->memory, &stream->results[k], format,
                          stream->result->target->distribution->count, &arrays->target));
    if (stream->plans[k]->treatment.companions.part != NULL) {
        TRY(remap_buffer_view(stream->memory, &stream->parts[k], format, cells, &parts));
    }
    arrays->parts = parts.values;
    TRY(reader_read_grid(&stream->readers[k], batch, grid, &arrays->source));
    return companion_reader_apply(stream->companions[k], batch, grid, &arrays->source,
                                  arrays->parts);
}

/* Only a field's first and last slices are searched, such as the surface and the sea floor. */
static ekman_status warn_of_fill(struct stream *stream, int k, const struct hyperslab *batch,
                                 const struct strided_array *source)
{
    const struct input_variable *item = stream->items[k];
    bool has_end[] = {true, true};
    for (int d = 0; d < batch->rank; d++) {
        has_end[0] &= batch->start[d] == 0;
        has_end[1] &= batch->start[d] + batch->count[d] == stream->readers[k].levels.count[d];
    }
    has_end[1] &= !has_end[0] || source->levels > 1;

    for (int end = 0; end < 2 && !stream->has_warned[k]; end++) {
        double fill = (double)NAN;
        if (has_end[end]) {
            TRY(slice_find_fill(stream->result->job->runtime, source, end * (source->levels - 1),
                                item->source->grid->distribution->count, &fill));
        }
        stream->has_warned[k] = !isnan(fill);
        if (stream->has_warned[k] && item->source->grid->repairs[REPAIR_DUPLICATE] > 0) {
            TRY(stale_occurs_elsewhere(item->source->grid, source, end * (source->levels - 1), fill,
                                       &stream->has_warned[k]));
        }
        if (stream->has_warned[k]) {
            job_log(stream->result->job, EKMAN_EVENT_WARNING, SLICE_FILL_WARNING,
                    item->variable->path, fill);
        }
    }
    return EKMAN_OK;
}

static bool has_integral(const struct treatment *treatment)
{
    return treatment->method != NULL && treatment->method->by_area && treatment_mixes(treatment) &&
           treatment->kind != TREATMENT_DIRECTION;
}

static ekman_status regrid_batch(struct stream *stream, const struct hyperslab *batch)
{
    const struct regrid_output *result = stream->result;
    const struct field_plan *plan = stream->plans[0];
    const bool checks_conservation =
        stream->measures && stream->count == 1 && has_integral(&plan->treatment);
    struct treated_arrays arrays[2] = {0};
    struct strided_array coverage = {0};
    for (int k = 0; k < stream->count; k++) {
        TRY(read_component(stream, k, batch, &arrays[k]));
        if (stream->seeks_fill && treatment_mixes(&stream->plans[k]->treatment)) {
            TRY(warn_of_fill(stream, k, batch, &arrays[k].source));
        }
    }
    if (stream->variables[0]->coverage.name != NULL || checks_conservation) {
        TRY(remap_buffer_view(stream->memory, &stream->coverage,
                              remap_format_of(stream->type, arrays[0].source.levels),
                              result->target->distribution->count, &coverage));
    }
    arrays[0].coverage = coverage.values;

    TRY(remap_batch(stream, arrays));
    if (stream->measures) {
        const struct first_slice slice = {.name = stream->items[0]->variable->path,
                                          .source = checks_conservation ? &arrays[0].source : NULL,
                                          .target = &arrays[0].target,
                                          .coverage = &coverage,
                                          .treatment = &plan->treatment,
                                          .stored = stream->variables[0]->work};
        TRY(conservation_log(result->job, plan->remapper, &slice));
    }
    for (int component = 0; component < stream->count; component++) {
        TRY(write_batch(stream, component, batch, &arrays[component].target, &coverage));
    }
    return EKMAN_OK;
}

static ekman_status open_item(struct stream *stream, const struct input_variable *item)
{
    const struct regrid_output *result = stream->result;
    stream->count = item->partner != NULL ? 2 : 1;
    stream->type = EKMAN_FLOAT;
    stream->items[0] = item;
    stream->items[1] = item->partner;
    for (int component = 0; component < 2 && stream->items[component] != NULL; component++) {
        const struct input_variable *own = stream->items[component];
        stream->variables[component] = &result->variables[own - result->inventory->items];
        stream->plans[component] = &result->plans[own - result->inventory->items];
        stream->has_warned[component] = false;
        stream->plans[component]->remapper->entry->duplicates_differ = false;
        const struct treatment *treatment = &stream->plans[component]->treatment;
        if (stream->variables[component]->work == EKMAN_DOUBLE ||
            treated_needs_doubles(treatment)) {
            stream->type = EKMAN_DOUBLE;
        }
        TRY(reader_open(own->variable, &own->horizontal, DECODE_DATA, stream->memory,
                        &stream->readers[component]));
        TRY(companion_reader_open(&treatment->companions, &stream->readers[component],
                                  &stream->companions[component]));
    }
    return EKMAN_OK;
}

/* Which of an item's other dimensions is the time along which its grid moves, or -1. */
static int moving_level(const struct input_variable *item)
{
    const int position = variable_position(item->variable, item->source->time);
    int level = position;
    for (int k = 0; k < position; k++) {
        level -= horizontal_includes(&item->horizontal, item->variable->dimensions[k]);
    }
    return level;
}

/* A vector's components are remapped together, so both are named. */
static void warn_of_duplicates(const struct stream *stream)
{
    const struct remap_entry *entry = stream->plans[0]->remapper->entry;
    if (!entry->duplicates_differ) {
        entry = stream->plans[stream->count - 1]->remapper->entry;
    }
    if (entry->duplicates_differ) {
        const struct grid_shape shape = entry->sides[REMAP_SOURCE].grid->shape;
        const int64_t columns = shape.lengths[shape.rank - 1];
        char place[64];
        if (shape.rank > 1) {
            (void)snprintf(place, sizeof place, "row %" PRId64 ", column %" PRId64,
                           entry->doubtful_source / columns, entry->doubtful_source % columns);
        } else {
            (void)snprintf(place, sizeof place, "index %" PRId64, entry->doubtful_source);
        }
        job_log(stream->result->job, EKMAN_EVENT_WARNING,
                "%s%s%s: cells in the same place hold different values, which do not show the "
                "model's own; for example, %s (counting from 0) is used and its duplicate is not. "
                "If that is the stale one, mask it or cut it off",
                stream->items[0]->variable->path, stream->count == 2 ? " and " : "",
                stream->count == 2 ? stream->items[1]->variable->path : "", place);
    }
}

static ekman_status stream_item(struct stream *stream, const struct input_variable *item,
                                int64_t record)
{
    size_t extents[DATASET_MAX_DIMENSIONS];
    TRY(open_item(stream, item));
    choose_batch(stream, extents);

    struct hyperslab levels = stream->readers[0].levels;
    if (moving_level(item) >= 0) {
        levels.start[moving_level(item)] = (size_t)record;
        levels.count[moving_level(item)] = 1;
    }
    for (size_t i = 0; i < hyperslab_tile_count(&levels, extents); i++) {
        const struct hyperslab batch = hyperslab_tile(&levels, extents, i);
        job_progress(stream->result->job, item->variable->path,
                     stream->slices_done / stream->slices);
        TRY(regrid_batch(stream, &batch));
        stream->slices_done += stream->count * (double)hyperslab_size(&batch);
        stream->measures = false;
    }
    if (record == 0) {
        warn_of_duplicates(stream);
    }
    for (int component = 0; component < stream->count; component++) {
        root_writer_finish(&stream->variables[component]->values);
        root_writer_finish(&stream->variables[component]->coverage);
        arena_destroy(stream->readers[component].memory);
    }
    return EKMAN_OK;
}

ekman_status stream_fields(const struct regrid_output *result, int64_t record, bool measures)
{
    const struct inventory *inventory = result->inventory;
    struct stream stream = {.result = result, .measures = measures, .seeks_fill = measures};
    stream.min_batch = MAX(MIN_BATCH, MAX(kernel_widest_lanes(), result->job->runtime->threads));
    TRY(collective_max(result->job->runtime, &stream.min_batch, 1));
    TRY(arena_create(result->job->runtime->scratch, &stream.memory));
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->items[i].action == ACTION_REGRID) {
            const double slices = (double)hyperslab_size(&result->variables[i].values.leading);
            const struct input_variable *item = &inventory->items[i];
            stream.slices += slices;
            stream.slices_done += moving_level(item) >= 0
                                      ? slices * (double)record / (double)item->source->time->length
                                  : record > 0 ? slices
                                               : 0;
        }
    }
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (item->action == ACTION_REGRID && !item->is_second && item->source->record == record &&
            (record == 0 || moving_level(item) >= 0)) {
            TRY(stream_item(&stream, item, record));
        }
    }
    arena_destroy(stream.memory);
    return EKMAN_OK;
}

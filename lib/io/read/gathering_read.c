/* Reads a gathered variable. The list is kept as runs, so a row of land costs one entry. */
#include <inttypes.h>
#include <math.h>
#include <netcdf.h>

#include "base/runs.h"
#include "base/sort.h"
#include "io/read/gathering.h"
#include "io/read/gathering_start.h"

enum {
    LIST_PIECE = 1 << 16 /* the entries of the list that are read at a time */
};

struct gathering_reader {
    const struct variable *variable;
    struct arena *memory;
    run_list entries; /* a table of indices, whose values are positions in the list */
};

static ekman_status reject_index(const struct variable *list, double index, double size, int first)
{
    return FAIL(&list->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                "%s: %s lists the point %.15g, but its %.0f points are numbered from %d",
                list->dataset->path, list->path, index, size, first);
}

/* Makes the sorted entries count from 0. */
static ekman_status renumber(const struct variable *list, const run_list *entries, double size)
{
    if (entries->count == 0) {
        return EKMAN_OK;
    }
    const int64_t lowest = entries->items[0].first;
    const int64_t highest = run_end(entries->items[entries->count - 1]) - 1;
    int first;
    TRY(gathering_find_start(list, entries->items[0], &first));
    if (lowest < first || (double)(highest - first) >= size) {
        return reject_index(list, (double)(lowest < first ? lowest : highest), size, first);
    }
    for (size_t i = 0; i < entries->count; i++) {
        entries->items[i].first -= first;
    }
    return EKMAN_OK;
}

static ekman_status read_list(struct gathering_reader *reader, double size)
{
    const struct variable *list = reader->variable->gathering->list;
    const struct dataset *dataset = list->dataset;
    const size_t length = (size_t)list->dimensions[0]->length;
    double *indices;
    TRY(ALLOCATE(reader->memory, indices, MIN(length, LIST_PIECE)));
    for (size_t start = 0; start < length; start += LIST_PIECE) {
        const size_t count = MIN(length - start, LIST_PIECE);
        const int result = nc_get_vara_double(list->group->id, list->id, &start, &count, indices);
        TRY(dataset_check(dataset, result, list->path));
        for (size_t i = 0; i < count; i++) {
            if (!(indices[i] >= 0 && indices[i] <= size && indices[i] == rint(indices[i]))) {
                return reject_index(list, indices[i], size, 0);
            }
            const struct run entry = {(int64_t)indices[i], 1, (int32_t)(start + i)};
            TRY(runs_append(reader->memory, &reader->entries, entry));
        }
    }
    arena_free(indices);
    return EKMAN_OK;
}

ekman_status gathering_open(const struct variable *variable, struct arena *arena,
                            struct gathering_reader **reader)
{
    const struct gathering *gathering = variable->gathering;
    double size = 1;
    for (int k = 0; k < gathering->rank; k++) {
        size *= (double)variable->dimensions[gathering->first + k]->length;
    }
    if (gathering->list->dimensions[0]->length > INT32_MAX || size > 0x1p53) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT, "%s: %s gathers too many points",
                    variable->dataset->path, gathering->list->path);
    }
    TRY(ALLOCATE(arena, *reader, 1));
    **reader = (struct gathering_reader){.variable = variable, .memory = arena};
    TRY(read_list(*reader, size));

    const run_list *entries = &(*reader)->entries;
    TRY(SORT(arena, entries->items, entries->count));
    for (size_t i = 1; i < entries->count; i++) {
        if (entries->items[i].first < run_end(entries->items[i - 1])) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "%s: %s lists the point %" PRId64 " twice", variable->dataset->path,
                        gathering->list->path, entries->items[i].first);
        }
    }
    return renumber(gathering->list, entries, size);
}

/* Where the elements of some of a hyperslab's dimensions go, in the order of the file. */
struct offsets {
    size_t *items;
    size_t count;
};

static ekman_status list_offsets(struct arena *scratch, const struct hyperslab *slab,
                                 const size_t *strides, int first, int end, struct offsets *offsets)
{
    offsets->count = 1;
    for (int k = first; k < end; k++) {
        offsets->count *= slab->count[k];
    }
    TRY(ALLOCATE_ZEROED(scratch, offsets->items, offsets->count));
    for (size_t i = 0; i < offsets->count; i++) {
        size_t rest = i;
        for (int k = end - 1; k >= first; k--) {
            offsets->items[i] += rest % slab->count[k] * strides[k];
            rest /= slab->count[k];
        }
    }
    return EKMAN_OK;
}

/* An entry of the list that lies in the hyperslab. */
struct point {
    size_t position; /* in the list */
    size_t offset;   /* in the caller's values */
};

struct selection {
    struct offsets outer; /* of the dimensions before the gathered ones */
    struct offsets cells; /* of the gathered ones */
    struct offsets inner; /* of those after them */
    LIST(struct point) points;
    size_t first; /* the range of the list that holds the points */
    size_t end;
};

static ekman_status select_points(const struct gathering_reader *reader, struct arena *scratch,
                                  const struct hyperslab *slab, struct selection *selection)
{
    const struct variable *variable = reader->variable;
    const int first = variable->gathering->first;
    const int last = first + variable->gathering->rank - 1;
    const size_t width = slab->count[last];
    selection->first = SIZE_MAX;
    for (size_t cell = 0; cell < selection->cells.count; cell += width) {
        int64_t index = 0;
        int64_t stride = 1;
        size_t rest = cell;
        for (int k = last; k >= first; k--) {
            index += (int64_t)(slab->start[k] + rest % slab->count[k]) * stride;
            stride *= variable->dimensions[k]->length;
            rest /= slab->count[k];
        }

        struct run_walk walk = runs_walk(&reader->entries, (struct run){index, (int32_t)width, 0});
        while (runs_step(&walk)) {
            const size_t position = (size_t)walk.part.value + (size_t)walk.skipped;
            const size_t *offsets = selection->cells.items + cell + (walk.part.first - index);
            for (size_t i = 0; i < (size_t)walk.part.count; i++) {
                TRY(LIST_ADD(scratch, selection->points, (struct point){position + i, offsets[i]}));
            }
            selection->first = MIN(selection->first, position);
            selection->end = MAX(selection->end, position + (size_t)walk.part.count);
        }
    }
    return EKMAN_OK;
}

static ekman_status read_stored(const struct gathering *gathering, const struct decoding *decoding,
                                const struct hyperslab *slab, const struct selection *selection,
                                struct arena *scratch, double **values)
{
    const struct variable *stored = &gathering->stored;
    struct hyperslab part = {.rank = stored->rank};
    for (int k = 0; k < stored->rank; k++) {
        const int full = k > gathering->first ? k + gathering->rank - 1 : k;
        part.start[k] = slab->start[full];
        part.count[k] = slab->count[full];
    }
    part.start[gathering->first] = selection->first;
    part.count[gathering->first] = selection->end - selection->first;

    char *bytes;
    const size_t size = hyperslab_size(&part);
    TRY(ALLOCATE(scratch, bytes, size * decoding->size));
    TRY(ALLOCATE(scratch, *values, size));
    int result;
#pragma omp critical(hdf5)
    result = nc_get_vara(stored->group->id, stored->id, part.start, part.count, bytes);
    TRY(dataset_check(stored->dataset, result, stored->path));
    decode_values(decoding, bytes, size, *values, EKMAN_DOUBLE, 1);
    return EKMAN_OK;
}

static void fill_missing(const struct selection *selection, void *values, ekman_type type)
{
    for (size_t outer = 0; outer < selection->outer.count; outer++) {
        for (size_t cell = 0; cell < selection->cells.count; cell++) {
            const size_t offset = selection->outer.items[outer] + selection->cells.items[cell];
            for (size_t inner = 0; inner < selection->inner.count; inner++) {
                strided_store(values, type, offset + selection->inner.items[inner], (double)NAN);
            }
        }
    }
}

static void scatter(const struct selection *selection, const double *stored, void *values,
                    ekman_type type)
{
    const size_t length = selection->end - selection->first;
    for (size_t outer = 0; outer < selection->outer.count; outer++) {
        for (size_t i = 0; i < selection->points.count; i++) {
            const struct point point = selection->points.items[i];
            const size_t from =
                (outer * length + point.position - selection->first) * selection->inner.count;
            const size_t to = selection->outer.items[outer] + point.offset;
            for (size_t inner = 0; inner < selection->inner.count; inner++) {
                strided_store(values, type, to + selection->inner.items[inner],
                              stored[from + inner]);
            }
        }
    }
}

ekman_status gathering_read(const struct gathering_reader *reader, const struct decoding *decoding,
                            const struct hyperslab *slab, const size_t *strides, void *values,
                            ekman_type type)
{
    const struct gathering *gathering = reader->variable->gathering;
    const int end = gathering->first + gathering->rank;
    struct arena *scratch;
    struct selection selection = {0};
    TRY(arena_create(reader->memory, &scratch));
    TRY(list_offsets(scratch, slab, strides, 0, gathering->first, &selection.outer));
    TRY(list_offsets(scratch, slab, strides, gathering->first, end, &selection.cells));
    TRY(list_offsets(scratch, slab, strides, end, slab->rank, &selection.inner));
    TRY(select_points(reader, scratch, slab, &selection));

    fill_missing(&selection, values, type);
    if (selection.points.count > 0) {
        double *stored;
        TRY(read_stored(gathering, decoding, slab, &selection, scratch, &stored));
        scatter(&selection, stored, values, type);
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Reads the node numbers of faces, from a padded table or from one list. */
#include "io/cf/connectivity.h"

#include <inttypes.h>

#include "comm/collective.h"

/* The connectivity of a block of faces, as it is stored. */
struct stored_faces {
    struct run faces;
    double *counts; /* null unless the file has them */
    double *numbers;
    int width;
    bool ragged; /* the faces' numbers follow each other without padding */
};

static ekman_status read_ragged(const struct variable *variable, struct arena *scratch,
                                struct stored_faces *stored)
{
    ekman_runtime *runtime = variable->dataset->runtime;
    int64_t total = 0;
    int64_t widest = 0;
    for (int32_t face = 0; face < stored->faces.count; face++) {
        stored->counts[face] = stored->counts[face] > 0 ? MIN(stored->counts[face], INT16_MAX) : 0;
        total += (int64_t)stored->counts[face];
        widest = MAX(widest, (int64_t)stored->counts[face]);
    }
    int64_t first = total;
    TRY(collective_add_below(runtime, &first));
    TRY(collective_max(runtime, &widest, 1));
    if (first + total > variable->dimensions[0]->length || total > INT32_MAX) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "%s is shorter than the faces need",
                    variable->path);
    }
    stored->width = (int)widest;
    TRY(ALLOCATE(scratch, stored->numbers, total));
    return reader_read_range(variable, (struct run){first, (int32_t)total, 0}, stored->numbers);
}

static ekman_status read_stored(const struct connectivity *connectivity, struct arena *scratch,
                                struct stored_faces *stored)
{
    const struct horizontal faces = {1, {connectivity->face_dimension}};
    const struct variable *variable = connectivity->numbers;
    const struct variable *counts = connectivity->counts;
    TRY(attributes_check_numbers(arena_fault(scratch), &variable->attributes, "start_index", 1, 1));
    if (counts != NULL && counts->rank == 1 &&
        counts->dimensions[0] == connectivity->face_dimension) {
        TRY(ALLOCATE(scratch, stored->counts, stored->faces.count));
        TRY(reader_read_cells(counts, &faces, stored->faces, stored->counts));
    }
    stored->ragged = variable->rank == 1 && stored->counts != NULL;
    if (stored->ragged) {
        return read_ragged(variable, scratch, stored);
    }

    const int position = variable_position(variable, connectivity->face_dimension);
    if (variable->rank != 2 || position < 0 ||
        variable->dimensions[1 - position]->length > POLYGON_MAX_CORNERS) {
        return FAIL(arena_fault(scratch), EKMAN_ERROR_INPUT,
                    "%s does not list up to %d nodes for each face", variable->path,
                    POLYGON_MAX_CORNERS);
    }
    stored->width = (int)variable->dimensions[1 - position]->length;
    TRY(ALLOCATE(scratch, stored->numbers, (int64_t)stored->width * stored->faces.count));
    return reader_read_cells(variable, &faces, stored->faces, stored->numbers);
}

/* Faces are padded with a fill value, with a number before the first, or with anything at all
 * beyond their count. */
static ekman_status convert_node_numbers(const struct connectivity *connectivity,
                                         const struct stored_faces *stored, int64_t *nodes)
{
    const int64_t node_count = connectivity->node_count;
    const double break_value =
        attributes_number(&connectivity->numbers->attributes, "polygon_break_value", (double)NAN);
    const double *numbers = stored->numbers;
    for (int32_t face = 0; face < stored->faces.count; face++) {
        for (int k = 0; k < stored->width; k++, nodes++) {
            const bool counts = stored->counts == NULL || k < stored->counts[face];
            const double node = counts ? numbers[k] - (double)connectivity->first_node : -1;
            const bool is_absent = node == (double)node_count && connectivity->marks_absent_nodes;
            if (node >= (double)node_count && !is_absent && numbers[k] != break_value) {
                return FAIL(
                    &connectivity->numbers->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s names node %.0f, but the %" PRId64 " nodes are numbered from %" PRId64
                    " (see its start_index and _FillValue)",
                    connectivity->numbers->path, numbers[k], node_count, connectivity->first_node);
            }
            *nodes = counts && numbers[k] == break_value ? CONNECTIVITY_BREAK
                     : node >= 0 && !is_absent           ? (int64_t)node
                                                         : CONNECTIVITY_NO_NODE;
        }
        numbers +=
            stored->ragged && stored->counts != NULL ? (int)stored->counts[face] : stored->width;
    }
    return EKMAN_OK;
}

ekman_status connectivity_read(const struct connectivity *connectivity, struct run faces,
                               struct arena *arena, struct face_nodes *read)
{
    struct arena *scratch;
    struct stored_faces stored = {.faces = faces};
    TRY(arena_create(connectivity->numbers->dataset->runtime->scratch, &scratch));
    TRY(read_stored(connectivity, scratch, &stored));
    if (stored.width > POLYGON_MAX_CORNERS) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT,
                    "cells with %d corners are past the limit of %d", stored.width,
                    POLYGON_MAX_CORNERS);
    }
    read->width = stored.width;
    TRY(ALLOCATE(arena, read->nodes, (int64_t)stored.width * faces.count));
    TRY(convert_node_numbers(connectivity, &stored, read->nodes));
    arena_destroy(scratch);
    return EKMAN_OK;
}

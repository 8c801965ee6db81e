/* Finds and reads Exodus meshes, as TempestRemap, E3SM and Cubit write them. The nodes are
 * Cartesian, and the elements come in blocks of one shape each. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "comm/collective.h"
#include "io/cf/connectivity.h"
#include "io/cf/conventions.h"
#include "plan/exchange.h"

/* The nodes of a mesh on a sphere differ by less than this fraction in their distance from its
 * centre. The flattening of the Earth is a third of it. */
static const double MAX_RADIUS_SPREAD = 0.01;

struct block {
    struct connectivity connectivity;
    const struct variable *ids; /* TempestRemap's number of each element, from 1, or null */
    int64_t first;              /* the number of elements in the blocks before it */
};

struct exodus {
    const struct variable *coordinates[3]; /* the same one thrice if it holds x, y and z */
    const struct dimension *nodes;
    LIST(struct block) blocks;
    int64_t size;
};

static const struct variable *numbered(const struct dataset *dataset, const char *stem,
                                       size_t number)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s%zu", stem, number);
    return dataset_variable(dataset, NULL, name);
}

/* Leaves the mesh without blocks unless the file is in the Exodus format. An empty block has a
 * number but no variables. */
static ekman_status list_blocks(const struct dataset *dataset, struct arena *arena,
                                struct exodus *mesh)
{
    static const char *const SEPARATE[] = {"coordx", "coordy", "coordz"};
    *mesh = (struct exodus){.nodes = dataset_dimension(dataset, "num_nodes")};
    if (mesh->nodes == NULL) {
        return EKMAN_OK;
    }
    const struct variable *together = dataset_variable(dataset, NULL, "coord");
    for (int axis = 0; axis < 3; axis++) {
        mesh->coordinates[axis] =
            together != NULL ? together : dataset_variable(dataset, NULL, SEPARATE[axis]);
    }

    const struct dimension *declared = dataset_dimension(dataset, "num_el_blk");
    const size_t count =
        declared != NULL ? MIN((size_t)declared->length, dataset->variables.count) : 0;
    for (size_t number = 1; mesh->coordinates[0] != NULL &&
                            (number <= count || numbered(dataset, "connect", number) != NULL);
         number++) {
        const struct variable *numbers = numbered(dataset, "connect", number);
        const struct variable *counts = numbered(dataset, "ebepecnt", number);
        const struct variable *rows = counts != NULL ? counts : numbers;
        if (numbers != NULL && rows->rank > 0) {
            const struct block block = {
                {numbers, counts, rows->dimensions[0], mesh->nodes->length, .first_node = 1},
                numbered(dataset, "global_id", number),
                mesh->size};
            TRY(LIST_ADD(arena, mesh->blocks, block));
            mesh->size += rows->dimensions[0]->length;
        }
    }
    return EKMAN_OK;
}

/* An element of higher order lists its corners first. TempestRemap, which numbers its elements,
 * calls any polygon a shell, whereas SHELL8 and SHELL9 are otherwise quadrilaterals. */
static ekman_status count_corners(const struct block *block, int node_count, int *corners)
{
    static const char *const TRIANGLES[] = {"tri*"};
    static const char *const QUADRILATERALS[] = {"quad*"};
    static const char *const POLYGONS[] = {"shell*", "nsided"};
    const struct variable *numbers = block->connectivity.numbers;
    const char *type = variable_text(numbers, "elem_type");
    if (text_matches_any(type, TRIANGLES, 1, FNM_CASEFOLD)) {
        *corners = MIN(node_count, 3);
    } else if (text_matches_any(type, QUADRILATERALS, 1, FNM_CASEFOLD) ||
               (text_is_one_of(type, "shell shell8 shell9") && node_count >= 8 &&
                block->ids == NULL)) {
        *corners = MIN(node_count, 4);
    } else if (type == NULL || text_matches_any(type, POLYGONS, 2, FNM_CASEFOLD)) {
        *corners = node_count;
    } else {
        return FAIL(&numbers->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "the elements in %s are of the type %.40s, which is not a surface",
                    numbers->path, type);
    }
    return EKMAN_OK;
}

/* This rank's elements, in the order of the file. */
struct elements {
    struct run range;
    int width;
    int64_t *nodes;
    double *ids; /* null unless every block has them */
};

/* The elements of a block that lie in a range of the whole mesh, numbered within the block. */
static struct run part_in(const struct block *block, struct run range)
{
    const int64_t length = block->connectivity.face_dimension->length;
    const int64_t first = CLAMP(range.first - block->first, 0, length);
    const int64_t end = CLAMP(run_end(range) - block->first, 0, length);
    return (struct run){first, (int32_t)(end - first), 0};
}

static ekman_status read_elements(const struct exodus *mesh, struct arena *scratch,
                                  struct elements *elements)
{
    struct face_nodes *read;
    int *corners;
    bool has_ids = true;
    TRY(ALLOCATE(scratch, read, mesh->blocks.count));
    TRY(ALLOCATE(scratch, corners, mesh->blocks.count));
    for (size_t b = 0; b < mesh->blocks.count; b++) {
        const struct block *block = &mesh->blocks.items[b];
        TRY(connectivity_read(&block->connectivity, part_in(block, elements->range), scratch,
                              &read[b]));
        TRY(count_corners(block, read[b].width, &corners[b]));
        elements->width = MAX(elements->width, corners[b]);
        has_ids &= block->ids != NULL && block->ids->rank == 1 &&
                   block->ids->dimensions[0] == block->connectivity.face_dimension;
    }

    TRY(ALLOCATE(scratch, elements->nodes, (int64_t)elements->width * elements->range.count));
    if (has_ids) {
        TRY(ALLOCATE(scratch, elements->ids, elements->range.count));
    }
    int64_t done = 0;
    for (size_t b = 0; b < mesh->blocks.count; b++) {
        const struct run part = part_in(&mesh->blocks.items[b], elements->range);
        if (has_ids) {
            TRY(reader_read_range(mesh->blocks.items[b].ids, part, elements->ids + done));
        }
        for (int64_t face = 0; face < part.count; face++, done++) {
            for (int k = 0; k < elements->width; k++) {
                elements->nodes[done * elements->width + k] =
                    k < corners[b] ? read[b].nodes[face * read[b].width + k] : CONNECTIVITY_NO_NODE;
            }
        }
        arena_free(read[b].nodes);
    }
    return EKMAN_OK;
}

static ekman_status reject_ids(ekman_runtime *runtime, int64_t size)
{
    return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                "the global_id variables do not number the elements from 1 to %" PRId64, size);
}

/* TempestRemap sorts the elements into blocks by shape, and data are in the order of their ids. */
static ekman_status order_by_id(ekman_runtime *runtime, int64_t size, struct arena *scratch,
                                const struct elements *elements)
{
    const struct run range = elements->range;
    const int64_t count = (int64_t)range.count * elements->width;
    run_list held = {0};
    int64_t *wanted;
    TRY(ALLOCATE(scratch, wanted, range.count));
    for (int32_t i = 0; i < range.count; i++) {
        if (!(elements->ids[i] >= 1 && elements->ids[i] <= (double)size)) {
            return reject_ids(runtime, size);
        }
        TRY(runs_append(scratch, &held, (struct run){(int64_t)elements->ids[i] - 1, 1, i}));
        wanted[i] = range.first + i;
    }

    ekman_distribution *by_id;
    double *values;
    TRY(ALLOCATE(scratch, values, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        values[i] = (double)elements->nodes[i];
    }
    if (distribution_create(runtime, scratch, size, &held, NULL, &by_id) != EKMAN_OK) {
        /* An id that is repeated is a fault of the file, and not of the caller. */
        if (runtime_agree(runtime) == EKMAN_ERROR_ARGUMENT) {
            runtime_enter(runtime);
            return reject_ids(runtime, size);
        }
        return runtime->fault.status;
    }
    TRY(exchange_fetch(by_id, values, elements->width, wanted, range.count, values + count));
    for (int64_t i = 0; i < count; i++) {
        if (isnan(values[count + i])) {
            return reject_ids(runtime, size);
        }
        elements->nodes[i] = (int64_t)values[count + i];
    }
    return EKMAN_OK;
}

/* Reads the x of some nodes, then their y, and then their z. */
static ekman_status read_nodes(const struct exodus *mesh, struct run range, double *xyz)
{
    const struct horizontal nodes = {1, {mesh->nodes}};
    ekman_runtime *runtime = mesh->coordinates[0]->dataset->runtime;
    const int together = mesh->coordinates[0] == mesh->coordinates[1] ? 3 : 1;
    for (int axis = 0; axis < 3; axis += together) {
        const struct variable *variable = mesh->coordinates[axis];
        struct reader reader = {0};
        if (variable != NULL && horizontal_count_in(&nodes, variable) == 1) {
            TRY(reader_open(variable, &nodes, DECODE_COORDINATES, runtime->scratch, &reader));
        }
        if (reader.variable == NULL || hyperslab_size(&reader.levels) != (size_t)together) {
            return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                        "the nodes of the Exodus mesh do not have x, y and z, so it has no place "
                        "on the globe");
        }
        const struct strided_array field =
            strided_array_of(xyz + (int64_t)axis * range.count, EKMAN_DOUBLE, together,
                             EKMAN_LEVELS_SLOWEST, range.count);
        TRY(reader_read(&reader, &reader.levels, range, &field));
        arena_destroy(reader.memory);
    }
    return EKMAN_OK;
}

/* Replaces each x by a longitude, and each y by a latitude. */
static ekman_status convert_nodes(ekman_runtime *runtime, int64_t count, double *xyz)
{
    double radii[] = {-HUGE_VAL, 0}; /* the least, negated, and the greatest */
    for (int64_t i = 0; i < count; i++) {
        const vector node = {xyz[i], xyz[count + i], xyz[2 * count + i]};
        const double radius = vector_length(node);
        const bool is_valid = radius > 0 && isfinite(radius);
        xyz[i] = is_valid ? trig_lon(node) : (double)NAN;
        xyz[count + i] = is_valid ? trig_lat(node) : (double)NAN;
        radii[0] = is_valid ? MAX(radii[0], -radius) : radii[0];
        radii[1] = is_valid ? MAX(radii[1], radius) : radii[1];
    }
    TRY(collective_max_real(runtime, radii, 2));
    if (radii[1] + radii[0] > MAX_RADIUS_SPREAD * radii[1]) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "the Exodus mesh is not on a sphere: its nodes are %g to %g from the origin",
                    -radii[0], radii[1]);
    }
    return EKMAN_OK;
}

static ekman_status fetch_corners(const struct exodus *mesh, struct arena *scratch,
                                  const int64_t *nodes, const ekman_grid *grid)
{
    ekman_distribution *block;
    double *xyz;
    TRY(distribution_create_even(grid->runtime, scratch, mesh->nodes->length, &block));
    TRY(ALLOCATE(scratch, xyz, 3 * (int64_t)block->count));
    TRY(read_nodes(mesh, distribution_block(block), xyz));
    TRY(convert_nodes(grid->runtime, block->count, xyz));

    const int64_t count = mesh_start(&grid->mesh, grid->mesh.count);
    TRY(exchange_fetch(block, xyz, 1, nodes, count, grid->mesh.corner_lon));
    return exchange_fetch(block, xyz + block->count, 1, nodes, count, grid->mesh.corner_lat);
}

static ekman_status read_mesh(const struct file_grid *described, struct arena *owner,
                              ekman_grid **grid)
{
    ekman_runtime *runtime = described->dataset->runtime;
    struct arena *scratch;
    struct exodus mesh;
    TRY(file_grid_begin(described, owner, grid));
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(list_blocks(described->dataset, scratch, &mesh));

    struct elements elements = {.range = grid_block(*grid)};
    TRY(read_elements(&mesh, scratch, &elements));
    if (elements.ids != NULL) {
        TRY(order_by_id(runtime, mesh.size, scratch, &elements));
    }
    struct mesh *cells = &(*grid)->mesh;
    TRY(mesh_allocate((*grid)->memory, elements.range.count, elements.width, cells));
    TRY(fetch_corners(&mesh, scratch, elements.nodes, *grid));
    arena_destroy(scratch);

    for (int32_t cell = 0; cell < cells->count; cell++) {
        cells->lon[cell] = cells->lat[cell] = (double)NAN;
    }
    return grid_finish_mesh(*grid);
}

ekman_status exodus_find(struct finder *finder)
{
    struct exodus mesh;
    TRY(list_blocks(finder->dataset, finder->dataset->memory, &mesh));
    if (mesh.blocks.count == 0) {
        return EKMAN_OK;
    }

    /* The file's own fields lie on the blocks, and so on the whole mesh only if it has one. */
    const struct dimension *first = mesh.blocks.items[0].connectivity.face_dimension;
    const struct dimension *all = dataset_dimension(finder->dataset, "num_elem");
    const bool is_one_block = mesh.blocks.count == 1 || all == NULL;
    return finder_add(finder, (struct file_grid){.read = read_mesh,
                                                 .name = "elements",
                                                 .horizontal = {1, {is_one_block ? first : all}},
                                                 .shape = {1, {mesh.size}}});
}

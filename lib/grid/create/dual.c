/* Builds the dual of a mesh. A face gives each of its nodes a wedge, through the middles of one
 * edge, of the face, and of the other edge. A node's owner chains its wedges into a polygon. */
#include "grid/create/dual.h"

#include "base/sort.h"
#include "comm/sparse_exchange.h"
#include "grid/create/finish.h"

enum {
    MAX_WEDGES = POLYGON_MAX_CORNERS / 4
};

/* A wedge runs anticlockwise about its node, from the edge to `first_node` to that to
 * `last_node`. */
struct wedge {
    int64_t key; /* the node; then, among those of one node, `first_node` */
    int64_t first_node;
    int64_t last_node;
    vector points[3];
};

static ekman_status post_wedges(const struct mesh *faces, const int64_t *nodes, int32_t face,
                                const struct index_owners *owners, struct send_lists *outgoing)
{
    const int64_t start = mesh_start(faces, face);
    vector corners[POLYGON_MAX_CORNERS];
    int64_t numbers[POLYGON_MAX_CORNERS];
    int count = 0;
    for (int64_t at = start; at < start + faces->width && nodes[at] >= 0; at++) {
        if (!mesh_is_position(faces->corner_lon[at], faces->corner_lat[at])) {
            return EKMAN_OK;
        }
        if (count == 0 || (nodes[at] != numbers[count - 1] && nodes[at] != numbers[0])) {
            numbers[count] = nodes[at];
            corners[count++] = trig_point(faces->corner_lon[at], faces->corner_lat[at]);
        }
    }
    if (count < 3) {
        return EKMAN_OK;
    }

    const struct polygon polygon = {corners, count};
    const int forward = polygon_area(polygon) >= 0 ? 1 : count - 1;
    size_t hint = 0;
    for (int k = 0; k < count; k++) {
        const int next = (k + forward) % count;
        const int before = (k + count - forward) % count;
        const vector first = vector_unit(vector_add(corners[k], corners[next]));
        const vector last = vector_unit(vector_add(corners[k], corners[before]));
        const struct wedge wedge = {
            numbers[k], numbers[next], numbers[before], {first, polygon_middle(polygon), last}};
        const int rank = runs_find(&owners->owners, numbers[k], &hint)->value;
        TRY(sparse_exchange_post(outgoing, rank, &wedge));
    }
    return EKMAN_OK;
}

static ekman_status collect_wedges(const ekman_grid *grid, struct arena *scratch,
                                   const struct mesh *faces, const int64_t *nodes,
                                   struct received *incoming)
{
    run_list used = {0};
    for (int64_t at = 0; at < mesh_start(faces, faces->count); at++) {
        if (nodes[at] >= 0) {
            TRY(runs_include(scratch, &used, nodes[at], 1));
        }
    }
    struct index_owners owners;
    TRY(runs_merge(scratch, &used));
    TRY(directory_find(&grid->distribution->directory, scratch, &used, &owners));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(grid->runtime, sizeof(struct wedge), &outgoing));
    for (int32_t face = 0; face < faces->count; face++) {
        TRY(post_wedges(faces, nodes, face, &owners, &outgoing));
    }
    TRY(sparse_exchange_deliver(&outgoing, scratch, incoming));
    return sort_by_key(scratch, incoming->items, incoming->count, sizeof(struct wedge));
}

/* The unused wedge that begins at the edge to `node`; -1 if there is none. */
static int wedge_from(const struct wedge *wedges, const bool *used, int count, int64_t node)
{
    for (int k = 0; k < count; k++) {
        if (!used[k] && wedges[k].first_node == node) {
            return k;
        }
    }
    return -1;
}

/* An unused wedge that no other leads to, if there is one, and else any. */
static int first_of_chain(const struct wedge *wedges, const bool *used, int count, bool *open)
{
    int any = -1;
    for (int k = 0; k < count; k++) {
        *open = !used[k];
        for (int other = 0; other < count; other++) {
            *open &= wedges[other].last_node != wedges[k].first_node;
        }
        if (*open) {
            return k;
        }
        any = any < 0 && !used[k] ? k : any;
    }
    return any;
}

/* Joins wedges into a polygon, and returns its number of points. On a coast the chain is open, and
 * closes through the node itself. */
static int chain(const struct wedge *wedges, int count, vector node, vector *points)
{
    bool used[MAX_WEDGES] = {false};
    bool open = false;
    int length = 0;
    for (int k = first_of_chain(wedges, used, count, &open); k >= 0;
         k = first_of_chain(wedges, used, count, &open)) {
        int last = k;
        for (; k >= 0; k = wedge_from(wedges, used, count, wedges[k].last_node)) {
            used[k] = true;
            points[length++] = wedges[k].points[0];
            points[length++] = wedges[k].points[1];
            last = k;
        }
        if (open) {
            points[length++] = wedges[last].points[2];
            points[length++] = node;
        }
    }
    return length;
}

ekman_status dual_finish(ekman_grid *grid, const struct mesh *faces, const int64_t *nodes)
{
    struct arena *scratch;
    struct received incoming;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(collect_wedges(grid, scratch, faces, nodes, &incoming));

    struct mesh centres = grid->mesh;
    LIST(vector) points = {0};
    TRY(LIST_RESERVE(scratch, points, POLYGON_MAX_CORNERS));
    int64_t *starts;
    TRY(ALLOCATE_ZEROED(grid->memory, starts, (int64_t)centres.count + 1));
    struct wedge *wedges = incoming.items;
    const struct wedge *end = wedges + incoming.count;
    for (int32_t cell = 0; cell < centres.count; cell++) {
        int count = 0;
        for (; wedges + count < end && wedges[count].key == grid_block(grid).first + cell;
             count++) {
            wedges[count].key = wedges[count].first_node;
        }
        if (count > MAX_WEDGES) {
            return FAIL(&grid->runtime->fault, EKMAN_ERROR_LIMIT,
                        "a node in more than %d faces is past the limit", MAX_WEDGES);
        }
        TRY(SORT(scratch, wedges, count));
        TRY(LIST_RESERVE(scratch, points, points.count + POLYGON_MAX_CORNERS));
        points.count +=
            (size_t)chain(wedges, count, mesh_centre(&centres, cell), points.items + points.count);
        starts[cell + 1] = (int64_t)points.count;
        wedges += count;
    }

    struct mesh *mesh = &grid->mesh;
    TRY(mesh_allocate_ragged(grid->memory, centres.count, starts, mesh));
    for (int32_t cell = 0; cell < mesh->count; cell++) {
        mesh->lon[cell] = centres.lon[cell];
        mesh->lat[cell] = centres.lat[cell];
        for (int k = 0; k < mesh_corner_capacity(mesh, cell); k++) {
            mesh_set_corner(mesh, cell, k, points.items[starts[cell] + k]);
        }
    }
    mesh_free(&centres);
    arena_destroy(scratch);
    grid->kind = "mesh nodes";
    return grid_finish_mesh(grid);
}

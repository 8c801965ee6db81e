/* Derives UGRID connectivity. The parts are first distributed in blocks, so that the order of the
 * ranks is that of the indices. Corners find their nodes in a point directory. Sides find their
 * edges in the same way, as points made of two node numbers. */
#include "grid/connect/topology.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "comm/sparse_exchange.h"
#include "grid/search/point_directory.h"
#include "plan/exchange.h"
#include "sphere/polygon.h"
#include "sphere/trig.h"

const char *const LOCATION_NAMES[LOCATIONS] = {"node", "edge", "face"};

/* Radians by which the corners at one node may differ: four units in the last place of a float near
 * 360 degrees. They also differ by less than a fraction of the mesh's shortest side. */
static const double MAX_TOLERANCE = 2e-6;
static const double SIDE_FRACTION = 0.02;

/* A side is only a corner that is repeated if it is shorter than this fraction of its cell's
 * longest, or than so many radians: 6 mm. */
static const double MIN_FRACTION = 1e-3;
static const double MIN_SIDE = 1e-9;

/* Degrees. Beyond these a coordinate is a fill value. */
static const double MAX_LON = 1e4;
static const double MAX_LAT = 90.001;

/* Pairs of node numbers that differ lie 1 apart, which is several of the cubes that this makes. */
static const double SAME_PAIR = 1.0 / 256;

static const vector NO_POINT = {(double)NAN, 0, 0};

/* This rank's block of a part. */
struct block {
    const char *label;
    const ekman_distribution *rows; /* null if the part is not given */
    int64_t first;
    int64_t count;
    int width;
    double *corners[2];
    vector *points; /* by corner; a node is its own one corner */
};

struct work {
    ekman_runtime *runtime;
    struct arena *memory;
    struct arena *scratch;
    struct block blocks[LOCATIONS];
    double tolerance;
    struct point_directory *nodes;
    struct topology *topology;
};

static vector point_at(double lon, double lat)
{
    return fabs(lon) <= MAX_LON && fabs(lat) <= MAX_LAT ? trig_point(lon, lat) : NO_POINT;
}

static struct point_list corners_of(const struct block *block)
{
    return (struct point_list){block->points, block->count * block->width,
                               block->first * block->width};
}

/* Distributes rows in the order of the ranks. This rank has `count` of them. */
static ekman_status make_rows(const struct work *work, int64_t count,
                              const ekman_distribution **rows)
{
    int64_t first = count;
    int64_t size = count;
    TRY(collective_add_below(work->runtime, &first));
    TRY(collective_add(work->runtime, &size, 1));
    if (size > INT32_MAX) {
        return FAIL(&work->runtime->fault, EKMAN_ERROR_LIMIT,
                    "it has %" PRId64 " nodes, edges or faces, and the limit is 2^31 - 1", size);
    }
    ekman_distribution *made;
    TRY(distribution_create_block(work->runtime, work->memory, size, first, count, NULL, &made));
    *rows = made;
    return EKMAN_OK;
}

static ekman_status make_even_rows(const struct work *work, int64_t size,
                                   const ekman_distribution **rows)
{
    const int64_t max = numbers_divide_up(size, work->runtime->size);
    return make_rows(work, CLAMP(size - max * work->runtime->rank, 0, max), rows);
}

static ekman_status make_table(const struct work *work, const ekman_distribution *rows, int width,
                               struct topology_table *table)
{
    const int64_t size = (int64_t)rows->count * width;
    *table = (struct topology_table){.rows = rows, .width = width};
    TRY(ALLOCATE(work->memory, table->values, size));
    for (int64_t k = 0; k < size; k++) {
        table->values[k] = (double)NAN;
    }
    return EKMAN_OK;
}

static ekman_status make_centres(const struct work *work, enum location location,
                                 const ekman_distribution *rows)
{
    TRY(make_table(work, rows, 1, &work->topology->centres[location][0]));
    return make_table(work, rows, 1, &work->topology->centres[location][1]);
}

/* Gives a row that has no centre the middle of its corners, with a longitude like `near`. */
static void fill_centre(const struct work *work, enum location location, int64_t row,
                        struct polygon corners, double near)
{
    double *lon = &work->topology->centres[location][0].values[row];
    double *lat = &work->topology->centres[location][1].values[row];
    if (isnan(point_at(*lon, *lat).x)) {
        const vector middle = polygon_middle(corners);
        *lon = trig_unwrap(trig_lon(middle), near);
        *lat = trig_lat(middle);
    }
}

static ekman_status gather_part(struct work *work, enum location location,
                                const struct topology_part *part)
{
    struct block *block = &work->blocks[location];
    const ekman_distribution *rows;
    TRY(make_even_rows(work, part->cells->global_size, &rows));
    *block =
        (struct block){.label = part->label, .width = MAX(part->corner_count, 1), .rows = rows};
    TRY(make_centres(work, location, block->rows));
    struct run mine = distribution_block(block->rows);
    block->first = mine.first;
    block->count = mine.count;

    ekman_plan *plan;
    TRY(plan_create_copy(part->cells, &(run_list){.items = &mine, .count = mine.count > 0},
                         mine.count, work->scratch, &plan));
    for (int side = 0; side < 2; side++) {
        double *centres = work->topology->centres[location][side].values;
        const double *given = part->has_centres ? part->centres[side] : part->corners[side];
        if (part->has_centres || location == LOCATION_NODE) {
            TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_FASTEST, given, centres));
        }
        block->corners[side] = centres;
        if (location != LOCATION_NODE) {
            TRY(ALLOCATE(work->scratch, block->corners[side], block->count * block->width));
            TRY(exchange_once(plan, EKMAN_DOUBLE, block->width, EKMAN_LEVELS_FASTEST,
                              part->corners[side], block->corners[side]));
        }
    }

    TRY(ALLOCATE(work->scratch, block->points, block->count * block->width));
    for (int64_t k = 0; k < block->count * block->width; k++) {
        block->points[k] = point_at(block->corners[0][k], block->corners[1][k]);
        if (isnan(block->points[k].x) && location != LOCATION_FACE) {
            return FAIL(&work->runtime->fault, EKMAN_ERROR_INPUT,
                        "no rank gives the coordinates of %s %" PRId64 " of %s",
                        LOCATION_NAMES[location], block->first + k / block->width, block->label);
        }
    }
    return EKMAN_OK;
}

static double shortest_side(const vector *corners, int count)
{
    double sides[POLYGON_MAX_CORNERS];
    double min = MIN_SIDE;
    double shortest = (double)INFINITY;
    for (int k = 0; k < count; k++) {
        sides[k] = vector_distance(corners[k], corners[(k + 1) % count]);
        min = MAX(MIN_FRACTION * sides[k], min);
    }
    for (int k = 0; k < count; k++) {
        shortest = sides[k] > min ? MIN(sides[k], shortest) : shortest;
    }
    return shortest;
}

static ekman_status find_tolerance(struct work *work)
{
    double negative = -MAX_TOLERANCE;
    for (enum location location = LOCATION_EDGE; location < LOCATIONS; location++) {
        const struct block *block = &work->blocks[location];
        for (int64_t k = 0; k < block->count; k++) {
            const double side = shortest_side(block->points + k * block->width, block->width);
            negative = MAX(-SIDE_FRACTION * side, negative);
        }
    }
    TRY(collective_max_real(work->runtime, &negative, 1));
    work->tolerance = -negative;
    return EKMAN_OK;
}

/* Nodes are merged within half the tolerance, so that a corner which is only near another corner
 * still finds its node. */
static ekman_status derive_nodes(struct work *work, const struct block *from)
{
    struct block *nodes = &work->blocks[LOCATION_NODE];
    const struct topology_table *centres = work->topology->centres[LOCATION_NODE];
    position_list distinct = {0};
    TRY(point_directory_list_distinct(work->runtime, work->scratch, corners_of(from),
                                      work->tolerance / 2, &distinct));
    const ekman_distribution *rows;
    TRY(make_rows(work, (int64_t)distinct.count, &rows));
    *nodes = (struct block){
        .label = from->label, .count = (int64_t)distinct.count, .width = 1, .rows = rows};
    TRY(make_centres(work, LOCATION_NODE, nodes->rows));
    TRY(ALLOCATE(work->scratch, nodes->points, nodes->count));
    nodes->first = distribution_block(nodes->rows).first;
    for (size_t k = 0; k < distinct.count; k++) {
        nodes->points[k] = from->points[distinct.items[k]];
        for (int side = 0; side < 2; side++) {
            centres[side].values[k] = from->corners[side][distinct.items[k]];
        }
    }
    return EKMAN_OK;
}

static ekman_status find_nodes(const struct work *work, enum location location,
                               struct topology_table *table)
{
    const struct block *block = &work->blocks[location];
    const int64_t size = block->count * block->width;
    TRY(make_table(work, block->rows, block->width, table));
    TRY(point_directory_find(work->nodes, block->points, size, table->values));
    for (int64_t k = 0; k < size; k++) {
        if (isnan(table->values[k]) && !isnan(block->points[k].x)) {
            return FAIL(&work->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s %" PRId64 " of %s has a corner at (%.9g, %.9g), where %s has no node",
                        LOCATION_NAMES[location], block->first + k / block->width, block->label,
                        block->corners[0][k], block->corners[1][k],
                        work->blocks[LOCATION_NODE].label);
        }
    }
    return EKMAN_OK;
}

static ekman_status connect_edges(const struct work *work)
{
    const struct block *edges = &work->blocks[LOCATION_EDGE];
    TRY(find_nodes(work, LOCATION_EDGE, &work->topology->edge_nodes));
    const double *nodes = work->topology->edge_nodes.values;
    for (int64_t edge = 0; edge < edges->count; edge++) {
        if (nodes[2 * edge] == nodes[2 * edge + 1]) {
            return FAIL(&work->runtime->fault, EKMAN_ERROR_INPUT,
                        "edge %" PRId64 " of %s begins where it ends", edges->first + edge,
                        edges->label);
        }
        fill_centre(work, LOCATION_EDGE, edge, (struct polygon){edges->points + 2 * edge, 2},
                    edges->corners[0][2 * edge]);
    }
    return EKMAN_OK;
}

/* Leaves each of a face's nodes once, anticlockwise, and returns how many those are. */
static int normalise_face(double *nodes, vector *points, int width)
{
    int count = 0;
    for (int k = 0; k < width; k++) {
        if (!isnan(nodes[k]) && (count == 0 || nodes[k] != nodes[count - 1])) {
            nodes[count] = nodes[k];
            points[count++] = points[k];
        }
    }
    count -= count > 1 && nodes[count - 1] == nodes[0];
    for (int k = count; k < width; k++) {
        nodes[k] = (double)NAN;
    }

    const bool reversed = count > 2 && polygon_area((struct polygon){points, count}) < 0;
    for (int low = 1, high = count - 1; reversed && low < high; low++, high--) {
        const double node = nodes[low];
        const vector point = points[low];
        nodes[low] = nodes[high];
        points[low] = points[high];
        nodes[high] = node;
        points[high] = point;
    }
    return count;
}

static ekman_status connect_faces(const struct work *work)
{
    const struct block *faces = &work->blocks[LOCATION_FACE];
    TRY(find_nodes(work, LOCATION_FACE, &work->topology->face_nodes));
    for (int64_t face = 0; face < faces->count; face++) {
        const int64_t first = face * faces->width;
        int64_t known = first;
        while (known + 1 < first + faces->width && isnan(faces->points[known].x)) {
            known++;
        }
        const int count = normalise_face(work->topology->face_nodes.values + first,
                                         faces->points + first, faces->width);
        if (count < 3) {
            return FAIL(&work->runtime->fault, EKMAN_ERROR_INPUT,
                        "face %" PRId64 " of %s has %d distinct corners, and needs 3%s",
                        faces->first + face, faces->label, count,
                        count == 0 ? "; some rank must describe it, even if it is masked" : "");
        }
        fill_centre(work, LOCATION_FACE, face, (struct polygon){faces->points + first, count},
                    faces->corners[0][known]);
    }
    return EKMAN_OK;
}

/* The position in a table of the node that follows the one at `k` in its row. */
static int64_t next_corner(const struct topology_table *nodes, int64_t k)
{
    return (k + 1) % nodes->width == 0 || isnan(nodes->values[k + 1]) ? k - k % nodes->width
                                                                      : k + 1;
}

/* For the side that begins at every `step`th node, makes a point of its two node numbers. */
static ekman_status list_sides(const struct work *work, const struct topology_table *nodes,
                               int step, struct point_list *sides)
{
    const int64_t count = (int64_t)nodes->rows->count * nodes->width / step;
    vector *pairs;
    TRY(ALLOCATE(work->scratch, pairs, count));
    for (int64_t k = 0; k < count; k++) {
        const double from = nodes->values[k * step];
        const double to = nodes->values[next_corner(nodes, k * step)];
        pairs[k] = isnan(from) ? NO_POINT : (vector){MIN(from, to), MAX(from, to), 0};
    }
    *sides = (struct point_list){pairs, count,
                                 distribution_block(nodes->rows).first * nodes->width / step};
    return EKMAN_OK;
}

static ekman_status derive_edges(const struct work *work, struct point_list sides)
{
    struct topology *topology = work->topology;
    const struct block *faces = &work->blocks[LOCATION_FACE];
    const ekman_distribution *rows;
    position_list distinct = {0};
    TRY(point_directory_list_distinct(work->runtime, work->scratch, sides, SAME_PAIR, &distinct));
    TRY(make_rows(work, (int64_t)distinct.count, &rows));
    TRY(make_centres(work, LOCATION_EDGE, rows));
    TRY(make_table(work, rows, 2, &topology->edge_nodes));
    for (int64_t edge = 0; edge < rows->count; edge++) {
        const int64_t from = distinct.items[edge];
        const int64_t to = next_corner(&topology->face_nodes, from);
        const vector ends[] = {faces->points[from], faces->points[to]};
        topology->edge_nodes.values[2 * edge] = topology->face_nodes.values[from];
        topology->edge_nodes.values[2 * edge + 1] = topology->face_nodes.values[to];
        fill_centre(work, LOCATION_EDGE, edge, (struct polygon){ends, 2},
                    topology->centres[LOCATION_FACE][0].values[from / faces->width]);
    }
    return EKMAN_OK;
}

static ekman_status find_edges(const struct work *work)
{
    struct topology *topology = work->topology;
    const struct block *faces = &work->blocks[LOCATION_FACE];
    struct point_list sides;
    struct point_list edges;
    struct point_directory *directory;
    TRY(list_sides(work, &topology->face_nodes, 1, &sides));
    if (topology->edge_nodes.rows == NULL) {
        TRY(derive_edges(work, sides));
    }
    TRY(list_sides(work, &topology->edge_nodes, 2, &edges));
    TRY(point_directory_create(work->runtime, work->scratch, edges, SAME_PAIR, &directory));
    TRY(make_table(work, faces->rows, faces->width, &topology->face_edges));
    TRY(point_directory_find(directory, sides.points, sides.count, topology->face_edges.values));
    for (int64_t k = 0; k < sides.count; k++) {
        if (isnan(topology->face_edges.values[k]) && !isnan(sides.points[k].x)) {
            return FAIL(&work->runtime->fault, EKMAN_ERROR_INPUT,
                        "face %" PRId64 " of %s has a side that is not among the edges of %s",
                        faces->first + k / faces->width, faces->label,
                        work->blocks[LOCATION_EDGE].label);
        }
    }
    return EKMAN_OK;
}

struct edge_face {
    int64_t edge;
    int64_t face;
};

/* Entries arrive in the order of the faces, so an edge's lower face comes first. */
static ekman_status find_edge_faces(const struct work *work)
{
    ekman_runtime *runtime = work->runtime;
    struct topology *topology = work->topology;
    const struct block *faces = &work->blocks[LOCATION_FACE];
    const int64_t edge_count = topology->edge_nodes.rows->global_size;
    const int64_t max = numbers_divide_up(edge_count, runtime->size);
    const ekman_distribution *rows;
    struct send_lists outgoing;
    struct received incoming;
    TRY(make_even_rows(work, edge_count, &rows));
    TRY(make_table(work, rows, 2, &topology->edge_faces));
    TRY(sparse_exchange_open(runtime, sizeof(struct edge_face), &outgoing));
    for (int64_t k = 0; k < faces->count * faces->width; k++) {
        const double edge = topology->face_edges.values[k];
        if (!isnan(edge)) {
            const struct edge_face edge_face = {(int64_t)edge, faces->first + k / faces->width};
            TRY(sparse_exchange_post(&outgoing, (int)(edge_face.edge / max), &edge_face));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, work->scratch, &incoming));

    const struct edge_face *entries = incoming.items;
    for (size_t k = 0; k < incoming.count; k++) {
        double *pair = topology->edge_faces.values + 2 * (entries[k].edge % max);
        if (!isnan(pair[1])) {
            return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                        "faces %.0f, %.0f and %" PRId64 " of %s share an edge, so they overlap",
                        pair[0], pair[1], entries[k].face, faces->label);
        }
        pair[!isnan(pair[0])] = (double)entries[k].face;
    }
    return EKMAN_OK;
}

static ekman_status find_neighbours(const struct work *work)
{
    struct topology *topology = work->topology;
    const struct block *faces = &work->blocks[LOCATION_FACE];
    const int64_t size = faces->count * faces->width;
    int64_t *edges;
    double *pairs;
    TRY(ALLOCATE(work->scratch, edges, size));
    TRY(ALLOCATE(work->scratch, pairs, 2 * size));
    TRY(make_table(work, faces->rows, faces->width, &topology->face_faces));
    for (int64_t k = 0; k < size; k++) {
        const double edge = topology->face_edges.values[k];
        edges[k] = isnan(edge) ? -1 : (int64_t)edge;
    }
    TRY(exchange_fetch(topology->edge_faces.rows, topology->edge_faces.values, 2, edges, size,
                       pairs));
    for (int64_t k = 0; k < size; k++) {
        const int64_t face = faces->first + k / faces->width;
        topology->face_faces.values[k] = pairs[2 * k + (pairs[2 * k] == (double)face)];
    }
    return EKMAN_OK;
}

static ekman_status connect(struct work *work)
{
    const struct block *blocks = work->blocks;
    const bool has_edges = blocks[LOCATION_EDGE].rows != NULL;
    TRY(find_tolerance(work));
    if (blocks[LOCATION_NODE].rows == NULL) {
        TRY(derive_nodes(work, &blocks[has_edges ? LOCATION_EDGE : LOCATION_FACE]));
    }
    TRY(point_directory_create(work->runtime, work->scratch, corners_of(&blocks[LOCATION_NODE]),
                               work->tolerance, &work->nodes));
    if (has_edges) {
        TRY(connect_edges(work));
    }
    if (blocks[LOCATION_FACE].rows == NULL) {
        return EKMAN_OK;
    }
    TRY(connect_faces(work));
    TRY(find_edges(work));
    TRY(find_edge_faces(work));
    return find_neighbours(work);
}

ekman_status topology_create(ekman_runtime *runtime, struct arena *arena,
                             const struct topology_part parts[LOCATIONS], struct topology *topology)
{
    struct work work = {.runtime = runtime, .memory = arena, .topology = topology};
    *topology = (struct topology){0};
    TRY(arena_create(runtime->scratch, &work.scratch));
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (parts[location].cells != NULL) {
            TRY(gather_part(&work, location, &parts[location]));
        }
    }
    if (parts[LOCATION_EDGE].cells != NULL || parts[LOCATION_FACE].cells != NULL) {
        TRY(connect(&work));
    }
    arena_destroy(work.scratch);
    return runtime_agree(runtime);
}

/* Makes HEALPix cells. Their edges are neither great circles nor parallels, so each is followed by
 * as many corners as it takes to make the areas equal. */
#include "grid/create/healpix.h"

#include <inttypes.h>

#include "base/text.h"
#include "comm/collective.h"

enum {
    FACES = 12,
    MAX_STEPS = POLYGON_MAX_CORNERS / 4,
    MAX_NSIDE = 1 << 22,
};

/* The fraction of a cell's area that one edge may get wrong. Opposite edges err in opposite ways,
 * so areas come out equal to within 1e-4. On the equator, and where a polar cap begins, the edges
 * bend, so all four may err the same way. */
static const double EDGE_ERROR = 4e-5;
static const double EDGE_ERROR_AT_BEND = 2e-5;

/* A place on a face, in cells from its southern corner: x runs north-east, and y north-west. */
struct place {
    int face;
    double x;
    double y;
};

/* The distance of a face's southern corner from the north pole, in face heights. */
static int face_ring(int face)
{
    return 2 + face / 4;
}

/* The longitude of a face's southern corner, in multiples of 45 degrees. */
static int face_eighths(int face)
{
    return 2 * (face % 4) + (face / 4 != 1);
}

static void locate(struct place place, int64_t nside, double *lon, double *lat)
{
    const double ring = face_ring(place.face) - (place.x + place.y) / (double)nside;
    const double from_pole = MIN(ring, 4 - ring);
    const double depth = from_pole < 1 ? from_pole * from_pole / 3 : (2 * from_pole - 1) / 3;
    const double across = (place.x - place.y) / (double)nside;
    *lon = 45 * (face_eighths(place.face) + (from_pole > 0 ? across / MIN(from_pole, 1) : 0));
    *lat = copysign(TRIG_DEGREES * trig_atan2(1 - depth, sqrt(depth * (2 - depth))), 2 - ring);
}

static vector point_at(struct place place, int64_t nside)
{
    double lon;
    double lat;
    locate(place, nside, &lon, &lat);
    return trig_point(lon, lat);
}

/* In a nested number, the bits of x and y alternate. */
static struct place nested_corner(int64_t nside, int64_t number)
{
    struct place place = {.face = (int)(number / (nside * nside))};
    for (int bit = 0; (int64_t)1 << bit < nside; bit++) {
        place.x += (double)((number >> 2 * bit & 1) << bit);
        place.y += (double)((number >> (2 * bit + 1) & 1) << bit);
    }
    return place;
}

/* Ring r from a pole has 4 r cells, until there are 4 nside. */
static struct place cap_corner(int64_t nside, int64_t number, bool south)
{
    int64_t ring = (int64_t)((1 + sqrt(1 + 2 * (double)number)) / 2);
    ring -= 2 * ring * (ring - 1) > number;
    const int64_t onward = number - 2 * ring * (ring - 1);
    const int64_t along = south ? 4 * ring - 1 - onward : onward;
    const int64_t k = along % ring;
    return south ? (struct place){8 + (int)(along / ring), (double)k, (double)(ring - 1 - k)}
                 : (struct place){(int)(along / ring), (double)(nside - ring + k),
                                  (double)(nside - 1 - k)};
}

static struct place ring_corner(int64_t nside, int64_t number)
{
    const int64_t cap = 2 * nside * (nside - 1);
    const int64_t from_end = FACES * nside * nside - 1 - number;
    if (number < cap || from_end < cap) {
        return cap_corner(nside, MIN(number, from_end), from_end < cap);
    }

    const int64_t ring = nside + (number - cap) / (4 * nside);
    const int64_t east = 2 * ((number - cap) % (4 * nside)) + (ring - nside + 1) % 2;
    for (int face = 0;; face++) {
        const int64_t sum = face_ring(face) * nside - ring - 1;
        const int64_t difference =
            numbers_wrap(east - face_eighths(face) * nside + 4 * nside, 8 * nside) - 4 * nside;
        const int64_t x = (sum + difference) / 2;
        const int64_t y = (sum - difference) / 2;
        if ((x >= 0 && x < nside && y >= 0 && y < nside) || face == FACES - 1) {
            return (struct place){face, (double)x, (double)y};
        }
    }
}

/* The place a fraction of the way along one of a cell's edges, anticlockwise from the south. */
static struct place along_edge(struct place corner, int edge, double fraction)
{
    const double x[] = {fraction, 1, 1 - fraction, 0};
    const double y[] = {0, fraction, 1, 1 - fraction};
    return (struct place){corner.face, corner.x + x[edge], corner.y + y[edge]};
}

static bool is_at_bend(struct place place, int64_t nside)
{
    const int64_t ring = face_ring(place.face) * nside - (int64_t)(place.x + place.y);
    return ring == nside || ring == 2 * nside || ring == 3 * nside;
}

/* The area between an edge and its chords falls with the square of their number. An edge may bend
 * both ways, so each half is measured. */
static int steps_for_edge(struct place corner, int edge, int64_t nside)
{
    vector points[5];
    for (int k = 0; k < 5; k++) {
        points[k] = point_at(along_edge(corner, edge, k / 4.0), nside);
    }
    const double halves = fabs(polygon_area((struct polygon){points, 3})) +
                          fabs(polygon_area((struct polygon){points + 2, 3}));
    const double cell_area = TRIG_PI / (3 * (double)(nside * nside));
    const bool bends = is_at_bend(along_edge(corner, edge, 0), nside) ||
                       is_at_bend(along_edge(corner, edge, 1), nside);
    const double error = bends ? EDGE_ERROR_AT_BEND : EDGE_ERROR;
    const double steps = ceil(sqrt(4 * (4.0 / 3) * halves / (error * cell_area)));
    return (int)CLAMP(steps, 1, MAX_STEPS);
}

static struct place centre_of(struct place corner)
{
    return (struct place){corner.face, corner.x + 0.5, corner.y + 0.5};
}

static void set_cell(const ekman_grid *grid, int32_t cell, struct place corner, int64_t nside)
{
    const struct mesh *mesh = &grid->mesh;
    locate(centre_of(corner), nside, &mesh->lon[cell], &mesh->lat[cell]);
    mesh->lon[cell] += mesh->lon[cell] < 0 ? 360 : 0;
    int64_t at = mesh_start(mesh, cell);
    for (int edge = 0; edge < 4; edge++) {
        const int steps = grid->edge_steps[4 * (size_t)cell + (size_t)edge];
        for (int step = 0; step < steps; step++, at++) {
            locate(along_edge(corner, edge, (double)step / steps), nside, &mesh->corner_lon[at],
                   &mesh->corner_lat[at]);
            mesh->corner_lon[at] = trig_unwrap(mesh->corner_lon[at], mesh->lon[cell]);
        }
    }
}

/* The southern corner of the cell at a position. */
static struct place corner_of(const ekman_grid *grid, struct healpix healpix, const double *numbers,
                              int32_t cell)
{
    const int64_t number =
        numbers != NULL ? (int64_t)numbers[cell] : distribution_index(grid->distribution, cell);
    return (healpix.nested ? nested_corner : ring_corner)(healpix.nside, number);
}

static ekman_status make_cells(ekman_grid *grid, struct healpix healpix, const double *numbers)
{
    const int32_t count = grid->distribution->count;
    int64_t *starts;
    TRY(ALLOCATE(grid->memory, grid->edge_steps, 4 * (int64_t)count));
    TRY(ALLOCATE(grid->memory, starts, (int64_t)count + 1));
    const int threads = runtime_threads_for(grid->runtime, 1000 * (int64_t)count);

#pragma omp parallel for num_threads(threads)
    for (int32_t cell = 0; cell < count; cell++) {
        const struct place corner = corner_of(grid, healpix, numbers, cell);
        starts[cell + 1] = 0;
        for (int edge = 0; edge < 4; edge++) {
            const int steps = steps_for_edge(corner, edge, healpix.nside);
            grid->edge_steps[4 * (size_t)cell + (size_t)edge] = (uint8_t)steps;
            starts[cell + 1] += steps;
        }
    }
    starts[0] = 0;
    for (int32_t cell = 0; cell < count; cell++) {
        starts[cell + 1] += starts[cell];
    }

    TRY(mesh_allocate_ragged(grid->memory, count, starts, &grid->mesh));
#pragma omp parallel for num_threads(threads)
    for (int32_t cell = 0; cell < count; cell++) {
        set_cell(grid, cell, corner_of(grid, healpix, numbers, cell), healpix.nside);
    }
    grid->kind = healpix.nested ? "HEALPix (nested)" : "HEALPix (ring)";
    grid->has_curved_edges = true;
    return EKMAN_OK;
}

static ekman_status make_whole(ekman_grid *grid, struct healpix healpix)
{
    const double nside = (double)healpix.nside;
    struct attribute mapping[] = {{"grid_mapping_name", .text = "healpix"},
                                  {"healpix_nside", .numbers = &nside, .count = 1},
                                  {"healpix_order", .text = healpix.nested ? "nested" : "ring"}};
    const attribute_list list = {.items = mapping, .count = COUNT_OF(mapping)};
    TRY(attributes_copy(grid->memory, &list, &grid->mapping.attributes));
    return make_cells(grid, healpix, NULL);
}

int64_t healpix_size(struct healpix healpix)
{
    return FACES * healpix.nside * healpix.nside;
}

ekman_status healpix_check(struct fault *fault, struct healpix healpix)
{
    if (healpix.nside < 1 || healpix.nside > MAX_NSIDE ||
        (healpix.nested && (healpix.nside & (healpix.nside - 1)) != 0)) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "a HEALPix nside must be from 1 to 2^22, and a power of 2 if nested");
    }
    return EKMAN_OK;
}

ekman_status healpix_from_mapping(struct fault *fault, const attribute_list *mapping,
                                  struct healpix *healpix)
{
    const double level = attributes_number(mapping, "refinement_level", -1);
    const double nside = attributes_number(mapping, "healpix_nside", exp2(MIN(level, 30)));
    const char *order = attributes_text(mapping, "healpix_order");
    order = order != NULL ? order : attributes_text(mapping, "indexing_scheme");
    if (!text_is_one_of(order, "nest nested ring")) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "the HEALPix grid mapping does not say 'nested' or 'ring'; name the grid in "
                    "--from, as hp64 or hp64_ring");
    }
    *healpix = (struct healpix){nside >= 1 && nside <= MAX_NSIDE ? (int64_t)nside : 0,
                                !text_is_one_of(order, "ring")};
    return healpix_check(fault, *healpix);
}

ekman_status healpix_set_cells(ekman_grid *grid, struct healpix healpix, const double *numbers)
{
    const int64_t size = healpix_size(healpix);
    if (numbers == NULL) {
        return make_whole(grid, healpix);
    }
    for (int32_t cell = 0; cell < grid->distribution->count; cell++) {
        if (!(numbers[cell] >= 0 && numbers[cell] < (double)size)) {
            return FAIL(&grid->runtime->fault, EKMAN_ERROR_INPUT,
                        "%g is not one of the %" PRId64 " HEALPix cell numbers", numbers[cell],
                        size);
        }
    }
    return make_cells(grid, healpix, numbers);
}

ekman_status healpix_recognise(ekman_grid *grid)
{
    const int64_t size = grid->distribution->global_size;
    const int64_t nside = llrint(sqrt((double)size / FACES));
    for (int nested = 0; nested < 2 && FACES * nside * nside == size; nested++) {
        const struct healpix healpix = {nside, nested};
        int64_t differs = grid->mesh.width > 0 || (nested && (nside & (nside - 1)) != 0);
        for (int32_t cell = 0; cell < grid->mesh.count && !differs; cell++) {
            const vector centre = point_at(centre_of(corner_of(grid, healpix, NULL, cell)), nside);
            differs =
                !(vector_distance(centre, mesh_centre(&grid->mesh, cell)) < 0.01 / (double)nside);
        }
        TRY(collective_max(grid->runtime, &differs, 1));
        if (!differs) {
            mesh_free(&grid->mesh);
            return make_whole(grid, healpix);
        }
    }
    return EKMAN_OK;
}

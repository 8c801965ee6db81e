/* Finds duplicate cells. Space is cut into small cubes, and each cube has a home rank by its hash,
 * so duplicates meet there wherever they are held. Nearly every cell is alone in its cube. A first
 * round, with only the hashes, finds those that may not be, and only they are compared. */
#include "grid/repair/duplicates.h"

#include <string.h>

#include "base/sort.h"
#include "comm/collective.h"
#include "comm/sparse_exchange.h"

/* Radians by which duplicates may differ: four times the spacing of floats near 360 degrees. */
static const double MAX_TOLERANCE = 2e-6;

/* Duplicates also differ by less than this fraction of their width. */
static const double WIDTH_FRACTION = 0.02;

/* Positions are floats, which cannot distinguish cells narrower than this many radians: 3 m. */
static const float MIN_WIDTH = 5e-7F;

/* A cube's side, in tolerances. One cell in ten is then near enough to a face to lie in two. */
static const double CUBE_SIDE = 32;

enum {
    MAX_CUBES = 8,
    CELLS_AT_ONCE = 512,
    MAX_FILTERS = 4,
    PREFETCH = 32,      /* hashes whose filter words are fetched ahead */
    BITS_PER_HASH = 10, /* in the filter, which about one lone cell in 40 passes by chance */
};

struct search {
    ekman_grid *grid;
    const struct cell_position *places;
    double tolerance;
    struct arena *scratch;
};

struct hashed {
    uint32_t hash;
    int32_t position;
};

struct candidate {
    uint64_t cube;
    int64_t precedence; /* the global index, after all unmasked ones if it is masked */
    struct cell_position where;
    int32_t rank;
    int32_t position;
};

/* Reports to a cell's owner that another cell, which comes first, lies in the same place. */
struct match {
    int64_t precedence;
    int32_t first_rank;
    int32_t first_position;
    int64_t position;
};

/* The hashes of the cubes within half a tolerance of a cell; none if it cannot have a duplicate. */
ALWAYS_INLINE int cubes_of(const struct search *search, int32_t position, uint64_t cubes[MAX_CUBES])
{
    static const uint64_t MIXERS[] = {0x9e3779b97f4a7c15U, 0xc2b2ae3d27d4eb4fU,
                                      0x165667b19e3779f9U};
    const struct cell_position *where = &search->places[position];
    if (!(search->grid->mesh.roles[position] & MESH_SOURCE) || where->width < MIN_WIDTH) {
        return 0;
    }

    const double scale = 1 / (CUBE_SIDE * search->tolerance);
    int count = 1;
    cubes[0] = 0;
    for (int k = 0; k < 3; k++) {
        const double place = ((double)where->point[k] + 1.0123456789) * scale;
        const uint64_t low = (uint64_t)(int64_t)(place - 0.5 / CUBE_SIDE);
        const uint64_t high = (uint64_t)(int64_t)(place + 0.5 / CUBE_SIDE);
        if (count == 1 && high == low) {
            cubes[0] += low * MIXERS[k];
            continue;
        }
        for (int i = 0; i < count; i++) {
            if (high != low) {
                cubes[count + i] = cubes[i] + high * MIXERS[k];
            }
            cubes[i] += low * MIXERS[k];
        }
        count *= high != low ? 2 : 1;
    }
    for (int i = 0; i < count; i++) {
        cubes[i] = (cubes[i] ^ cubes[i] >> 29) * MIXERS[0];
        cubes[i] ^= cubes[i] >> 32;
    }
    return count;
}

static int home_of(const struct search *search, uint64_t cube)
{
    return (int)((cube >> 32) * (uint64_t)search->grid->runtime->size >> 32);
}

/* Scales the tolerance to the grid's typical width, so that cubes hold few cells. */
static ekman_status choose_tolerance(struct search *search)
{
    const struct mesh *mesh = &search->grid->mesh;
    int64_t exponents = 0;
    int64_t count = 0;
#pragma omp parallel for num_threads(runtime_threads_for(search->grid->runtime, mesh->count)) reduction(+ : exponents, count)
    for (int32_t position = 0; position < mesh->count; position++) {
        if (mesh->roles[position] & MESH_SOURCE) {
            exponents += (int64_t)(trig_bits((double)search->places[position].width) >> 52 & 0x7ff);
            count++;
        }
    }
    int64_t sums[] = {exponents, count};
    TRY(collective_add(search->grid->runtime, sums, 2));
    const double typical_width = ldexp(1, (int)(sums[0] / MAX(sums[1], 1)) - 1023);
    search->tolerance =
        CLAMP(WIDTH_FRACTION * typical_width, WIDTH_FRACTION * (double)MIN_WIDTH, MAX_TOLERANCE);
    return EKMAN_OK;
}

/* A hash is three bits of one word in the filter, which is then small enough to stay in cache. */
static uint64_t bits_of(uint32_t hash)
{
    const uint64_t mixed = hash * 0x9e3779b97f4a7c15U;
    return (uint64_t)1 << (mixed >> 58) | (uint64_t)1 << (mixed >> 52 & 63) |
           (uint64_t)1 << (mixed >> 46 & 63);
}

/* The bits that were set at all, and those that were set again. */
struct filter_word {
    uint64_t once;
    uint64_t twice;
};

/* Each thread enters part of the hashes in its own filter. All are then merged into the first. */
static void fill_filters(const struct received *incoming, struct filter_word *filters, size_t words,
                         int count)
{
    const struct hashed *hashes = incoming->items;
#pragma omp parallel for num_threads(count)
    for (int part = 0; part < count; part++) {
        struct filter_word *filter = filters + (size_t)part * words;
        const int64_t end = numbers_part_start((int64_t)incoming->count, part + 1, count);
        memset(filter, 0, words * sizeof *filter);
        for (int64_t i = numbers_part_start((int64_t)incoming->count, part, count); i < end; i++) {
            __builtin_prefetch(&filter[hashes[MIN(i + PREFETCH, end - 1)].hash * words >> 32]);
            struct filter_word *word = &filter[hashes[i].hash * words >> 32];
            const uint64_t bits = bits_of(hashes[i].hash);
            word->twice |= word->once & bits;
            word->once |= bits;
        }
    }
    for (size_t other = words; other < (size_t)count * words; other += words) {
        for (size_t i = 0; i < words; i++) {
            filters[i].twice |=
                filters[other + i].twice | (filters[i].once & filters[other + i].once);
            filters[i].once |= filters[other + i].once;
        }
    }
}

/* Sends back the positions whose hash came more than once, and a few others. */
static ekman_status return_repeats(const struct search *search, const struct received *incoming,
                                   struct send_lists *repeats)
{
    const size_t words = BITS_PER_HASH * incoming->count / 64 + 1;
    const int threads = runtime_threads_for(search->grid->runtime, 4 * (int64_t)incoming->count);
    struct filter_word *filter;
    bool *repeated;
    TRY(ALLOCATE(search->scratch, filter, (size_t)MIN(threads, MAX_FILTERS) * words));
    TRY(ALLOCATE(search->scratch, repeated, incoming->count));
    fill_filters(incoming, filter, words, MIN(threads, MAX_FILTERS));

    const struct hashed *hashes = incoming->items;
#pragma omp parallel for num_threads(threads)
    for (size_t i = 0; i < incoming->count; i++) {
        const uint64_t bits = bits_of(hashes[i].hash);
        repeated[i] = (filter[hashes[i].hash * words >> 32].twice & bits) == bits;
    }
    for (size_t s = 0; s < incoming->senders.count; s++) {
        const struct sparse_sender sender = incoming->senders.items[s];
        for (size_t i = sender.first; i < sender.first + sender.count; i++) {
            if (repeated[i]) {
                TRY(sparse_exchange_post(repeats, sender.rank, &hashes[i]));
            }
        }
    }
    arena_free(filter);
    arena_free(repeated);
    return EKMAN_OK;
}

/* Posts the hashes of some cells. Threads do so in any order, which no result depends on. */
static void post_hashes(const struct search *search, int64_t first, struct send_lists *outgoing)
{
    struct hashed hashes[CELLS_AT_ONCE * MAX_CUBES];
    int homes[CELLS_AT_ONCE * MAX_CUBES];
    size_t count = 0;
    for (int64_t cell = first; cell < MIN(first + CELLS_AT_ONCE, search->grid->mesh.count);
         cell++) {
        uint64_t cubes[MAX_CUBES];
        for (int i = cubes_of(search, (int32_t)cell, cubes) - 1; i >= 0; i--) {
            homes[count] = home_of(search, cubes[i]);
            hashes[count++] = (struct hashed){(uint32_t)cubes[i], (int32_t)cell};
        }
    }

    const struct fault *fault = &search->grid->runtime->fault;
    const size_t together = search->grid->runtime->size == 1 ? count : 1;
#pragma omp critical(duplicates)
    for (size_t i = 0; i < count && fault->status == EKMAN_OK; i += together) {
        struct hashed *place = sparse_exchange_append(outgoing, homes[i], together);
        for (size_t k = 0; place != NULL && k < together; k++) {
            place[k] = hashes[i + k];
        }
    }
}

static ekman_status find_repeats(const struct search *search, struct received *repeats)
{
    ekman_runtime *runtime = search->grid->runtime;
    const int64_t count = search->grid->mesh.count;
    struct send_lists outgoing;
    TRY(sparse_exchange_open(runtime, sizeof(struct hashed), &outgoing));
#pragma omp parallel for num_threads(runtime_threads_for(runtime, 10 * count))
    for (int64_t first = 0; first < count; first += CELLS_AT_ONCE) {
        post_hashes(search, first, &outgoing);
    }
    TRY(runtime->fault.status);
    struct received incoming;
    TRY(sparse_exchange_deliver(&outgoing, search->scratch, &incoming));

    TRY(sparse_exchange_open(runtime, sizeof(struct hashed), &outgoing));
    TRY(return_repeats(search, &incoming, &outgoing));
    arena_free(incoming.items);
    return sparse_exchange_deliver(&outgoing, search->scratch, repeats);
}

static ekman_status collect_candidates(const struct search *search, const struct received *repeats,
                                       struct received *candidates)
{
    const ekman_grid *grid = search->grid;
    struct send_lists outgoing;
    TRY(sparse_exchange_open(grid->runtime, sizeof(struct candidate), &outgoing));
    for (size_t s = 0; s < repeats->count; s++) {
        const struct hashed repeat = ((const struct hashed *)repeats->items)[s];
        const bool masked = distribution_flags(grid->distribution, repeat.position) != 0;
        const int64_t precedence =
            grid->mesh.indices[repeat.position] + (masked ? DISTRIBUTION_MAX_CELLS : 0);
        struct candidate candidate = {0, precedence, search->places[repeat.position],
                                      grid->runtime->rank, repeat.position};
        uint64_t cubes[MAX_CUBES];
        for (int i = cubes_of(search, repeat.position, cubes) - 1; i >= 0; i--) {
            candidate.cube = cubes[i];
            if ((uint32_t)cubes[i] == repeat.hash) {
                TRY(sparse_exchange_post(&outgoing, home_of(search, cubes[i]), &candidate));
            }
        }
    }
    return sparse_exchange_deliver(&outgoing, search->scratch, candidates);
}

static bool coincide(const struct search *search, const struct cell_position *a,
                     const struct cell_position *b)
{
    const double tolerance =
        MIN(search->tolerance, WIDTH_FRACTION * (double)MIN(a->width, b->width));
    for (int k = 0; k < 3; k++) {
        if (fabs((double)a->point[k] - (double)b->point[k]) > tolerance) {
            return false;
        }
    }
    return true;
}

/* Compares the candidates of one cube, each with those that come before it. */
static ekman_status compare(const struct search *search, struct candidate *cube, size_t count,
                            struct send_lists *matches)
{
    for (size_t i = 0; i < count; i++) {
        cube[i].cube = (uint64_t)cube[i].precedence;
    }
    TRY(SORT(search->scratch, cube, count));

    for (size_t later = 1; later < count; later++) {
        for (size_t first = 0; cube[first].precedence < cube[later].precedence; first++) {
            if (coincide(search, &cube[first].where, &cube[later].where)) {
                const struct match match = {cube[first].precedence, cube[first].rank,
                                            cube[first].position, cube[later].position};
                TRY(sparse_exchange_post(matches, cube[later].rank, &match));
                break;
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status find_matches(const struct search *search, const struct received *incoming,
                                 struct received *matches)
{
    struct candidate *candidates = incoming->items;
    TRY(SORT(search->scratch, candidates, incoming->count));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(search->grid->runtime, sizeof(struct match), &outgoing));
    for (size_t first = 0, end = 0; first < incoming->count; first = end) {
        while (end < incoming->count && candidates[end].cube == candidates[first].cube) {
            end++;
        }
        TRY(compare(search, candidates + first, end - first, &outgoing));
    }
    return sparse_exchange_deliver(&outgoing, search->scratch, matches);
}

/* Each duplicate loses its role as a source, and is listed with the first cell in its place. */
static ekman_status mark_duplicates(const struct search *search, const struct received *incoming)
{
    ekman_grid *grid = search->grid;
    struct match *matches = incoming->items;
    TRY(SORT(search->scratch, matches, incoming->count));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(grid->runtime, sizeof(struct duplicate), &outgoing));
    for (size_t i = 0; i < incoming->count; i++) {
        uint8_t *role = &grid->mesh.roles[matches[i].position];
        if (*role & MESH_SOURCE) {
            *role &= (uint8_t)~MESH_SOURCE;
            grid->repairs[REPAIR_DUPLICATE]++;
            const struct duplicate duplicate = {grid->mesh.indices[matches[i].position],
                                                matches[i].first_position};
            TRY(sparse_exchange_post(&outgoing, matches[i].first_rank, &duplicate));
        }
    }
    struct received duplicates;
    TRY(sparse_exchange_deliver(&outgoing, grid->memory, &duplicates));
    grid->duplicates.items = duplicates.items;
    grid->duplicates.count = duplicates.count;
    TRY(SORT(search->scratch, grid->duplicates.items, grid->duplicates.count));
    return collective_add(grid->runtime, &grid->repairs[REPAIR_DUPLICATE], 1);
}

ekman_status duplicates_find(ekman_grid *grid, const struct cell_position *places)
{
    struct search search = {.grid = grid, .places = places};
    struct received repeats;
    struct received candidates;
    struct received matches;
    TRY(arena_create(grid->runtime->scratch, &search.scratch));
    TRY(choose_tolerance(&search));
    TRY(find_repeats(&search, &repeats));
    TRY(collect_candidates(&search, &repeats, &candidates));
    TRY(find_matches(&search, &candidates, &matches));
    TRY(mark_duplicates(&search, &matches));
    arena_destroy(search.scratch);
    return EKMAN_OK;
}

ekman_status duplicates_list_zonal(ekman_grid *grid)
{
    const struct zonal *zonal = grid->zonal;
    const struct lonlat_axis *lon = &zonal->lon;
    for (int32_t position = 0; lon->duplicate_count > 0 && position < grid->distribution->count;
         position++) {
        const struct zonal_cell cell = grid_zonal_cell(grid, position);
        if (lonlat_axis_is_duplicate(lon, cell.column)) {
            continue;
        }
        for (int32_t k = lon->next_duplicate[cell.column]; k >= 0; k = lon->next_duplicate[k]) {
            const struct duplicate entry = {zonal_index(zonal, cell.row, k), position};
            TRY(LIST_ADD(grid->memory, grid->duplicates, entry));
        }
    }
    return SORT(grid->memory, grid->duplicates.items, grid->duplicates.count);
}

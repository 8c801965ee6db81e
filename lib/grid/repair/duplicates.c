/* Finds duplicate cells. Space is cut into small cubes, and each cube has a home rank by its hash,
 * so duplicates meet there wherever they are held. Nearly every cell is alone in its cube. A first
 * round, with only the hashes, finds those that may not be, and only they are compared. */
#include "grid/repair/duplicates.h"

#include <string.h>

#include "base/sort.h"
#include "comm/collective.h"
#include "comm/sparse_exchange.h"
#include "grid/repair/duplicate_lists.h"
#include "grid/repair/halo.h"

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

/* Of the cells in one place, the one with the lowest precedence is the source. From the highest
 * bit down, a precedence says whether the cell has no area, is masked, or is misplaced, and then
 * has its halo_likelihood and its global index. */
static const int64_t WITHOUT_AREA = (int64_t)1 << 62;
static const int64_t MASKED = (int64_t)1 << 61;
static const int64_t MISPLACED = (int64_t)1 << 60;

struct search {
    ekman_grid *grid;
    struct cell_position *places;
    bool *is_misplaced; /* by position, as halo_is_misplaced says */
    double tolerance;
    struct arena *scratch;
};

struct hashed {
    uint32_t hash;
    int32_t position;
};

struct candidate {
    uint64_t cube;
    int64_t precedence;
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
    const bool is_source = search->grid->mesh.roles[position] & MESH_SOURCE;
    if (!(is_source && where->width >= MIN_WIDTH) && !search->is_misplaced[position]) {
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

/* Finds the misplaced cells. Those without an area get a position, which their centres give. */
static ekman_status find_misplaced(const struct search *search)
{
    const struct mesh *mesh = &search->grid->mesh;
    id_list rim = {0};
    TRY(halo_list_rim(search->grid, search->scratch, &rim));
    for (size_t i = 0; i < rim.count; i++) {
        const int32_t position = rim.items[i];
        if (halo_is_misplaced(mesh, position)) {
            search->is_misplaced[position] = true;
            search->places[position] = duplicates_position(mesh_centre(mesh, position),
                                                           (double)search->places[position].width);
        }
    }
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

static int64_t precedence_of(const struct search *search, int32_t position)
{
    const ekman_grid *grid = search->grid;
    const int64_t index = grid->mesh.indices[position];
    return (grid->mesh.roles[position] & MESH_SOURCE ? 0 : WITHOUT_AREA) +
           (distribution_flags(grid->distribution, position) != 0 ? MASKED : 0) +
           (search->is_misplaced[position] ? MISPLACED : 0) +
           halo_likelihood(grid->shape, index) * DISTRIBUTION_MAX_CELLS + index;
}

static ekman_status collect_candidates(const struct search *search, const struct received *repeats,
                                       struct received *candidates)
{
    const ekman_grid *grid = search->grid;
    struct send_lists outgoing;
    TRY(sparse_exchange_open(grid->runtime, sizeof(struct candidate), &outgoing));
    for (size_t s = 0; s < repeats->count; s++) {
        const struct hashed repeat = ((const struct hashed *)repeats->items)[s];
        struct candidate candidate = {0, precedence_of(search, repeat.position),
                                      search->places[repeat.position], grid->runtime->rank,
                                      repeat.position};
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

/* The corners of a misplaced cell say nothing of its width, so then the other cell's counts. */
static bool coincide(const struct search *search, const struct candidate *first,
                     const struct candidate *later)
{
    const struct cell_position *a = &first->where;
    const struct cell_position *b = &later->where;
    const bool only_later_is_misplaced = later->precedence & ~first->precedence & MISPLACED;
    const float width = only_later_is_misplaced ? a->width : MIN(a->width, b->width);
    const double tolerance = MIN(search->tolerance, WIDTH_FRACTION * (double)width);
    for (int k = 0; k < 3; k++) {
        if (fabs((double)a->point[k] - (double)b->point[k]) > tolerance) {
            return false;
        }
    }
    return width >= MIN_WIDTH;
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
        for (size_t first = 0; cube[first].precedence < MIN(cube[later].precedence, WITHOUT_AREA);
             first++) {
            if (coincide(search, &cube[first], &cube[later])) {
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

/* Each duplicate loses its role as a source, and reports to the first cell in its place. */
static ekman_status mark_duplicates(const struct search *search, const struct received *incoming,
                                    struct received *reports)
{
    ekman_grid *grid = search->grid;
    struct match *matches = incoming->items;
    TRY(SORT(search->scratch, matches, incoming->count));

    struct send_lists outgoing;
    LIST(struct duplicate) misplaced = {0};
    int64_t counts[3] = {0}; /* of the duplicates, those without an area, and those misplaced */
    TRY(sparse_exchange_open(grid->runtime, sizeof(struct duplicate_report), &outgoing));
    for (size_t i = 0; i < incoming->count; i++) {
        const int32_t position = (int32_t)matches[i].position;
        uint8_t *role = &grid->mesh.roles[position];
        if (*role & MESH_DUPLICATE) {
            continue;
        }
        const bool has_area = *role & MESH_SOURCE;
        const struct duplicate_report report = {
            grid->mesh.indices[position], matches[i].first_position, grid->runtime->rank, position,
            has_area && distribution_flags(grid->distribution, position) == 0};
        TRY(sparse_exchange_post(&outgoing, matches[i].first_rank, &report));
        if (search->is_misplaced[position] && !(matches[i].precedence & MISPLACED)) {
            const struct duplicate entry = {matches[i].precedence % DISTRIBUTION_MAX_CELLS,
                                            position};
            TRY(LIST_ADD(search->scratch, misplaced, entry));
        }
        *role = (uint8_t)((*role & ~MESH_SOURCE) | MESH_DUPLICATE);
        counts[0]++;
        counts[1] += !has_area;
    }
    TRY(sparse_exchange_deliver(&outgoing, search->scratch, reports));

    counts[2] = (int64_t)misplaced.count;
    TRY(collective_add(grid->runtime, counts, COUNT_OF(counts)));
    grid->repairs[REPAIR_DUPLICATE] = counts[0];
    grid->repairs[REPAIR_DROPPED] -= counts[1];
    return counts[2] > 0 ? halo_borrow_corners(grid, misplaced.items, misplaced.count) : EKMAN_OK;
}

ekman_status duplicates_find(ekman_grid *grid, struct cell_position *places)
{
    struct search search = {.grid = grid, .places = places};
    struct received repeats;
    struct received candidates;
    struct received matches;
    struct received reports;
    TRY(arena_create(grid->runtime->scratch, &search.scratch));
    TRY(choose_tolerance(&search));
    TRY(ALLOCATE_ZEROED(search.scratch, search.is_misplaced, grid->mesh.count));
    TRY(find_misplaced(&search));
    TRY(find_repeats(&search, &repeats));
    TRY(collect_candidates(&search, &repeats, &candidates));
    TRY(find_matches(&search, &candidates, &matches));
    TRY(mark_duplicates(&search, &matches, &reports));
    if (grid->repairs[REPAIR_DUPLICATE] > 0) {
        TRY(duplicate_lists_of_mesh(grid, search.scratch, &reports));
    }
    arena_destroy(search.scratch);
    return EKMAN_OK;
}

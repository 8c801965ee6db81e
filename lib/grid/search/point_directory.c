/* A distributed table of points. Space is cut into small cubes, each with a home rank by its hash.
 * A known point is entered in every cube within its reach, so a query goes to one cube only. */
#include "grid/search/point_directory.h"

#include "base/hash.h"
#include "comm/sparse_exchange.h"

/* A cube's side, in tolerances. One point in ten then reaches into a second cube. */
static const double CUBE_SIDE = 64;

struct entry {
    uint64_t link; /* its cube while it is sent; then the next entry of its chain, counted from 1 */
    int64_t number;
    vector point;
};

struct query {
    vector point;
    int64_t position;
};

struct answer {
    int64_t position;
    int64_t number;
};

struct point_directory {
    ekman_runtime *runtime;
    double tolerance;
    const struct entry *entries;
    const size_t *chains; /* the first entry of each, counted from 1; numbers rise along them */
    size_t chain_count;
};

static int64_t layer_of(double coordinate, double tolerance)
{
    return (int64_t)rint(coordinate / (CUBE_SIDE * tolerance));
}

/* Cubes that share a hash only cost comparisons. */
static uint64_t hash_of(int64_t x, int64_t y, int64_t z)
{
    return hash_integer(hash_integer((uint64_t)x, (uint64_t)y), (uint64_t)z);
}

static uint64_t cube_of(vector point, double tolerance)
{
    return hash_of(layer_of(point.x, tolerance), layer_of(point.y, tolerance),
                   layer_of(point.z, tolerance));
}

static int home_of(const ekman_runtime *runtime, uint64_t cube)
{
    return (int)(cube % (uint64_t)runtime->size);
}

static size_t chain_of(const struct point_directory *directory, uint64_t cube)
{
    return (size_t)(cube / (uint64_t)directory->runtime->size % directory->chain_count);
}

static ekman_status post_entries(struct send_lists *outgoing, vector point, int64_t number,
                                 double reach)
{
    for (int64_t x = layer_of(point.x - reach, reach); x <= layer_of(point.x + reach, reach); x++) {
        for (int64_t y = layer_of(point.y - reach, reach); y <= layer_of(point.y + reach, reach);
             y++) {
            for (int64_t z = layer_of(point.z - reach, reach);
                 z <= layer_of(point.z + reach, reach); z++) {
                const struct entry entry = {hash_of(x, y, z), number, point};
                TRY(sparse_exchange_post(outgoing, home_of(outgoing->runtime, entry.link), &entry));
            }
        }
    }
    return EKMAN_OK;
}

/* Numbers rise with the ranks, so entries arrive in their order. */
ekman_status point_directory_create(ekman_runtime *runtime, struct arena *arena,
                                    struct point_list known, double tolerance,
                                    struct point_directory **directory)
{
    struct send_lists outgoing;
    struct received incoming;
    TRY(sparse_exchange_open(runtime, sizeof(struct entry), &outgoing));
    for (int64_t k = 0; k < known.count; k++) {
        if (!isnan(known.points[k].x)) {
            TRY(post_entries(&outgoing, known.points[k], known.first + k, tolerance));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, arena, &incoming));

    struct entry *entries = incoming.items;
    size_t *chains;
    TRY(ALLOCATE_ZEROED(arena, chains, incoming.count + 1));
    TRY(ALLOCATE(arena, *directory, 1));
    **directory = (struct point_directory){runtime, tolerance, entries, chains, incoming.count + 1};
    for (size_t k = incoming.count; k > 0; k--) {
        size_t *first = &chains[chain_of(*directory, entries[k - 1].link)];
        entries[k - 1].link = *first;
        *first = k;
    }
    return EKMAN_OK;
}

/* Returns the entry at a point, or null. Any that is near enough is in the point's own cube. */
static const struct entry *look_up(const struct point_directory *directory, vector point)
{
    size_t next = directory->chains[chain_of(directory, cube_of(point, directory->tolerance))];
    while (next != 0) {
        const struct entry *entry = &directory->entries[next - 1];
        if (vector_distance(entry->point, point) <= directory->tolerance) {
            return entry;
        }
        next = (size_t)entry->link;
    }
    return NULL;
}

static ekman_status answer_all(const struct point_directory *directory,
                               const struct received *incoming, struct send_lists *outgoing)
{
    const struct query *queries = incoming->items;
    for (size_t s = 0; s < incoming->senders.count; s++) {
        const struct sparse_sender sender = incoming->senders.items[s];
        for (size_t k = sender.first; k < sender.first + sender.count; k++) {
            const struct entry *entry = look_up(directory, queries[k].point);
            if (entry != NULL) {
                TRY(sparse_exchange_post(outgoing, sender.rank,
                                         &(struct answer){queries[k].position, entry->number}));
            }
        }
    }
    return EKMAN_OK;
}

ekman_status point_directory_find(const struct point_directory *directory, const vector *points,
                                  int64_t count, double *numbers)
{
    ekman_runtime *runtime = directory->runtime;
    struct arena *scratch;
    struct send_lists outgoing;
    struct received incoming;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(sparse_exchange_open(runtime, sizeof(struct query), &outgoing));
    for (int64_t k = 0; k < count; k++) {
        numbers[k] = (double)NAN;
        if (!isnan(points[k].x)) {
            const int home = home_of(runtime, cube_of(points[k], directory->tolerance));
            TRY(sparse_exchange_post(&outgoing, home, &(struct query){points[k], k}));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));

    TRY(sparse_exchange_open(runtime, sizeof(struct answer), &outgoing));
    TRY(answer_all(directory, &incoming, &outgoing));
    arena_clear(scratch);
    TRY(sparse_exchange_deliver(&outgoing, scratch, &incoming));
    const struct answer *answers = incoming.items;
    for (size_t k = 0; k < incoming.count; k++) {
        numbers[answers[k].position] = (double)answers[k].number;
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status point_directory_list_distinct(ekman_runtime *runtime, struct arena *arena,
                                           struct point_list all, double tolerance,
                                           position_list *distinct)
{
    struct arena *scratch;
    struct point_directory *directory;
    double *lowest;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(point_directory_create(runtime, scratch, all, tolerance, &directory));
    TRY(ALLOCATE(scratch, lowest, all.count));
    TRY(point_directory_find(directory, all.points, all.count, lowest));
    for (int64_t k = 0; k < all.count; k++) {
        if (lowest[k] == (double)(all.first + k)) {
            TRY(LIST_ADD(arena, *distinct, k));
        }
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

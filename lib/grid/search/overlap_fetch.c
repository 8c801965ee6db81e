/* Sends each cell to the ranks whose bounding boxes it overlaps. */
#include "grid/search/overlap_fetch.h"

#include "comm/collective.h"
#include "grid/search/cell_migrate.h"
#include "grid/search/curve_partition.h"
#include "grid/search/rank_boxes.h"

enum {
    GROUP = 32,     /* cells that are looked up together: a bit each */
    FEW_BOXES = 16, /* up to this many are tested against every cell of a group */
};

/* If cells would on average be sent to more ranks than this, beyond a halo of some cells for each
 * rank, the cells that want them are scattered, and are regrouped first. */
static const double MAX_COPIES = 1.5;
static const double HALO_CELLS = 2000;

static void measure_batch(const struct selection *cells, int32_t first, struct bbox *boxes,
                          vector *centres)
{
    const struct mesh *mesh = &cells->mesh;
    const int count = MIN(BATCH_SIZE, mesh->count - first);
    struct batch_points middles;
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const bool selected = lane < count && (mesh->roles[first + lane] & cells->role);
        middles.lon[lane] = selected ? mesh->lon[first + lane] : 0;
        middles.lat[lane] = selected ? mesh->lat[first + lane] : 0;
    }
    batch_convert(&middles);

    struct polygon_batch batch;
    batch.width = 0;
    if (cells->role != MESH_HAS_CENTRE && mesh->width > 0) {
        mesh_load_batch(mesh, first, &batch);
    }
    struct bbox found[BATCH_SIZE];
    batch_boxes(&batch, &middles, found);

    for (int lane = 0; lane < count; lane++) {
        const int32_t cell = first + lane;
        const vector centre = batch_point(&middles, lane);
        if (centres != NULL) {
            centres[cell] = centre;
        }
        if (!(mesh->roles[cell] & cells->role)) {
            boxes[cell] = BBOX_EMPTY;
        } else if (batch.width == 0 || mesh_fits_batch(mesh, cell)) {
            boxes[cell] = found[lane];
        } else {
            vector corners[POLYGON_MAX_CORNERS];
            const struct polygon polygon = mesh_polygon(mesh, cell, corners);
            const struct bbox around = polygon.count > 0 ? polygon_box(polygon) : BBOX_EMPTY;
            boxes[cell] = bbox_around(centre, 0);
            bbox_include(&boxes[cell], &around);
        }
    }
}

void overlap_fetch_measure(const ekman_runtime *runtime, const struct selection *cells,
                           struct bbox *boxes, vector *centres)
{
    const struct mesh *mesh = &cells->mesh;
#pragma omp parallel for schedule(dynamic, 256)                                                    \
    num_threads(runtime_threads_for(runtime, 20 * (int64_t)mesh->count))
    for (int32_t batch = 0; batch < mesh_batch_count(mesh); batch++) {
        measure_batch(cells, batch * BATCH_SIZE, boxes, centres);
    }
}

/* This rank's cells, and the boxes in which other ranks want cells. */
struct fetch {
    ekman_runtime *runtime;
    struct arena *scratch;
    struct selection cells;
    struct bbox *boxes;
    struct rank_boxes held;
    struct remote_boxes remote;
};

/* One pass over the cells. It counts their copies, and fills whichever pointers are not null. */
struct pass {
    int64_t copies;
    struct cell_migration *migration; /* takes each cell to the ranks that want it */
    struct bbox *reached; /* by remote box: the cells that meet it, widened by `reach` */
    double reach;
};

/* A bit for each of the boxes that meets `wanted`. */
static uint32_t overlap_bits(const struct bbox *boxes, int count, const struct bbox *wanted)
{
    uint32_t bits = 0;
    for (int i = 0; i < count; i++) {
        bits |= (uint32_t)bbox_intersects(&boxes[i], wanted) << i;
    }
    return bits;
}

static void include_widened(const struct bbox *boxes, uint32_t bits, double reach,
                            struct bbox *around)
{
    for (; bits != 0; bits &= bits - 1) {
        const struct bbox *box = &boxes[__builtin_ctz(bits)];
        const struct bbox wider = bbox_widened(*box, reach * bbox_diagonal(box));
        bbox_include(around, &wider);
    }
}

/* `found` lists the remote boxes that any of the cells may meet. */
static ekman_status match_cells(const struct fetch *fetch, int32_t first, int count, id_list found,
                                struct pass *pass)
{
    const struct remote_boxes *remote = &fetch->remote;
    while (found.count > 0) {
        /* Takes one rank's boxes off the list. */
        const int rank = remote->ranks[found.items[0]];
        uint32_t wanted = 0;
        size_t others = 0;
        for (size_t i = 0; i < found.count; i++) {
            const int32_t b = found.items[i];
            if (remote->ranks[b] != rank) {
                found.items[others++] = b;
                continue;
            }
            const uint32_t bits = overlap_bits(fetch->boxes + first, count, &remote->boxes[b]);
            if (pass->reached != NULL) {
                include_widened(fetch->boxes + first, bits, pass->reach, &pass->reached[b]);
            }
            wanted |= bits;
        }
        found.count = others;

        pass->copies += __builtin_popcount(wanted);
        for (; wanted != 0 && pass->migration != NULL; wanted &= wanted - 1) {
            TRY(cell_migrate_post(pass->migration, rank, first + __builtin_ctz(wanted)));
        }
    }
    return EKMAN_OK;
}

/* Cells that follow one another mostly lie together, so one search serves a group of them. */
static ekman_status match_all(const struct fetch *fetch, struct pass *pass)
{
    struct bvh_search search = {.bvh = &fetch->remote.bvh, .scratch = fetch->scratch};
    for (int32_t batch = 0; batch < numbers_divide_up(fetch->cells.mesh.count, GROUP); batch++) {
        const int32_t first = batch * GROUP;
        const int count = MIN(GROUP, fetch->cells.mesh.count - first);
        struct bbox all = BBOX_EMPTY;
        for (int i = 0; i < count; i++) {
            bbox_include(&all, &fetch->boxes[first + i]);
        }
        if (bbox_is_empty(&all)) {
            continue;
        }
        TRY(bvh_find(&search, &all));
        if (search.found.count <= FEW_BOXES) {
            TRY(match_cells(fetch, first, count, search.found, pass));
            continue;
        }
        for (int32_t cell = first; cell < first + count; cell++) {
            if (!bbox_is_empty(&fetch->boxes[cell])) {
                TRY(bvh_find(&search, &fetch->boxes[cell]));
                TRY(match_cells(fetch, cell, 1, search.found, pass));
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status deliver(const struct fetch *fetch, struct arena *arena,
                            struct selection *fetched)
{
    struct cell_migration migration;
    TRY(cell_migrate_open(fetch->runtime, &fetch->cells, &migration));
    TRY(match_all(fetch, &(struct pass){.migration = &migration}));
    return cell_migrate_deliver(&migration, arena, fetched);
}

/* Reports to a rank how far the cells reach that meet one of the boxes that it wanted. */
struct reach_reply {
    struct bbox wanted;
    struct bbox reached;
};

/* Extends each wanted box to hold the boxes of the cells that meet it, each widened by `reach`
 * times its diagonal. The cells' owners compute that, so no cell moves for it. */
static ekman_status widen_wanted(const struct fetch *fetch, double reach,
                                 struct rank_boxes *summary)
{
    const struct remote_boxes *remote = &fetch->remote;
    struct pass pass = {.reach = reach};
    TRY(ALLOCATE(fetch->scratch, pass.reached, remote->count));
    for (int b = 0; b < remote->count; b++) {
        pass.reached[b] = BBOX_EMPTY;
    }
    TRY(match_all(fetch, &pass));

    struct send_lists outgoing;
    struct received incoming;
    TRY(sparse_exchange_open(fetch->runtime, sizeof(struct reach_reply), &outgoing));
    for (int b = 0; b < remote->count; b++) {
        const struct reach_reply answer = {remote->boxes[b], pass.reached[b]};
        if (!bbox_is_empty(&answer.reached)) {
            TRY(sparse_exchange_post(&outgoing, remote->ranks[b], &answer));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, fetch->scratch, &incoming));

    const struct reach_reply *answers = incoming.items;
    for (int b = 0; b < summary->count; b++) {
        const struct bbox wanted = summary->boxes[b];
        for (size_t i = 0; i < incoming.count; i++) {
            if (bbox_contains(&wanted, &answers[i].wanted) &&
                bbox_contains(&answers[i].wanted, &wanted)) {
                bbox_include(&summary->boxes[b], &answers[i].reached);
            }
        }
    }
    return EKMAN_OK;
}

/* Redistributes the cells along a space-filling curve. */
static ekman_status regroup(ekman_runtime *runtime, struct arena *arena, struct selection *cells)
{
    struct arena *scratch;
    struct bbox *boxes;
    struct splitters split;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, boxes, cells->mesh.count));
    overlap_fetch_measure(runtime, cells, boxes, NULL);
    TRY(curve_partition_create(runtime, scratch, boxes, cells->mesh.count, &split));

    struct cell_migration migration;
    TRY(cell_migrate_open(runtime, cells, &migration));
    for (int32_t cell = 0; cell < cells->mesh.count; cell++) {
        if (!bbox_is_empty(&boxes[cell])) {
            TRY(cell_migrate_post(&migration, curve_partition_rank(&split, &boxes[cell]), cell));
        }
    }
    arena_destroy(scratch);
    return cell_migrate_deliver(&migration, arena, cells);
}

/* Replaces `*boxes`, which may be null, by the box of each cell, and summarises those. */
static ekman_status measure(ekman_runtime *runtime, struct arena *arena,
                            const struct selection *cells, struct bbox **boxes,
                            struct rank_boxes *summary)
{
    arena_free(*boxes);
    TRY(ALLOCATE(arena, *boxes, cells->mesh.count));
    overlap_fetch_measure(runtime, cells, *boxes, NULL);
    return rank_boxes_create(runtime, arena, *boxes, cells->mesh.count, summary);
}

static ekman_status summarise_cells(ekman_runtime *runtime, struct arena *arena,
                                    const struct selection *cells, struct rank_boxes *summary)
{
    struct bbox *boxes = NULL;
    TRY(measure(runtime, arena, cells, &boxes, summary));
    arena_free(boxes);
    return EKMAN_OK;
}

/* A rank with cells everywhere would receive every request, so such cells are regrouped. */
static ekman_status start_fetch(ekman_runtime *runtime, const struct selection *cells,
                                struct fetch *fetch)
{
    bool scattered;
    *fetch = (struct fetch){.runtime = runtime, .cells = *cells};
    TRY(arena_create(runtime->scratch, &fetch->scratch));
    TRY(measure(runtime, fetch->scratch, &fetch->cells, &fetch->boxes, &fetch->held));
    TRY(rank_boxes_is_scattered(runtime, &fetch->held, &scattered));
    if (scattered) {
        TRY(regroup(runtime, fetch->scratch, &fetch->cells));
        TRY(measure(runtime, fetch->scratch, &fetch->cells, &fetch->boxes, &fetch->held));
    }
    return EKMAN_OK;
}

static ekman_status request(struct fetch *fetch, const struct rank_boxes *wanted)
{
    return rank_boxes_match(fetch->runtime, fetch->scratch, wanted, &fetch->held, &fetch->remote);
}

ekman_status overlap_fetch(ekman_runtime *runtime, struct arena *arena,
                           const struct selection *cells, const struct bbox *wanted,
                           int32_t wanted_count, struct selection *fetched)
{
    if (runtime->size == 1) {
        *fetched = *cells;
        return EKMAN_OK;
    }
    struct fetch fetch;
    struct rank_boxes summary;
    TRY(start_fetch(runtime, cells, &fetch));
    TRY(rank_boxes_create(runtime, fetch.scratch, wanted, wanted_count, &summary));
    TRY(request(&fetch, &summary));
    TRY(deliver(&fetch, arena, fetched));
    arena_destroy(fetch.scratch);
    return EKMAN_OK;
}

ekman_status overlap_fetch_regroup(ekman_runtime *runtime, struct arena *arena,
                                   struct selection *cells)
{
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    struct rank_boxes summary;
    bool scattered;
    TRY(summarise_cells(runtime, arena, cells, &summary));
    TRY(rank_boxes_is_scattered(runtime, &summary, &scattered));
    if (scattered) {
        TRY(regroup(runtime, arena, cells));
    }
    return EKMAN_OK;
}

/* Requests the cells that meet the `staying` ones, unless those should be regrouped first. */
static ekman_status try_in_place(struct fetch *fetch, const struct selection *staying,
                                 struct rank_boxes *summary, bool *suits)
{
    ekman_runtime *runtime = fetch->runtime;

    /* Where some ranks hold no cells, regrouping also balances the work. */
    int64_t idle = staying->mesh.count == 0;
    bool scattered;
    TRY(collective_max(runtime, &idle, 1));
    TRY(summarise_cells(runtime, fetch->scratch, staying, summary));
    TRY(rank_boxes_is_scattered(runtime, summary, &scattered));
    *suits = !idle && !scattered;
    if (!*suits) {
        return EKMAN_OK;
    }

    struct pass pass = {0};
    TRY(request(fetch, summary));
    TRY(match_all(fetch, &pass));
    int64_t counts[] = {pass.copies, fetch->cells.mesh.count};
    TRY(collective_add(runtime, counts, 2));
    *suits = (double)counts[0] <= MAX_COPIES * (double)counts[1] + HALO_CELLS * runtime->size;
    return EKMAN_OK;
}

ekman_status overlap_fetch_pair(ekman_runtime *runtime, struct arena *arena,
                                struct selection *staying, struct selection *moving, double reach)
{
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    struct fetch fetch;
    struct rank_boxes summary;
    bool suits;
    TRY(start_fetch(runtime, moving, &fetch));
    TRY(try_in_place(&fetch, staying, &summary, &suits));
    if (!suits) {
        TRY(regroup(runtime, arena, staying));
        TRY(summarise_cells(runtime, fetch.scratch, staying, &summary));
        TRY(request(&fetch, &summary));
    }

    if (reach > 0) {
        TRY(widen_wanted(&fetch, reach, &summary));
        TRY(request(&fetch, &summary));
    }
    TRY(deliver(&fetch, arena, moving));
    arena_destroy(fetch.scratch);
    return EKMAN_OK;
}

/* Moving cells by where they lie. */
#include "grid/search/overlap_fetch.h"

#include "comm/collective.h"
#include "grid/search/cell_migrate.h"
#include "grid/search/curve_partition.h"
#include "grid/search/rank_boxes.h"

enum {
    GROUP = 32,     /* cells that are looked up together: a bit each */
    FEW_BOXES = 16, /* that each cell of a group is worth testing against */
};

/* If cells would on average be sent to more ranks than this, beyond a rim of some cells for each
 * rank, the cells that want them are scattered, and are regrouped first. */
static const double MAX_COPIES = 1.5;
static const double RIM_CELLS = 2000;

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

ekman_status overlap_fetch_boxes(ekman_runtime *runtime, struct arena *arena,
                                 const struct selection *cells, struct bbox **boxes)
{
    TRY(ALLOCATE(arena, *boxes, cells->mesh.count));
    overlap_fetch_measure(runtime, cells, *boxes, NULL);
    return EKMAN_OK;
}

/* Which ranks want each of some cells. */
struct file_load {
    struct arena *scratch;
    struct selection cells;
    struct bbox *boxes;
    struct rank_boxes rank_boxes;
    struct remote_boxes remote;
};

/* One pass over the cells. It counts their copies, and does what else it has the means for. */
struct meeting {
    int64_t copies;
    struct cell_migration *migration; /* takes each cell to the ranks that want it */
    struct bbox *surrounds; /* by the atlas's box: the cells that meet it, widened by `reach` */
    double reach;
};

/* A bit for each of the boxes that meets `wanted`. */
static uint32_t meeting_bits(const struct bbox *boxes, int count, const struct bbox *wanted)
{
    uint32_t bits = 0;
    for (int i = 0; i < count; i++) {
        bits |= (uint32_t)bbox_intersects(&boxes[i], wanted) << i;
    }
    return bits;
}

static void surround(const struct bbox *boxes, uint32_t bits, double reach, struct bbox *around)
{
    for (; bits != 0; bits &= bits - 1) {
        const struct bbox *box = &boxes[__builtin_ctz(bits)];
        const struct bbox wider = bbox_widened(*box, reach * bbox_diagonal(box));
        bbox_include(around, &wider);
    }
}

/* `found` lists the atlas's boxes that any of the cells may meet. */
static ekman_status meet_cells(const struct file_load *demand, int32_t first, int count,
                               id_list found, struct meeting *meeting)
{
    const struct remote_boxes *remote = &demand->remote;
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
            const uint32_t bits = meeting_bits(demand->boxes + first, count, &remote->boxes[b]);
            if (meeting->surrounds != NULL) {
                surround(demand->boxes + first, bits, meeting->reach, &meeting->surrounds[b]);
            }
            wanted |= bits;
        }
        found.count = others;

        meeting->copies += __builtin_popcount(wanted);
        for (; wanted != 0 && meeting->migration != NULL; wanted &= wanted - 1) {
            TRY(cell_migrate_post(meeting->migration, rank, first + __builtin_ctz(wanted)));
        }
    }
    return EKMAN_OK;
}

/* Cells that follow one another mostly lie together, so one search serves a group of them. */
static ekman_status meet_demand(const struct file_load *demand, struct meeting *meeting)
{
    struct bvh_search search = {.bvh = &demand->remote.bvh, .scratch = demand->scratch};
    for (int32_t batch = 0; batch < numbers_divide_up(demand->cells.mesh.count, GROUP); batch++) {
        const int32_t first = batch * GROUP;
        const int count = MIN(GROUP, demand->cells.mesh.count - first);
        struct bbox all = BBOX_EMPTY;
        for (int i = 0; i < count; i++) {
            bbox_include(&all, &demand->boxes[first + i]);
        }
        if (bbox_is_empty(&all)) {
            continue;
        }
        TRY(bvh_find(&search, &all));
        if (search.found.count <= FEW_BOXES) {
            TRY(meet_cells(demand, first, count, search.found, meeting));
            continue;
        }
        for (int32_t cell = first; cell < first + count; cell++) {
            if (!bbox_is_empty(&demand->boxes[cell])) {
                TRY(bvh_find(&search, &demand->boxes[cell]));
                TRY(meet_cells(demand, cell, 1, search.found, meeting));
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status deliver(ekman_runtime *runtime, struct arena *arena,
                            const struct file_load *demand, struct selection *fetched)
{
    struct cell_migration migration;
    TRY(cell_migrate_open(runtime, &demand->cells, &migration));
    TRY(meet_demand(demand, &(struct meeting){.migration = &migration}));
    return cell_migrate_deliver(&migration, arena, fetched);
}

/* Tells a rank how far the cells reach that meet one of the boxes that it wanted. */
struct surrounding {
    struct bbox wanted;
    struct bbox reached;
};

/* Makes a wanted `rank_boxes` hold the boxes of the cells that meet it, each widened by `reach`
 * times its diagonal. The cells' holders work that out, so no cell moves for it. */
static ekman_status widen_cover(ekman_runtime *runtime, const struct file_load *demand,
                                double reach, struct rank_boxes *rank_boxes)
{
    const struct remote_boxes *remote = &demand->remote;
    struct meeting meeting = {.reach = reach};
    TRY(ALLOCATE(demand->scratch, meeting.surrounds, remote->count));
    for (int b = 0; b < remote->count; b++) {
        meeting.surrounds[b] = BBOX_EMPTY;
    }
    TRY(meet_demand(demand, &meeting));

    struct send_lists outgoing;
    struct received incoming;
    TRY(sparse_exchange_open(runtime, sizeof(struct surrounding), &outgoing));
    for (int b = 0; b < remote->count; b++) {
        const struct surrounding answer = {remote->boxes[b], meeting.surrounds[b]};
        if (!bbox_is_empty(&answer.reached)) {
            TRY(sparse_exchange_post(&outgoing, remote->ranks[b], &answer));
        }
    }
    TRY(sparse_exchange_deliver(&outgoing, demand->scratch, &incoming));

    const struct surrounding *answers = incoming.items;
    for (int b = 0; b < rank_boxes->count; b++) {
        const struct bbox wanted = rank_boxes->boxes[b];
        for (size_t i = 0; i < incoming.count; i++) {
            if (bbox_contains(&wanted, &answers[i].wanted) &&
                bbox_contains(&answers[i].wanted, &wanted)) {
                bbox_include(&rank_boxes->boxes[b], &answers[i].reached);
            }
        }
    }
    return EKMAN_OK;
}

/* Deals the cells out along a space-filling curve. */
static ekman_status regroup(ekman_runtime *runtime, struct arena *arena, struct selection *cells)
{
    struct arena *scratch;
    struct bbox *boxes;
    struct splitters split;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(overlap_fetch_boxes(runtime, scratch, cells, &boxes));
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

static ekman_status rank_boxes_cells(ekman_runtime *runtime, struct arena *arena,
                                     const struct selection *cells, struct rank_boxes *rank_boxes)
{
    struct bbox *boxes;
    TRY(overlap_fetch_boxes(runtime, arena, cells, &boxes));
    TRY(rank_boxes_create(runtime, arena, boxes, cells->mesh.count, rank_boxes));
    arena_free(boxes);
    return EKMAN_OK;
}

static ekman_status offer(ekman_runtime *runtime, struct file_load *demand)
{
    arena_free(demand->boxes);
    TRY(overlap_fetch_boxes(runtime, demand->scratch, &demand->cells, &demand->boxes));
    return rank_boxes_create(runtime, demand->scratch, demand->boxes, demand->cells.mesh.count,
                             &demand->rank_boxes);
}

/* A rank with cells everywhere would hear of all that is wanted, so such cells are regrouped. */
static ekman_status start_demand(ekman_runtime *runtime, const struct selection *cells,
                                 struct file_load *demand)
{
    bool scattered;
    *demand = (struct file_load){.cells = *cells};
    TRY(arena_create(runtime->scratch, &demand->scratch));
    TRY(offer(runtime, demand));
    TRY(rank_boxes_is_scattered(runtime, &demand->rank_boxes, &scattered));
    if (scattered) {
        TRY(regroup(runtime, demand->scratch, &demand->cells));
    }
    return scattered ? offer(runtime, demand) : EKMAN_OK;
}

static ekman_status want(ekman_runtime *runtime, struct file_load *demand,
                         const struct rank_boxes *wanted)
{
    return rank_boxes_match(runtime, demand->scratch, wanted, &demand->rank_boxes, &demand->remote);
}

ekman_status overlap_fetch(ekman_runtime *runtime, struct arena *arena,
                           const struct selection *cells, const struct bbox *wanted,
                           int32_t wanted_count, struct selection *fetched)
{
    if (runtime->size == 1) {
        *fetched = *cells;
        return EKMAN_OK;
    }
    struct file_load demand;
    struct rank_boxes rank_boxes;
    TRY(start_demand(runtime, cells, &demand));
    TRY(rank_boxes_create(runtime, demand.scratch, wanted, wanted_count, &rank_boxes));
    TRY(want(runtime, &demand, &rank_boxes));
    TRY(deliver(runtime, arena, &demand, fetched));
    arena_destroy(demand.scratch);
    return EKMAN_OK;
}

ekman_status overlap_fetch_regroup(ekman_runtime *runtime, struct arena *arena,
                                   struct selection *cells)
{
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    struct rank_boxes rank_boxes;
    bool scattered;
    TRY(rank_boxes_cells(runtime, arena, cells, &rank_boxes));
    TRY(rank_boxes_is_scattered(runtime, &rank_boxes, &scattered));
    return scattered ? regroup(runtime, arena, cells) : EKMAN_OK;
}

/* Makes the demand that for what meets the `staying` cells, unless they had better be regrouped. */
static ekman_status try_in_place(ekman_runtime *runtime, struct file_load *demand,
                                 const struct selection *staying, struct rank_boxes *rank_boxes,
                                 bool *suits)
{
    /* Where some ranks hold none of them, regrouping also shares out the work. */
    int64_t idle = staying->mesh.count == 0;
    bool scattered;
    TRY(collective_max(runtime, &idle, 1));
    TRY(rank_boxes_cells(runtime, demand->scratch, staying, rank_boxes));
    TRY(rank_boxes_is_scattered(runtime, rank_boxes, &scattered));
    *suits = !idle && !scattered;
    if (!*suits) {
        return EKMAN_OK;
    }

    struct meeting meeting = {0};
    TRY(want(runtime, demand, rank_boxes));
    TRY(meet_demand(demand, &meeting));
    int64_t counts[] = {meeting.copies, demand->cells.mesh.count};
    TRY(collective_add(runtime, counts, 2));
    *suits = (double)counts[0] <= MAX_COPIES * (double)counts[1] + RIM_CELLS * runtime->size;
    return EKMAN_OK;
}

ekman_status overlap_fetch_pair(ekman_runtime *runtime, struct arena *arena,
                                struct selection *staying, struct selection *moving, double reach)
{
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    struct file_load demand;
    struct rank_boxes rank_boxes;
    bool suits;
    TRY(start_demand(runtime, moving, &demand));
    TRY(try_in_place(runtime, &demand, staying, &rank_boxes, &suits));
    if (!suits) {
        TRY(regroup(runtime, arena, staying));
        TRY(rank_boxes_cells(runtime, demand.scratch, staying, &rank_boxes));
        TRY(want(runtime, &demand, &rank_boxes));
    }

    if (reach > 0) {
        TRY(widen_cover(runtime, &demand, reach, &rank_boxes));
        TRY(want(runtime, &demand, &rank_boxes));
    }
    TRY(deliver(runtime, arena, &demand, moving));
    arena_destroy(demand.scratch);
    return EKMAN_OK;
}

/* Moving cells by where they lie. */
#include "grid/search/overlap_fetch.h"

#include "comm/collective.h"
#include "grid/search/rank_boxes.h"
#include "grid/search/curve_partition.h"
#include "grid/search/cell_migrate.h"

enum {
    GROUP = 32,     /* cells that are looked up together: a bit each */
    FEW_BOXES = 16, /* that each cell of a group is worth testing against */
};

/* If cells would on average be sent to more ranks than this, beyond a rim of some cells for each
 * rank, the cells that want them are scattered, and are regrouped first. */
static const double MOST_COPIES = 1.5;
static const double RIM_CELLS = 2000;

static void measure_batch(const struct selection *cells, int32_t first, struct box *boxes,
                          vector *centres)
{
    const struct mesh *mesh = &cells->mesh;
    const int count = MIN(BATCH_SIZE, mesh->count - first);
    struct batch_places middles;
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const bool selected = lane < count && (mesh->roles[first + lane] & cells->role);
        middles.lon[lane] = selected ? mesh->lon[first + lane] : 0;
        middles.lat[lane] = selected ? mesh->lat[first + lane] : 0;
    }
    batch_convert(&middles);

    struct batch batch;
    batch.width = 0;
    if (cells->role != MESH_SITE && mesh->width > 0) {
        mesh_load_batch(mesh, first, &batch);
    }
    struct box found[BATCH_SIZE];
    batch_boxes(&batch, &middles, found);

    for (int lane = 0; lane < count; lane++) {
        const int32_t cell = first + lane;
        const vector centre = batch_point(&middles, lane);
        if (centres != NULL) {
            centres[cell] = centre;
        }
        if (!(mesh->roles[cell] & cells->role)) {
            boxes[cell] = BOX_EMPTY;
        } else if (batch.width == 0 || mesh_fits_batch(mesh, cell)) {
            boxes[cell] = found[lane];
        } else {
            vector corners[POLYGON_MOST_CORNERS];
            const struct polygon polygon = mesh_polygon(mesh, cell, corners);
            const struct box around = polygon.count > 0 ? polygon_box(polygon) : BOX_EMPTY;
            boxes[cell] = box_around(centre, 0);
            box_include(&boxes[cell], &around);
        }
    }
}

void near_measure(const ekman_runtime *runtime, const struct selection *cells, struct box *boxes,
                  vector *centres)
{
    const struct mesh *mesh = &cells->mesh;
#pragma omp parallel for schedule(dynamic, 256)                                                    \
    num_threads(runtime_threads_for(runtime, 20 * (int64_t)mesh->count))
    for (int32_t batch = 0; batch < mesh_batch_count(mesh); batch++) {
        measure_batch(cells, batch * BATCH_SIZE, boxes, centres);
    }
}

ekman_status near_boxes(ekman_runtime *runtime, struct arena *arena, const struct selection *cells,
                        struct box **boxes)
{
    TRY(ALLOCATE(arena, *boxes, cells->mesh.count));
    near_measure(runtime, cells, *boxes, NULL);
    return EKMAN_OK;
}

/* Which ranks want each of some cells. */
struct demand {
    struct arena *scratch;
    struct selection cells;
    struct box *boxes;
    struct cover cover;
    struct atlas atlas;
};

/* One pass over the cells. It counts their copies, and does what else it has the means for. */
struct meeting {
    int64_t copies;
    struct shipment *shipment; /* takes each cell to the ranks that want it */
    struct box *surrounds;     /* by the atlas's box: the cells that meet it, widened by `reach` */
    double reach;
};

/* A bit for each of the boxes that meets `wanted`. */
static uint32_t meeting_bits(const struct box *boxes, int count, const struct box *wanted)
{
    uint32_t bits = 0;
    for (int i = 0; i < count; i++) {
        bits |= (uint32_t)box_meets(&boxes[i], wanted) << i;
    }
    return bits;
}

static void surround(const struct box *boxes, uint32_t bits, double reach, struct box *around)
{
    for (; bits != 0; bits &= bits - 1) {
        const struct box *box = &boxes[__builtin_ctz(bits)];
        const struct box wider = box_widened(*box, reach * box_diagonal(box));
        box_include(around, &wider);
    }
}

/* `found` lists the atlas's boxes that any of the cells may meet. */
static ekman_status meet_cells(const struct demand *demand, int32_t first, int count, id_list found,
                               struct meeting *meeting)
{
    const struct atlas *atlas = &demand->atlas;
    while (found.count > 0) {
        /* Takes one rank's boxes off the list. */
        const int rank = atlas->ranks[found.items[0]];
        uint32_t wanted = 0;
        size_t others = 0;
        for (size_t i = 0; i < found.count; i++) {
            const int32_t b = found.items[i];
            if (atlas->ranks[b] != rank) {
                found.items[others++] = b;
                continue;
            }
            const uint32_t bits = meeting_bits(demand->boxes + first, count, &atlas->boxes[b]);
            if (meeting->surrounds != NULL) {
                surround(demand->boxes + first, bits, meeting->reach, &meeting->surrounds[b]);
            }
            wanted |= bits;
        }
        found.count = others;

        meeting->copies += __builtin_popcount(wanted);
        for (; wanted != 0 && meeting->shipment != NULL; wanted &= wanted - 1) {
            TRY(shipment_post(meeting->shipment, rank, first + __builtin_ctz(wanted)));
        }
    }
    return EKMAN_OK;
}

/* Cells that follow one another mostly lie together, so one search serves a group of them. */
static ekman_status meet_demand(const struct demand *demand, struct meeting *meeting)
{
    struct tree_search search = {.tree = &demand->atlas.tree, .scratch = demand->scratch};
    for (int32_t batch = 0; batch < numbers_divide_up(demand->cells.mesh.count, GROUP); batch++) {
        const int32_t first = batch * GROUP;
        const int count = MIN(GROUP, demand->cells.mesh.count - first);
        struct box all = BOX_EMPTY;
        for (int i = 0; i < count; i++) {
            box_include(&all, &demand->boxes[first + i]);
        }
        if (box_is_empty(&all)) {
            continue;
        }
        TRY(tree_find(&search, &all));
        if (search.found.count <= FEW_BOXES) {
            TRY(meet_cells(demand, first, count, search.found, meeting));
            continue;
        }
        for (int32_t cell = first; cell < first + count; cell++) {
            if (!box_is_empty(&demand->boxes[cell])) {
                TRY(tree_find(&search, &demand->boxes[cell]));
                TRY(meet_cells(demand, cell, 1, search.found, meeting));
            }
        }
    }
    return EKMAN_OK;
}

static ekman_status deliver(ekman_runtime *runtime, struct arena *arena,
                            const struct demand *demand, struct selection *fetched)
{
    struct shipment shipment;
    TRY(shipment_open(runtime, &demand->cells, &shipment));
    TRY(meet_demand(demand, &(struct meeting){.shipment = &shipment}));
    return shipment_deliver(&shipment, arena, fetched);
}

/* Tells a rank how far the cells reach that meet one of the boxes that it wanted. */
struct surrounding {
    struct box wanted;
    struct box reached;
};

/* Makes a wanted `cover` hold the boxes of the cells that meet it, each widened by `reach` times
 * its diagonal. The cells' holders work that out, so no cell moves for it. */
static ekman_status widen_cover(ekman_runtime *runtime, const struct demand *demand, double reach,
                                struct cover *cover)
{
    const struct atlas *atlas = &demand->atlas;
    struct meeting meeting = {.reach = reach};
    TRY(ALLOCATE(demand->scratch, meeting.surrounds, atlas->count));
    for (int b = 0; b < atlas->count; b++) {
        meeting.surrounds[b] = BOX_EMPTY;
    }
    TRY(meet_demand(demand, &meeting));

    struct outbox outbox;
    struct inbox inbox;
    TRY(mail_open(runtime, sizeof(struct surrounding), &outbox));
    for (int b = 0; b < atlas->count; b++) {
        const struct surrounding answer = {atlas->boxes[b], meeting.surrounds[b]};
        TRY(box_is_empty(&answer.reached) ? EKMAN_OK
                                          : mail_post(&outbox, atlas->ranks[b], &answer));
    }
    TRY(mail_deliver(&outbox, demand->scratch, &inbox));

    const struct surrounding *answers = inbox.items;
    for (int b = 0; b < cover->count; b++) {
        const struct box wanted = cover->boxes[b];
        for (size_t i = 0; i < inbox.count; i++) {
            if (box_holds(&wanted, &answers[i].wanted) && box_holds(&answers[i].wanted, &wanted)) {
                box_include(&cover->boxes[b], &answers[i].reached);
            }
        }
    }
    return EKMAN_OK;
}

/* Deals the cells out along a space-filling curve. */
static ekman_status regroup(ekman_runtime *runtime, struct arena *arena, struct selection *cells)
{
    struct arena *scratch;
    struct box *boxes;
    struct split split;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(near_boxes(runtime, scratch, cells, &boxes));
    TRY(curve_split(runtime, scratch, boxes, cells->mesh.count, &split));

    struct shipment shipment;
    TRY(shipment_open(runtime, cells, &shipment));
    for (int32_t cell = 0; cell < cells->mesh.count; cell++) {
        if (!box_is_empty(&boxes[cell])) {
            TRY(shipment_post(&shipment, curve_rank(&split, &boxes[cell]), cell));
        }
    }
    arena_destroy(scratch);
    return shipment_deliver(&shipment, arena, cells);
}

static ekman_status cover_cells(ekman_runtime *runtime, struct arena *arena,
                                const struct selection *cells, struct cover *cover)
{
    struct box *boxes;
    TRY(near_boxes(runtime, arena, cells, &boxes));
    TRY(cover_create(runtime, arena, boxes, cells->mesh.count, cover));
    arena_free(boxes);
    return EKMAN_OK;
}

static ekman_status offer(ekman_runtime *runtime, struct demand *demand)
{
    arena_free(demand->boxes);
    TRY(near_boxes(runtime, demand->scratch, &demand->cells, &demand->boxes));
    return cover_create(runtime, demand->scratch, demand->boxes, demand->cells.mesh.count,
                        &demand->cover);
}

/* A rank with cells everywhere would hear of all that is wanted, so such cells are regrouped. */
static ekman_status start_demand(ekman_runtime *runtime, const struct selection *cells,
                                 struct demand *demand)
{
    bool scattered;
    *demand = (struct demand){.cells = *cells};
    TRY(arena_create(runtime->scratch, &demand->scratch));
    TRY(offer(runtime, demand));
    TRY(cover_is_scattered(runtime, &demand->cover, &scattered));
    TRY(scattered ? regroup(runtime, demand->scratch, &demand->cells) : EKMAN_OK);
    return scattered ? offer(runtime, demand) : EKMAN_OK;
}

static ekman_status want(ekman_runtime *runtime, struct demand *demand, const struct cover *wanted)
{
    return cover_match(runtime, demand->scratch, wanted, &demand->cover, &demand->atlas);
}

ekman_status near_fetch(ekman_runtime *runtime, struct arena *arena, const struct selection *cells,
                        const struct box *wanted, int32_t wanted_count, struct selection *fetched)
{
    if (runtime->size == 1) {
        *fetched = *cells;
        return EKMAN_OK;
    }
    struct demand demand;
    struct cover cover;
    TRY(start_demand(runtime, cells, &demand));
    TRY(cover_create(runtime, demand.scratch, wanted, wanted_count, &cover));
    TRY(want(runtime, &demand, &cover));
    TRY(deliver(runtime, arena, &demand, fetched));
    arena_destroy(demand.scratch);
    return EKMAN_OK;
}

ekman_status near_group(ekman_runtime *runtime, struct arena *arena, struct selection *cells)
{
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    struct cover cover;
    bool scattered;
    TRY(cover_cells(runtime, arena, cells, &cover));
    TRY(cover_is_scattered(runtime, &cover, &scattered));
    return scattered ? regroup(runtime, arena, cells) : EKMAN_OK;
}

/* Makes the demand that for what meets the `staying` cells, unless they had better be regrouped. */
static ekman_status try_in_place(ekman_runtime *runtime, struct demand *demand,
                                 const struct selection *staying, struct cover *cover, bool *suits)
{
    /* Where some ranks hold none of them, regrouping also shares out the work. */
    int64_t idle = staying->mesh.count == 0;
    bool scattered;
    TRY(collective_max(runtime, &idle, 1));
    TRY(cover_cells(runtime, demand->scratch, staying, cover));
    TRY(cover_is_scattered(runtime, cover, &scattered));
    *suits = !idle && !scattered;
    if (!*suits) {
        return EKMAN_OK;
    }

    struct meeting meeting = {0};
    TRY(want(runtime, demand, cover));
    TRY(meet_demand(demand, &meeting));
    int64_t counts[] = {meeting.copies, demand->cells.mesh.count};
    TRY(collective_add(runtime, counts, 2));
    *suits = (double)counts[0] <= MOST_COPIES * (double)counts[1] + RIM_CELLS * runtime->size;
    return EKMAN_OK;
}

ekman_status near_pair(ekman_runtime *runtime, struct arena *arena, struct selection *staying,
                       struct selection *moving, double reach)
{
    if (runtime->size == 1) {
        return EKMAN_OK;
    }
    struct demand demand;
    struct cover cover;
    bool suits;
    TRY(start_demand(runtime, moving, &demand));
    TRY(try_in_place(runtime, &demand, staying, &cover, &suits));
    if (!suits) {
        TRY(regroup(runtime, arena, staying));
        TRY(cover_cells(runtime, demand.scratch, staying, &cover));
        TRY(want(runtime, &demand, &cover));
    }

    if (reach > 0) {
        TRY(widen_cover(runtime, &demand, reach, &cover));
        TRY(want(runtime, &demand, &cover));
    }
    TRY(deliver(runtime, arena, &demand, moving));
    arena_destroy(demand.scratch);
    return EKMAN_OK;
}

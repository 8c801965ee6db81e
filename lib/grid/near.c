/* Moving cells by where they lie. */
#include "grid/near.h"

#include <string.h>

#include "comm/collective.h"
#include "comm/mail.h"
#include "grid/cover.h"
#include "grid/curve.h"

enum {
    HEADER = 4, /* doubles before a cell's corners in the mail */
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

/* A cell travels as doubles: its index, its number of corners, its centre, and its corners. */
static ekman_status post_cell(struct outbox *outbox, int rank, const struct selection *cells,
                              int32_t cell)
{
    const struct mesh *mesh = &cells->mesh;
    const size_t count = cells->role != MESH_SITE ? mesh->corner_counts[cell] : 0;
    double *record = mail_append(outbox, rank, HEADER + 2 * count);
    TRY(ARENA_STATUS(record));
    record[0] = (double)mesh->indices[cell];
    record[1] = (double)count;
    record[2] = mesh->lon[cell];
    record[3] = mesh->lat[cell];
    for (size_t k = 0; k < count; k++) {
        record[HEADER + k] = mesh->corner_lon[mesh_start(mesh, cell) + (int64_t)k];
        record[HEADER + count + k] = mesh->corner_lat[mesh_start(mesh, cell) + (int64_t)k];
    }
    return EKMAN_OK;
}

static ekman_status receive_cells(struct outbox *outbox, struct arena *arena, enum mesh_role role,
                                  struct selection *cells)
{
    struct inbox inbox;
    TRY(mail_deliver(outbox, arena, &inbox));
    const double *records = inbox.items;

    LIST(int64_t) starts = {0};
    TRY(LIST_ADD(arena, starts, 0));
    for (size_t at = 0; at < inbox.count; at += HEADER + 2 * (size_t)records[at + 1]) {
        const int64_t end = starts.items[starts.count - 1] + (int64_t)records[at + 1];
        TRY(LIST_ADD(arena, starts, end));
    }
    if (starts.count > INT32_MAX) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT, "too many cells meet on one rank");
    }

    struct mesh mesh;
    TRY(mesh_allocate_ragged(arena, (int32_t)starts.count - 1, starts.items, &mesh));
    TRY(mesh_allocate_labels(arena, &mesh));
    for (int32_t cell = 0; cell < mesh.count; cell++) {
        const size_t count = (size_t)records[1];
        mesh.indices[cell] = (int64_t)records[0];
        mesh.corner_counts[cell] = (uint16_t)count;
        mesh.roles[cell] = (uint8_t)role;
        mesh.lon[cell] = records[2];
        mesh.lat[cell] = records[3];
        memcpy(mesh.corner_lon + mesh.starts[cell], records + HEADER, count * sizeof(double));
        memcpy(mesh.corner_lat + mesh.starts[cell], records + HEADER + count,
               count * sizeof(double));
        records += HEADER + 2 * count;
    }
    arena_free(inbox.items);
    *cells = (struct selection){mesh, role};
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

/* Posts each cell to the ranks that want it or, without an outbox, only counts the copies. */
static ekman_status meet_demand(const struct demand *demand, struct outbox *outbox, int64_t *copies)
{
    struct tree_search search = {.tree = &demand->atlas.tree, .scratch = demand->scratch};
    for (int32_t cell = 0; cell < demand->cells.mesh.count; cell++) {
        if (box_is_empty(&demand->boxes[cell])) {
            continue;
        }
        TRY(cover_find_ranks(&demand->atlas, &search, &demand->boxes[cell]));
        *copies += (int64_t)search.found.count;
        for (size_t i = 0; i < search.found.count && outbox != NULL; i++) {
            TRY(post_cell(outbox, search.found.items[i], &demand->cells, cell));
        }
    }
    return EKMAN_OK;
}

static ekman_status deliver(ekman_runtime *runtime, struct arena *arena,
                            const struct demand *demand, struct selection *fetched)
{
    struct outbox outbox;
    int64_t copies = 0;
    TRY(mail_open(runtime, sizeof(double), &outbox));
    TRY(meet_demand(demand, &outbox, &copies));
    return receive_cells(&outbox, arena, demand->cells.role, fetched);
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

    struct outbox outbox;
    TRY(mail_open(runtime, sizeof(double), &outbox));
    for (int32_t cell = 0; cell < cells->mesh.count; cell++) {
        if (!box_is_empty(&boxes[cell])) {
            TRY(post_cell(&outbox, curve_rank(&split, &boxes[cell]), cells, cell));
        }
    }
    arena_destroy(scratch);
    return receive_cells(&outbox, arena, cells->role, cells);
}

/* Covers the cells' boxes, each widened by `reach` times its diagonal. */
static ekman_status cover_cells(ekman_runtime *runtime, struct arena *arena,
                                const struct selection *cells, double reach, struct cover *cover)
{
    struct box *boxes;
    TRY(near_boxes(runtime, arena, cells, &boxes));
    for (int32_t i = 0; i < cells->mesh.count && reach > 0; i++) {
        boxes[i] =
            box_widened(boxes[i], box_is_empty(&boxes[i]) ? 0 : reach * box_diagonal(&boxes[i]));
    }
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
    TRY(cover_cells(runtime, arena, cells, 0, &cover));
    TRY(cover_is_scattered(runtime, &cover, &scattered));
    return scattered ? regroup(runtime, arena, cells) : EKMAN_OK;
}

/* Makes the demand that for what meets the `staying` cells, unless they had better be regrouped. */
static ekman_status try_in_place(ekman_runtime *runtime, struct demand *demand,
                                 const struct selection *staying, bool *suits)
{
    /* Where some ranks hold none of them, regrouping also shares out the work. */
    int64_t idle = staying->mesh.count == 0;
    bool scattered;
    struct cover cover;
    TRY(collective_max(runtime, &idle, 1));
    TRY(cover_cells(runtime, demand->scratch, staying, 0, &cover));
    TRY(cover_is_scattered(runtime, &cover, &scattered));
    *suits = !idle && !scattered;
    if (!*suits) {
        return EKMAN_OK;
    }

    int64_t counts[] = {0, demand->cells.mesh.count};
    TRY(want(runtime, demand, &cover));
    TRY(meet_demand(demand, NULL, &counts[0]));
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
    TRY(try_in_place(runtime, &demand, staying, &suits));
    if (!suits) {
        TRY(regroup(runtime, arena, staying));
        TRY(cover_cells(runtime, demand.scratch, staying, 0, &cover));
        TRY(want(runtime, &demand, &cover));
    }

    struct selection fetched;
    TRY(deliver(runtime, arena, &demand, &fetched));
    if (reach > 0) {
        TRY(cover_cells(runtime, demand.scratch, &fetched, reach, &cover));
        mesh_free(&fetched.mesh);
        TRY(want(runtime, &demand, &cover));
        TRY(deliver(runtime, arena, &demand, &fetched));
    }
    arena_destroy(demand.scratch);
    *moving = fetched;
    return EKMAN_OK;
}

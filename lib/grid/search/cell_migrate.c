/* Moves cells between ranks. A cell is sent as doubles: its index, its number of corners, its
 * centre, and its corners. Those that stay on their rank, as most do, are copied once instead. */
#include "grid/search/cell_migrate.h"

enum {
    INDEX,
    CORNER_COUNT,
    LON,
    LAT,
    HEADER
};

ekman_status cell_migrate_open(ekman_runtime *runtime, const struct selection *cells,
                               struct cell_migration *migration)
{
    *migration = (struct cell_migration){.cells = *cells};
    TRY(arena_create(runtime->scratch, &migration->scratch));
    return sparse_exchange_open(runtime, sizeof(double), &migration->outgoing);
}

static int corners_to_send(const struct selection *cells, int32_t cell)
{
    return cells->role != MESH_HAS_CENTRE ? cells->mesh.corner_counts[cell] : 0;
}

ekman_status cell_migrate_post(struct cell_migration *migration, int rank, int32_t cell)
{
    if (rank == migration->outgoing.runtime->rank) {
        return LIST_ADD(migration->scratch, migration->kept, cell);
    }
    const struct mesh *mesh = &migration->cells.mesh;
    const int count = corners_to_send(&migration->cells, cell);
    double *record = sparse_exchange_append(&migration->outgoing, rank, HEADER + 2 * (size_t)count);
    TRY(ARENA_STATUS(record));
    record[INDEX] = (double)mesh->indices[cell];
    record[CORNER_COUNT] = count;
    record[LON] = mesh->lon[cell];
    record[LAT] = mesh->lat[cell];
    for (int k = 0; k < count; k++) {
        record[HEADER + 2 * k] = mesh->corner_lon[mesh_start(mesh, cell) + k];
        record[HEADER + 2 * k + 1] = mesh->corner_lat[mesh_start(mesh, cell) + k];
    }
    return EKMAN_OK;
}

static ekman_status allocate_received(const struct cell_migration *migration,
                                      const struct received *incoming, struct arena *arena,
                                      struct mesh *mesh)
{
    LIST(int64_t) starts = {0};
    int64_t end = 0;
    TRY(LIST_RESERVE(arena, starts, 1 + migration->kept.count + incoming->count / HEADER));
    starts.items[starts.count++] = 0;
    for (size_t i = 0; i < migration->kept.count; i++) {
        end += corners_to_send(&migration->cells, migration->kept.items[i]);
        starts.items[starts.count++] = end;
    }
    const double *records = incoming->items;
    for (size_t at = 0; at < incoming->count;
         at += HEADER + 2 * (size_t)records[at + CORNER_COUNT]) {
        end += (int64_t)records[at + CORNER_COUNT];
        starts.items[starts.count++] = end;
    }
    if (starts.count > INT32_MAX) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT, "too many cells meet on one rank");
    }
    TRY(mesh_allocate_ragged(arena, (int32_t)starts.count - 1, starts.items, mesh));
    return mesh_allocate_labels(arena, mesh);
}

static void copy_cell(const struct mesh *from, int32_t own, const struct mesh *to, int32_t cell)
{
    to->indices[cell] = from->indices[own];
    to->lon[cell] = from->lon[own];
    to->lat[cell] = from->lat[own];
    for (int k = 0; k < to->corner_counts[cell]; k++) {
        to->corner_lon[to->starts[cell] + k] = from->corner_lon[mesh_start(from, own) + k];
        to->corner_lat[to->starts[cell] + k] = from->corner_lat[mesh_start(from, own) + k];
    }
}

/* Returns the next record. */
static const double *unpack_cell(const double *record, const struct mesh *to, int32_t cell)
{
    to->indices[cell] = (int64_t)record[INDEX];
    to->lon[cell] = record[LON];
    to->lat[cell] = record[LAT];
    record += HEADER;
    for (int64_t at = to->starts[cell]; at < to->starts[cell + 1]; at++) {
        to->corner_lon[at] = *record++;
        to->corner_lat[at] = *record++;
    }
    return record;
}

ekman_status cell_migrate_deliver(struct cell_migration *migration, struct arena *arena,
                                  struct selection *received)
{
    struct received incoming;
    struct mesh mesh;
    TRY(sparse_exchange_deliver(&migration->outgoing, migration->scratch, &incoming));
    TRY(allocate_received(migration, &incoming, arena, &mesh));

    const double *record = incoming.items;
    for (int32_t cell = 0; cell < mesh.count; cell++) {
        mesh.corner_counts[cell] = (uint16_t)mesh_corner_capacity(&mesh, cell);
        mesh.roles[cell] = (uint8_t)migration->cells.role;
        if ((size_t)cell < migration->kept.count) {
            copy_cell(&migration->cells.mesh, migration->kept.items[cell], &mesh, cell);
        } else {
            record = unpack_cell(record, &mesh, cell);
        }
    }
    *received = (struct selection){mesh, migration->cells.role};
    arena_destroy(migration->scratch);
    return EKMAN_OK;
}

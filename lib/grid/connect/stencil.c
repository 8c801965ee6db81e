/* Fetches the centres of neighbours by their indices, through a copy plan. */
#include "grid/connect/stencil.h"

#include "plan/exchange.h"

static bool row_is_within_face(const struct seams *seams, struct cell_ij middle)
{
    return middle.i >= STENCIL_REACH && middle.i + STENCIL_REACH < seams->columns &&
           middle.j >= 0 && middle.j < seams->rows;
}

/* The indices of one row of a cell's surroundings. */
static void row_around(const struct seams *seams, struct cell_ij middle, int64_t *indices)
{
    const bool plain = row_is_within_face(seams, middle);
    const int64_t index = plain ? seams_index(seams, middle) : 0;
    for (int di = -STENCIL_REACH; di <= STENCIL_REACH; di++) {
        indices[STENCIL_REACH + di] =
            plain ? index + di
                  : seams_index(seams, (struct cell_ij){middle.face, middle.i + di, middle.j});
    }
}

static ekman_status list_wanted(struct arena *arena, const int64_t *indices, size_t count,
                                struct stencil *stencil)
{
    /* Going row by row lets successive cells lengthen one run. */
    for (int dj = -STENCIL_REACH; dj <= STENCIL_REACH; dj++) {
        for (size_t k = 0; k < count; k++) {
            struct cell_ij middle = seams_ij(&stencil->seams, indices[k]);
            middle.j += dj;
            int64_t row[STENCIL_SIDE];
            row_around(&stencil->seams, middle, row);
            const int32_t length = row_is_within_face(&stencil->seams, middle) ? STENCIL_SIDE : 1;
            for (int i = 0; i < STENCIL_SIDE; i += length) {
                if (row[i] >= 0) {
                    TRY(runs_include(arena, &stencil->table, row[i], length));
                }
            }
        }
        TRY(runs_merge(arena, &stencil->table));
    }
    return EKMAN_OK;
}

ekman_status stencil_fetch(const ekman_grid *grid, struct arena *arena, const int64_t *indices,
                           size_t count, struct stencil *stencil)
{
    *stencil = (struct stencil){0};
    TRY(seams_find(grid, arena, &stencil->seams));
    TRY(list_wanted(arena, indices, count, stencil));
    int32_t total = 0;
    for (size_t i = 0; i < stencil->table.count; i++) {
        stencil->table.items[i].value = total;
        total += stencil->table.items[i].count;
    }

    /* A masked cell has a centre like any other. */
    struct arena *scratch;
    ekman_distribution *unmasked;
    ekman_plan *plan;
    double *lon;
    double *lat;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(distribution_without_mask(grid->distribution, scratch, &unmasked));
    TRY(plan_create_copy(unmasked, &stencil->table, total, scratch, &plan));
    TRY(ALLOCATE(scratch, lon, total));
    TRY(ALLOCATE(scratch, lat, total));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, grid->mesh.lon, lon));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, grid->mesh.lat, lat));

    TRY(ALLOCATE(arena, stencil->centres, total));
    for (int32_t k = 0; k < total; k++) {
        stencil->centres[k] = mesh_is_position(lon[k], lat[k]) ? trig_point(lon[k], lat[k])
                                                               : (vector){(double)NAN, 0, 0};
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

void stencil_surroundings(const struct stencil *stencil, int64_t index, struct surroundings *around)
{
    struct cell_ij middle = seams_ij(&stencil->seams, index);
    middle.j -= STENCIL_REACH;
    size_t hint = 0;
    for (int j = 0; j < STENCIL_SIDE; j++, middle.j++) {
        row_around(&stencil->seams, middle, around->indices[j]);
        for (int i = 0; i < STENCIL_SIDE; i++) {
            const int32_t place = runs_position(&stencil->table, around->indices[j][i], &hint);
            if (place >= 0 && !isnan(stencil->centres[place].x)) {
                around->centres[j][i] = stencil->centres[place];
            } else {
                around->indices[j][i] = -1;
            }
        }
    }
}

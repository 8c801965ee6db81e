/* Fetching centres by index, through a copy plan. */
#include "grid/connect/stencil.h"

#include "plan/exchange.h"

static bool row_is_within_face(const struct seams *seams, struct site middle)
{
    return middle.i >= LATTICE_REACH && middle.i + LATTICE_REACH < seams->columns &&
           middle.j >= 0 && middle.j < seams->rows;
}

/* The indices of one row of a cell's surroundings. */
static void row_around(const struct seams *seams, struct site middle, int64_t *indices)
{
    const bool plain = row_is_within_face(seams, middle);
    const int64_t index = plain ? seams_index(seams, middle) : 0;
    for (int di = -LATTICE_REACH; di <= LATTICE_REACH; di++) {
        indices[LATTICE_REACH + di] =
            plain ? index + di
                  : seams_index(seams, (struct site){middle.face, middle.i + di, middle.j});
    }
}

static ekman_status list_wanted(struct arena *arena, const int64_t *indices, size_t count,
                                struct lattice *lattice)
{
    /* Row by row, so that successive cells lengthen one run. */
    for (int dj = -LATTICE_REACH; dj <= LATTICE_REACH; dj++) {
        for (size_t k = 0; k < count; k++) {
            struct site middle = seams_site(&lattice->seams, indices[k]);
            middle.j += dj;
            int64_t row[LATTICE_SIDE];
            row_around(&lattice->seams, middle, row);
            const int32_t length = row_is_within_face(&lattice->seams, middle) ? LATTICE_SIDE : 1;
            for (int i = 0; i < LATTICE_SIDE; i += length) {
                TRY(row[i] >= 0 ? runs_include(arena, &lattice->table, row[i], length) : EKMAN_OK);
            }
        }
        TRY(runs_merge(arena, &lattice->table));
    }
    return EKMAN_OK;
}

ekman_status lattice_fetch(const ekman_grid *grid, struct arena *arena, const int64_t *indices,
                           size_t count, struct lattice *lattice)
{
    *lattice = (struct lattice){0};
    TRY(seams_find(grid, arena, &lattice->seams));
    TRY(list_wanted(arena, indices, count, lattice));
    int32_t total = 0;
    for (size_t i = 0; i < lattice->table.count; i++) {
        lattice->table.items[i].value = total;
        total += lattice->table.items[i].count;
    }

    /* A masked cell has a centre like any other. */
    struct arena *scratch;
    ekman_distribution *unmasked;
    ekman_plan *plan;
    double *lon;
    double *lat;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(distribution_without_mask(grid->distribution, scratch, &unmasked));
    TRY(plan_create_copy(unmasked, &lattice->table, total, scratch, &plan));
    TRY(ALLOCATE(scratch, lon, total));
    TRY(ALLOCATE(scratch, lat, total));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, grid->mesh.lon, lon));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, grid->mesh.lat, lat));

    TRY(ALLOCATE(arena, lattice->centres, total));
    for (int32_t k = 0; k < total; k++) {
        lattice->centres[k] = mesh_is_place(lon[k], lat[k]) ? trig_point(lon[k], lat[k])
                                                            : (vector){(double)NAN, 0, 0};
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

void lattice_surroundings(const struct lattice *lattice, int64_t index, struct surroundings *around)
{
    struct site middle = seams_site(&lattice->seams, index);
    middle.j -= LATTICE_REACH;
    size_t hint = 0;
    for (int j = 0; j < LATTICE_SIDE; j++, middle.j++) {
        row_around(&lattice->seams, middle, around->indices[j]);
        for (int i = 0; i < LATTICE_SIDE; i++) {
            const int32_t place = runs_position(&lattice->table, around->indices[j][i], &hint);
            if (place >= 0 && !isnan(lattice->centres[place].x)) {
                around->centres[j][i] = lattice->centres[place];
            } else {
                around->indices[j][i] = -1;
            }
        }
    }
}

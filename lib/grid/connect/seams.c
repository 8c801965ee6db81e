/* Every rank gathers the cells near the sides of the grid, called its border. From a few cells
 * along each side it steps one cell outward, and looks for the cell of the border that lies there.
 * If enough of them agree on how the indices map, that is the seam. */
#include "grid/connect/seams.h"

#include "base/sort.h"
#include "comm/collective.h"

enum {
    BORDER_DEPTH = 8, /* cells: halos of up to seven on both sides together */
    SAMPLES = 15,
    MIN_VOTES = 3,
    MAX_FACES = 64,
};

/* How near to the expected place a cell must lie, in steps. The lines of a cube bend by a fifth of
 * a step in the middle half of its edges. */
static const double MAX_MISS = 0.45;

struct border_cell {
    int64_t index;
    vector centre;
};

struct border {
    const struct seams *seams;
    struct border_cell *cells; /* in ascending index */
    int count;
};

struct cell_ij seams_ij(const struct seams *seams, int64_t index)
{
    const int64_t row = index / seams->columns;
    return (struct cell_ij){(int)(row / seams->rows), index % seams->columns, row % seams->rows};
}

/* The number of cells between `ij` and a side, which is negative beyond the side. */
static int64_t depth_from(const struct seams *seams, struct cell_ij ij, enum face_side side)
{
    const int64_t depths[] = {ij.i, seams->columns - 1 - ij.i, ij.j, seams->rows - 1 - ij.j};
    return depths[side];
}

static struct cell_ij ij_on(const struct seams *seams, int face, enum face_side side, int64_t along,
                            int64_t depth)
{
    const struct cell_ij by_side[] = {{face, depth, along},
                                      {face, seams->columns - 1 - depth, along},
                                      {face, along, depth},
                                      {face, along, seams->rows - 1 - depth}};
    return by_side[side];
}

static int64_t along_side(struct cell_ij ij, enum face_side side)
{
    return side < SIDE_SOUTH ? ij.j : ij.i;
}

int64_t seams_index(const struct seams *seams, struct cell_ij ij)
{
    /* A cell beyond a corner crosses two seams, and a fold may lead across a third. */
    for (int crossings = 0; crossings <= 3; crossings++) {
        enum face_side side = SIDE_WEST;
        while (side < SIDE_COUNT && depth_from(seams, ij, side) >= 0) {
            side++;
        }
        if (side == SIDE_COUNT) {
            return (ij.face * seams->rows + ij.j) * seams->columns + ij.i;
        }
        const struct seam *seam = &seams->list[ij.face * SIDE_COUNT + (int)side];
        if (seam->direction == 0) {
            break;
        }
        ij = ij_on(seams, seam->face, seam->side,
                   seam->direction * along_side(ij, side) + seam->shift,
                   seam->depth - 1 - depth_from(seams, ij, side));
    }
    return -1;
}

static ekman_status gather_border(const ekman_grid *grid, struct arena *scratch,
                                  struct border *border)
{
    const struct mesh *mesh = &grid->mesh;
    LIST(struct border_cell) mine = {0};
    for (int32_t position = 0; position < mesh->count; position++) {
        const struct cell_ij ij = seams_ij(border->seams, mesh->indices[position]);
        bool on_border = false;
        for (enum face_side side = SIDE_WEST; side < SIDE_COUNT; side++) {
            on_border |= depth_from(border->seams, ij, side) <= BORDER_DEPTH;
        }
        if (on_border && mesh_is_position(mesh->lon[position], mesh->lat[position]) &&
            !grid_is_copy(grid, position)) {
            const struct border_cell cell = {mesh->indices[position], mesh_centre(mesh, position)};
            TRY(LIST_ADD(scratch, mine, cell));
        }
    }

    struct gathered all;
    TRY(collective_gather(grid->runtime, scratch, mine.items, mine.count, sizeof *mine.items,
                          &all));
    border->cells = all.items;
    border->count = all.starts[grid->runtime->size];
    return SORT(scratch, border->cells, border->count);
}

/* The centre of the cell `depth` in from a side, or null if the border has no such cell. */
static const vector *centre_at(const struct border *border, int face, enum face_side side,
                               int64_t along, int64_t depth)
{
    const struct seams *seams = border->seams;
    const struct cell_ij ij = ij_on(seams, face, side, along, depth);
    if (ij.i < 0 || ij.i >= seams->columns || ij.j < 0 || ij.j >= seams->rows ||
        border->count == 0) {
        return NULL;
    }
    const int64_t index = seams_index(seams, ij);
    const struct border_cell *cell = border->cells;
    for (int count = border->count; count > 1; count -= count / 2) {
        cell += cell[count / 2].index <= index ? count / 2 : 0;
    }
    return cell->index == index ? &cell->centre : NULL;
}

/* Where the cell beyond a side would be, and how near to that a cell must lie. */
static bool step_beyond(const struct border *border, int face, enum face_side side, int64_t along,
                        vector *expected, double *reach)
{
    const vector *outer = centre_at(border, face, side, along, 0);
    const vector *inner = centre_at(border, face, side, along, 1);
    if (outer == NULL || inner == NULL) {
        return false;
    }
    *expected = vector_subtract(vector_scale(2 * vector_dot(*outer, *inner), *outer), *inner);
    *reach = MAX_MISS * vector_distance(*outer, *inner);
    return true;
}

/* How well a seam explains a side: the samples that it fits, less a little for how roughly. */
static double score(const struct border *border, int face, enum face_side side,
                    const int64_t *samples, struct seam seam)
{
    double votes = 0;
    for (int s = 0; s < SAMPLES; s++) {
        vector expected;
        double reach;
        const int64_t along = seam.direction * samples[s] + seam.shift;
        const vector *found = centre_at(border, seam.face, seam.side, along, seam.depth);
        const vector *next = centre_at(border, seam.face, seam.side, along, seam.depth + 1);
        if (found != NULL && next != NULL &&
            step_beyond(border, face, side, samples[s], &expected, &reach) &&
            vector_distance(*found, expected) < reach) {
            /* Going deeper on the far side must lead further away, not back. */
            const vector *own = centre_at(border, face, side, samples[s], 0);
            const bool leads_away =
                vector_dot(vector_subtract(*next, *found), vector_subtract(*found, *own)) > 0;
            votes += leads_away ? 1.5 - 0.5 * vector_distance(*found, expected) / reach : 0;
        }
    }
    return votes;
}

static const struct border_cell *find_nearest(const struct border *border, vector expected,
                                              double reach)
{
    const struct border_cell *nearest = NULL;
    double min = reach * reach;
    for (int k = 0; k < border->count; k++) {
        const double squared = vector_squared_distance(border->cells[k].centre, expected);
        if (squared < min) {
            min = squared;
            nearest = &border->cells[k];
        }
    }
    return nearest;
}

/* Each sample proposes the seams that would lead it to the cell beyond it. The best one wins. */
static struct seam find_seam(const struct border *border, int face, enum face_side side)
{
    const struct seams *seams = border->seams;
    const int64_t length = side < SIDE_SOUTH ? seams->rows : seams->columns;
    int64_t samples[SAMPLES];
    for (int s = 0; s < SAMPLES; s++) {
        samples[s] =
            length / 8 + (length - 2 * (length / 8)) * (2 * s + 1) / (2 * (int64_t)SAMPLES);
    }

    struct seam best = {0};
    double best_score = 1.25 * MIN_VOTES;
    for (int s = 0; s < SAMPLES; s++) {
        vector expected;
        double reach;
        const bool can_step = step_beyond(border, face, side, samples[s], &expected, &reach);
        const struct border_cell *cell = can_step ? find_nearest(border, expected, reach) : NULL;
        for (int option = 0; cell != NULL && option < 2 * SIDE_COUNT; option++) {
            const struct cell_ij ij = seams_ij(seams, cell->index);
            struct seam seam = {ij.face, (enum face_side)(option / 2), 0, option % 2 ? -1 : 1, 0};
            seam.depth = (int)MIN(depth_from(seams, ij, seam.side), BORDER_DEPTH);
            seam.shift = along_side(ij, seam.side) - seam.direction * samples[s];
            const double votes =
                seam.depth < BORDER_DEPTH ? score(border, face, side, samples, seam) : 0;
            if (votes > best_score) {
                best = seam;
                best_score = votes;
            }
        }
    }
    return best;
}

ekman_status seams_find(const ekman_grid *grid, struct arena *arena, struct seams *seams)
{
    const struct grid_shape shape = grid->shape;
    const int64_t face_count = shape.rank > 2 ? shape.lengths[0] : 1;
    if (face_count > MAX_FACES) {
        return FAIL(&grid->runtime->fault, EKMAN_ERROR_LIMIT,
                    "a grid of more than %d faces is past the limit", MAX_FACES);
    }
    *seams = (struct seams){.face_count = (int)face_count,
                            .columns = shape.lengths[shape.rank - 1],
                            .rows = shape.lengths[shape.rank - 2]};
    TRY(ALLOCATE_ZEROED(arena, seams->list, face_count * SIDE_COUNT));

    struct arena *scratch;
    struct border border = {.seams = seams};
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(gather_border(grid, scratch, &border));
    for (int k = 0; k < seams->face_count * SIDE_COUNT; k++) {
        seams->list[k] = find_seam(&border, k / SIDE_COUNT, (enum face_side)(k % SIDE_COUNT));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

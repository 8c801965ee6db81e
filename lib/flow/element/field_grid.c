/* Spaces: one for each list of elements, its sizes, and the shapes of the arrays that fit it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "flow/element/registry.h"
#include "flow/element/equivalence.h"
#include "flow/element/node_query.h"
#include "flow/element/field_grid.h"
#include "grid/cells/fingerprint.h"

enum {
    MOST_LEVELS = 1 << 24, /* as in an exchange */
    MOST_EXTENTS = 16,     /* that are shown in a message; Fortran allows 15 */
};

/* By its grid, as long as only one has named it. */
static ekman_status give_label(struct arena *arena, struct space *space)
{
    char *label = NULL;
    if (space->grid != NULL && space->grid->id != NULL) {
        TRY(text_append(arena, &label, "grid '%s'", space->grid->id));
    } else {
        for (int k = 0; k < space->element_count; k++) {
            const bool is_last = k + 1 == space->element_count;
            TRY(text_append(arena, &label, "%s%s",
                            k == 0    ? ""
                            : is_last ? " and "
                                      : ", ",
                            outline_label(space->elements[k]).text));
        }
    }
    space->label = label != NULL ? label : "a scalar";
    return EKMAN_OK;
}

static bool is_same(const struct space *a, const struct space *b)
{
    if (a->unknown_id != NULL || b->unknown_id != NULL) {
        return a->unknown_id != NULL && b->unknown_id != NULL &&
               strcmp(a->unknown_id, b->unknown_id) == 0;
    }
    return a->masking == b->masking && memcmp(a->elements, b->elements, sizeof a->elements) == 0;
}

static struct space *find(const struct atlas *atlas, const struct space *draft)
{
    for (size_t i = 0; i < atlas->spaces.count; i++) {
        if (is_same(atlas->spaces.items[i], draft)) {
            return atlas->spaces.items[i];
        }
    }
    return NULL;
}

static ekman_status add(struct atlas *atlas, const struct space *draft, struct space **space)
{
    TRY(DUPLICATE(atlas->memory, *space, draft, 1));
    return LIST_ADD(atlas->memory, atlas->spaces, *space);
}

ekman_status space_outline(struct atlas *atlas, const struct element *const *elements, int count,
                           const struct config_node *grid, const struct space **space)
{
    struct space draft = {
        .atlas = atlas, .grid = grid, .masking = space_mask_of(grid) != NULL ? grid : NULL};
    for (int k = 0; k < count; k++) {
        if (elements[k] != NULL) {
            draft.elements[draft.element_count++] = elements[k];
        }
    }

    struct space *found = find(atlas, &draft);
    if (found == NULL) {
        TRY(add(atlas, &draft, &found));
        TRY(give_label(atlas->memory, found));
    } else if (found->grid != NULL && found->grid != grid) {
        found->grid = NULL;
        TRY(give_label(atlas->memory, found));
    }
    *space = found;
    return EKMAN_OK;
}

ekman_status space_outline_unknown(struct atlas *atlas, const char *id, const struct space **space)
{
    const struct space draft = {.atlas = atlas, .unknown_id = id};
    struct space *found = find(atlas, &draft);
    if (found == NULL) {
        char *label = NULL;
        TRY(text_append(atlas->memory, &label, "grid '%s'", id));
        TRY(add(atlas, &draft, &found));
        found->label = label;
    }
    *space = found;
    return EKMAN_OK;
}

const struct element *space_domain(const struct space *space)
{
    for (int k = 0; k < space->element_count; k++) {
        if (space->elements[k]->kind == ELEMENT_DOMAIN) {
            return space->elements[k];
        }
    }
    return NULL;
}

/* The domain, then the axes: where the domain stands makes no difference within Ekman. */
static int list_extended(const struct space *space, const struct element **elements)
{
    int count = 0;
    if (space_domain(space) != NULL) {
        elements[count++] = space_domain(space);
    }
    for (int k = 0; k < space->element_count; k++) {
        if (space->elements[k]->kind == ELEMENT_AXIS) {
            elements[count++] = space->elements[k];
        }
    }
    return count;
}

bool space_matches(const struct space *space, const struct space *other)
{
    if (space->unknown_id != NULL || other->unknown_id != NULL) {
        return true;
    }
    const struct element *mine[SPACE_MOST_ELEMENTS];
    const struct element *theirs[SPACE_MOST_ELEMENTS];
    const int count = list_extended(space, mine);
    bool matches = count == list_extended(other, theirs);
    for (int k = 0; k < count && matches; k++) {
        matches = likeness_is_plausible(space->atlas, mine[k], theirs[k]);
    }
    for (int k = 0; k < count && matches; k++) {
        likeness_note(space->atlas, mine[k], theirs[k], SAME_SHARES);
    }
    return matches;
}

bool space_has_layout_of(const struct space *space, const struct space *other)
{
    return space->levels == other->levels && space->inner_levels == other->inner_levels &&
           space->distribution->global_size == other->distribution->global_size &&
           runs_are_equal(&space->distribution->order, &other->distribution->order);
}

static ekman_status find_spread(struct space *space)
{
    for (int k = 0; k < space->element_count; k++) {
        const struct element *element = space->elements[k];
        if (element->distribution != NULL && space->spread != NULL) {
            const struct element *axis = element->kind == ELEMENT_AXIS ? element : space->spread;
            return CONFIG_FAIL(axis->definition, axis->definition->place,
                               "%s and %s are both spread over the ranks, and a grid may have only "
                               "one such element; give every rank the whole of the axis",
                               outline_label(space->spread).text, outline_label(element).text);
        }
        space->spread = element->distribution != NULL ? element : space->spread;
    }
    return EKMAN_OK;
}

static ekman_status make_single_cell(struct atlas *atlas)
{
    const uint8_t copy = EKMAN_CELL_COPY;
    ekman_distribution *made;
    TRY(distribution_create_block(atlas->runtime, atlas->memory, 1, 0, 1,
                                  atlas->runtime->rank > 0 ? &copy : NULL, &made));
    atlas->single_cell = made;
    return EKMAN_OK;
}

/* Its fingerprint is those of its domain and axes, added in order to 0. */
ekman_status space_bind(struct atlas *atlas, struct space *space)
{
    TRY(find_spread(space));
    TRY(space->spread == NULL && atlas->single_cell == NULL ? make_single_cell(atlas) : EKMAN_OK);
    space->distribution = space->spread != NULL ? space->spread->distribution : atlas->single_cell;
    space->cells = space->distribution->count;

    int64_t levels = 1;
    space->inner_levels = 1;
    for (int k = 0; k < space->element_count; k++) {
        const struct element *element = space->elements[k];
        const bool is_spread = element->distribution != NULL;
        space->inner_levels = is_spread ? (int)levels : space->inner_levels;
        levels *= is_spread ? 1 : element->length;
        if (levels > MOST_LEVELS) {
            return FAIL(&atlas->runtime->fault, EKMAN_ERROR_LIMIT,
                        "the axes of %s make more than the limit of %d levels", space->label,
                        MOST_LEVELS);
        }
        if (element->kind != ELEMENT_SCALAR) {
            space->fingerprint = fingerprint_integer(space->fingerprint, element->fingerprint);
        }
    }
    space->levels = (int)levels;
    TRY(arena_check_size(&atlas->runtime->fault, (double)levels * space->cells * sizeof(double),
                         space->label));
    return space_arrange(atlas, space);
}

/* Whether extents, none of them 1, are those of the elements, a domain being one or two. */
static bool follows_elements(const struct space *space, int rank, const int64_t *extents)
{
    int next = 0;
    for (int k = 0; k < space->element_count; k++) {
        const struct holding *holding = &space->elements[k]->holding;
        if (holding->count == 1) {
            continue;
        }
        if (next < rank && extents[next] == holding->count) {
            next++;
        } else if (space->elements[k]->kind == ELEMENT_DOMAIN && next + 1 < rank &&
                   extents[next] * extents[next + 1] == holding->count &&
                   (holding->row_length == 0 || extents[next] == holding->row_length)) {
            next += 2;
        } else {
            return false;
        }
    }
    return true;
}

static bool fits(const struct space *space, int rank, const int64_t *shape)
{
    int64_t extents[MOST_EXTENTS];
    int count = 0;
    int64_t size = 1;
    for (int k = 0; k < rank; k++) {
        if (shape[k] < 0 || count == MOST_EXTENTS ||
            __builtin_mul_overflow(size, shape[k], &size)) {
            return false;
        }
        extents[count] = shape[k];
        count += shape[k] != 1;
    }
    if (space->cells == 0) {
        return size == 0 || space->array_size > 0; /* a halo round nothing has no one shape */
    }
    return size == space->array_size &&
           (count <= 1 || size == 0 || follows_elements(space, count, extents));
}

struct shape_text {
    char text[24 * MOST_EXTENTS];
};

static struct shape_text show(int rank, const int64_t *shape)
{
    struct shape_text shown = {"a single number"};
    size_t used = 0;
    for (int k = 0; k < MIN(rank, MOST_EXTENTS); k++) {
        used += (size_t)snprintf(shown.text + used, sizeof shown.text - used, "%s%" PRId64,
                                 k > 0 ? " x " : "", shape[k]);
    }
    return shown;
}

ekman_status space_check_array(struct fault *fault, const struct space *space, const char *field,
                               int rank, const int64_t *shape)
{
    if (fits(space, rank, shape)) {
        return EKMAN_OK;
    }
    int64_t wanted[SPACE_MOST_ELEMENTS + 1];
    int count = 0;
    for (int k = 0; k < space->element_count; k++) {
        const struct element *element = space->elements[k];
        const struct holding *holding = &element->holding;
        if (element->kind == ELEMENT_DOMAIN && holding->row_length > 0 && element->domain.nj > 1) {
            wanted[count++] = holding->row_length;
            wanted[count++] = holding->count / holding->row_length;
        } else if (element->kind != ELEMENT_SCALAR) {
            wanted[count++] = holding->count;
        }
    }
    return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                "field '%s' was given an array of the shape %s, but on rank %d %s needs %s", field,
                show(rank, shape).text, space->atlas->runtime->rank, space->label,
                show(count, wanted).text);
}

void space_apply_mask(const struct space *space, double *values)
{
    const uint8_t *mask = space->arrangement != NULL ? space->arrangement->mask : NULL;
    for (size_t i = 0; i < (size_t)space->cells * (size_t)space->levels && mask != NULL; i++) {
        values[i] = mask[i] ? values[i] : (double)NAN;
    }
}

struct extents extents_around(const struct space *space, int slot)
{
    struct extents extents = {1, 1, 1};
    for (int k = 0; k < space->element_count; k++) {
        const struct element *element = space->elements[k];
        if (k != slot && element->kind == ELEMENT_DOMAIN) {
            extents.cells = (size_t)element_count(element);
        } else if (k != slot) {
            *(k < slot ? &extents.before : &extents.after) *= (size_t)element->length;
        }
    }
    return extents;
}

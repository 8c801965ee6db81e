/* Spaces: one for each list of elements, its sizes, and the shapes of the arrays that fit it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "flow/element/equivalence.h"
#include "flow/element/field_grid.h"
#include "flow/element/node_query.h"
#include "flow/element/registry.h"
#include "grid/cells/fingerprint.h"

enum {
    MAX_LEVELS = 1 << 24, /* as in an exchange */
    MAX_EXTENTS = 16,     /* that are shown in a message; Fortran allows 15 */
};

/* By its grid, as long as only one has named it. */
static ekman_status give_label(struct arena *arena, struct field_grid *field_grid)
{
    char *label = NULL;
    if (field_grid->grid != NULL && field_grid->grid->id != NULL) {
        TRY(text_append(arena, &label, "grid '%s'", field_grid->grid->id));
    } else {
        for (int k = 0; k < field_grid->element_count; k++) {
            const bool is_last = k + 1 == field_grid->element_count;
            TRY(text_append(arena, &label, "%s%s",
                            k == 0    ? ""
                            : is_last ? " and "
                                      : ", ",
                            node_query_label(field_grid->elements[k]).text));
        }
    }
    field_grid->label = label != NULL ? label : "a scalar";
    return EKMAN_OK;
}

static bool is_same(const struct field_grid *a, const struct field_grid *b)
{
    if (a->unknown_id != NULL || b->unknown_id != NULL) {
        return a->unknown_id != NULL && b->unknown_id != NULL &&
               strcmp(a->unknown_id, b->unknown_id) == 0;
    }
    return a->masking == b->masking && memcmp(a->elements, b->elements, sizeof a->elements) == 0;
}

static struct field_grid *find(const struct grid_registry *registry, const struct field_grid *draft)
{
    for (size_t i = 0; i < registry->field_grids.count; i++) {
        if (is_same(registry->field_grids.items[i], draft)) {
            return registry->field_grids.items[i];
        }
    }
    return NULL;
}

static ekman_status add(struct grid_registry *registry, const struct field_grid *draft,
                        struct field_grid **field_grid)
{
    TRY(DUPLICATE(registry->memory, *field_grid, draft, 1));
    return LIST_ADD(registry->memory, registry->field_grids, *field_grid);
}

ekman_status field_grid_resolve(struct grid_registry *registry,
                                const struct element *const *elements, int count,
                                const struct config_node *grid,
                                const struct field_grid **field_grid)
{
    struct field_grid draft = {.registry = registry,
                               .grid = grid,
                               .masking = field_grid_mask_of(grid) != NULL ? grid : NULL};
    for (int k = 0; k < count; k++) {
        if (elements[k] != NULL) {
            draft.elements[draft.element_count++] = elements[k];
        }
    }

    struct field_grid *found = find(registry, &draft);
    if (found == NULL) {
        TRY(add(registry, &draft, &found));
        TRY(give_label(registry->memory, found));
    } else if (found->grid != NULL && found->grid != grid) {
        found->grid = NULL;
        TRY(give_label(registry->memory, found));
    }
    *field_grid = found;
    return EKMAN_OK;
}

ekman_status field_grid_resolve_unknown(struct grid_registry *registry, const char *id,
                                        const struct field_grid **field_grid)
{
    const struct field_grid draft = {.registry = registry, .unknown_id = id};
    struct field_grid *found = find(registry, &draft);
    if (found == NULL) {
        char *label = NULL;
        TRY(text_append(registry->memory, &label, "grid '%s'", id));
        TRY(add(registry, &draft, &found));
        found->label = label;
    }
    *field_grid = found;
    return EKMAN_OK;
}

const struct element *field_grid_domain(const struct field_grid *field_grid)
{
    for (int k = 0; k < field_grid->element_count; k++) {
        if (field_grid->elements[k]->kind == ELEMENT_DOMAIN) {
            return field_grid->elements[k];
        }
    }
    return NULL;
}

/* The domain, then the axes: where the domain stands makes no difference within Ekman. */
static int list_extended(const struct field_grid *field_grid, const struct element **elements)
{
    int count = 0;
    if (field_grid_domain(field_grid) != NULL) {
        elements[count++] = field_grid_domain(field_grid);
    }
    for (int k = 0; k < field_grid->element_count; k++) {
        if (field_grid->elements[k]->kind == ELEMENT_AXIS) {
            elements[count++] = field_grid->elements[k];
        }
    }
    return count;
}

bool field_grid_matches(const struct field_grid *field_grid, const struct field_grid *other)
{
    if (field_grid->unknown_id != NULL || other->unknown_id != NULL) {
        return true;
    }
    const struct element *mine[FIELD_GRID_MAX_ELEMENTS];
    const struct element *theirs[FIELD_GRID_MAX_ELEMENTS];
    const int count = list_extended(field_grid, mine);
    bool matches = count == list_extended(other, theirs);
    for (int k = 0; k < count && matches; k++) {
        matches = equivalence_is_plausible(field_grid->registry, mine[k], theirs[k]);
    }
    for (int k = 0; k < count && matches; k++) {
        equivalence_note(field_grid->registry, mine[k], theirs[k], SAME_DECOMPOSITION);
    }
    return matches;
}

bool field_grid_has_layout_of(const struct field_grid *field_grid, const struct field_grid *other)
{
    return field_grid->levels == other->levels && field_grid->inner_levels == other->inner_levels &&
           field_grid->distribution->global_size == other->distribution->global_size &&
           runs_are_equal(&field_grid->distribution->order, &other->distribution->order);
}

static ekman_status find_distributed(struct field_grid *field_grid)
{
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct element *element = field_grid->elements[k];
        if (element->distribution != NULL && field_grid->distributed != NULL) {
            const struct element *axis =
                element->kind == ELEMENT_AXIS ? element : field_grid->distributed;
            return CONFIG_FAIL(axis->definition, axis->definition->place,
                               "%s and %s are both spread over the ranks, and a grid may have only "
                               "one such element; give every rank the whole of the axis",
                               node_query_label(field_grid->distributed).text,
                               node_query_label(element).text);
        }
        field_grid->distributed = element->distribution != NULL ? element : field_grid->distributed;
    }
    return EKMAN_OK;
}

static ekman_status make_single_cell(struct grid_registry *registry)
{
    const uint8_t copy = EKMAN_CELL_COPY;
    ekman_distribution *made;
    TRY(distribution_create_block(registry->runtime, registry->memory, 1, 0, 1,
                                  registry->runtime->rank > 0 ? &copy : NULL, &made));
    registry->single_cell = made;
    return EKMAN_OK;
}

/* Its fingerprint is those of its domain and axes, added in order to 0. */
ekman_status field_grid_setup(struct grid_registry *registry, struct field_grid *field_grid)
{
    TRY(find_distributed(field_grid));
    if (field_grid->distributed == NULL && registry->single_cell == NULL) {
        TRY(make_single_cell(registry));
    }
    field_grid->distribution = field_grid->distributed != NULL
                                   ? field_grid->distributed->distribution
                                   : registry->single_cell;
    field_grid->cells = field_grid->distribution->count;

    int64_t levels = 1;
    field_grid->inner_levels = 1;
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct element *element = field_grid->elements[k];
        const bool is_distributed = element->distribution != NULL;
        field_grid->inner_levels = is_distributed ? (int)levels : field_grid->inner_levels;
        levels *= is_distributed ? 1 : element->length;
        if (levels > MAX_LEVELS) {
            return FAIL(&registry->runtime->fault, EKMAN_ERROR_LIMIT,
                        "the axes of %s make more than the limit of %d levels", field_grid->label,
                        MAX_LEVELS);
        }
        if (element->kind != ELEMENT_SCALAR) {
            field_grid->fingerprint = hash_integer(field_grid->fingerprint, element->fingerprint);
        }
    }
    field_grid->levels = (int)levels;
    TRY(arena_check_size(&registry->runtime->fault,
                         (double)levels * field_grid->cells * sizeof(double), field_grid->label));
    return field_grid_make_layout(registry, field_grid);
}

/* Whether extents, none of them 1, are those of the elements, a domain being one or two. */
static bool follows_elements(const struct field_grid *field_grid, int rank, const int64_t *extents)
{
    int next = 0;
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct local_layout *local_layout = &field_grid->elements[k]->local_layout;
        if (local_layout->count == 1) {
            continue;
        }
        if (next < rank && extents[next] == local_layout->count) {
            next++;
        } else if (field_grid->elements[k]->kind == ELEMENT_DOMAIN && next + 1 < rank &&
                   extents[next] * extents[next + 1] == local_layout->count &&
                   (local_layout->row_length == 0 || extents[next] == local_layout->row_length)) {
            next += 2;
        } else {
            return false;
        }
    }
    return true;
}

static bool fits(const struct field_grid *field_grid, int rank, const int64_t *shape)
{
    int64_t extents[MAX_EXTENTS];
    int count = 0;
    int64_t size = 1;
    for (int k = 0; k < rank; k++) {
        if (shape[k] < 0 || count == MAX_EXTENTS || __builtin_mul_overflow(size, shape[k], &size)) {
            return false;
        }
        extents[count] = shape[k];
        count += shape[k] != 1;
    }
    if (field_grid->cells == 0) {
        return size == 0 || field_grid->array_size > 0; /* a halo round nothing has no one shape */
    }
    return size == field_grid->array_size &&
           (count <= 1 || size == 0 || follows_elements(field_grid, count, extents));
}

struct shape_text {
    char text[24 * MAX_EXTENTS];
};

static struct shape_text show(int rank, const int64_t *shape)
{
    struct shape_text shown = {"a single number"};
    size_t used = 0;
    for (int k = 0; k < MIN(rank, MAX_EXTENTS); k++) {
        used += (size_t)snprintf(shown.text + used, sizeof shown.text - used, "%s%" PRId64,
                                 k > 0 ? " x " : "", shape[k]);
    }
    return shown;
}

ekman_status field_grid_check_array(struct fault *fault, const struct field_grid *field_grid,
                                    const char *field, int rank, const int64_t *shape)
{
    if (fits(field_grid, rank, shape)) {
        return EKMAN_OK;
    }
    int64_t wanted[FIELD_GRID_MAX_ELEMENTS + 1];
    int count = 0;
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct element *element = field_grid->elements[k];
        const struct local_layout *local_layout = &element->local_layout;
        if (element->kind == ELEMENT_DOMAIN && local_layout->row_length > 0 &&
            element->domain.nj > 1) {
            wanted[count++] = local_layout->row_length;
            wanted[count++] = local_layout->count / local_layout->row_length;
        } else if (element->kind != ELEMENT_SCALAR) {
            wanted[count++] = local_layout->count;
        }
    }
    return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                "field '%s' was given an array of the shape %s, but on rank %d %s needs %s", field,
                show(rank, shape).text, field_grid->registry->runtime->rank, field_grid->label,
                show(count, wanted).text);
}

void field_grid_apply_mask(const struct field_grid *field_grid, double *values)
{
    const uint8_t *mask = field_grid->array_layout != NULL ? field_grid->array_layout->mask : NULL;
    for (size_t i = 0; i < (size_t)field_grid->cells * (size_t)field_grid->levels && mask != NULL;
         i++) {
        values[i] = mask[i] ? values[i] : (double)NAN;
    }
}

struct extents extents_around(const struct field_grid *field_grid, int slot)
{
    struct extents extents = {1, 1, 1};
    for (int k = 0; k < field_grid->element_count; k++) {
        const struct element *element = field_grid->elements[k];
        if (k != slot && element->kind == ELEMENT_DOMAIN) {
            extents.cells = (size_t)element_count(element);
        } else if (k != slot) {
            *(k < slot ? &extents.before : &extents.after) *= (size_t)element->length;
        }
    }
    return extents;
}

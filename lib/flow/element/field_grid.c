/* Makes one field grid for each list of elements, and checks the shapes of arrays against it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "flow/element/equivalence.h"
#include "flow/element/field_grid.h"
#include "flow/element/node_query.h"

enum {
    MAX_LEVELS = 1 << 24, /* as in an exchange */
    MAX_EXTENTS = 16,     /* the most that a message shows; Fortran allows 15 */
};

/* Labels a field grid by the id of its <grid> if just one has named it, else by its elements. */
static ekman_status set_label(struct arena *arena, struct field_grid *grid)
{
    const char *id = grid->node != NULL ? grid->node->id : grid->unknown_id;
    char *label = NULL;
    if (id != NULL) {
        TRY(text_append(arena, &label, "grid '%s'", id));
    }
    for (int k = 0; k < grid->element_count && id == NULL; k++) {
        const char *separator = k == 0 ? "" : k + 1 == grid->element_count ? " and " : ", ";
        TRY(text_append(arena, &label, "%s%s", separator,
                        node_query_label(grid->elements[k]).text));
    }
    grid->label = label != NULL ? label : "a scalar";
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

static ekman_status find_or_add(const struct field_grid *wanted, const struct field_grid **grid)
{
    struct grid_registry *registry = wanted->registry;
    for (size_t i = 0; i < registry->field_grids.count; i++) {
        struct field_grid *known = registry->field_grids.items[i];
        if (!is_same(known, wanted)) {
            continue;
        }
        *grid = known;
        if (known->node == NULL || known->node == wanted->node) {
            return EKMAN_OK;
        }
        known->node = NULL;
        return set_label(registry->memory, known);
    }

    struct field_grid *added;
    TRY(DUPLICATE(registry->memory, added, wanted, 1));
    TRY(LIST_ADD(registry->memory, registry->field_grids, added));
    *grid = added;
    return set_label(registry->memory, added);
}

ekman_status field_grid_resolve(struct grid_registry *registry,
                                const struct element *const *elements, int count,
                                const struct config_node *node, const struct field_grid **grid)
{
    struct field_grid wanted = {.registry = registry, .node = node};
    wanted.masking = field_grid_mask_of(node) != NULL ? node : NULL;
    for (int k = 0; k < count; k++) {
        if (elements[k] != NULL) {
            wanted.elements[wanted.element_count++] = elements[k];
        }
    }
    return find_or_add(&wanted, grid);
}

ekman_status field_grid_resolve_unknown(struct grid_registry *registry, const char *id,
                                        const struct field_grid **grid)
{
    return find_or_add(&(struct field_grid){.registry = registry, .unknown_id = id}, grid);
}

const struct element *field_grid_domain(const struct field_grid *grid)
{
    for (int k = 0; k < grid->element_count; k++) {
        if (grid->elements[k]->kind == ELEMENT_DOMAIN) {
            return grid->elements[k];
        }
    }
    return NULL;
}

/* Lists the domain and then the axes. The domain's position does not affect Ekman's own order. */
static int list_domain_and_axes(const struct field_grid *grid, const struct element **elements)
{
    int count = 0;
    if (field_grid_domain(grid) != NULL) {
        elements[count++] = field_grid_domain(grid);
    }
    for (int k = 0; k < grid->element_count; k++) {
        if (grid->elements[k]->kind == ELEMENT_AXIS) {
            elements[count++] = grid->elements[k];
        }
    }
    return count;
}

bool field_grid_matches(const struct field_grid *grid, const struct field_grid *other)
{
    if (grid->unknown_id != NULL || other->unknown_id != NULL) {
        return true;
    }
    const struct element *mine[FIELD_GRID_MAX_ELEMENTS];
    const struct element *theirs[FIELD_GRID_MAX_ELEMENTS];
    const int count = list_domain_and_axes(grid, mine);
    bool matches = count == list_domain_and_axes(other, theirs);
    for (int k = 0; k < count && matches; k++) {
        matches = equivalence_is_plausible(grid->registry, mine[k], theirs[k]);
    }
    for (int k = 0; k < count && matches; k++) {
        equivalence_note(grid->registry, mine[k], theirs[k], SAME_DECOMPOSITION);
    }
    return matches;
}

bool field_grid_has_layout_of(const struct field_grid *grid, const struct field_grid *other)
{
    return grid->levels == other->levels && grid->inner_levels == other->inner_levels &&
           grid->distribution->global_size == other->distribution->global_size &&
           runs_are_equal(&grid->distribution->order, &other->distribution->order);
}

static ekman_status find_distributed(struct field_grid *grid)
{
    for (int k = 0; k < grid->element_count; k++) {
        const struct element *element = grid->elements[k];
        if (element->distribution != NULL && grid->distributed != NULL) {
            const struct element *axis =
                element->kind == ELEMENT_AXIS ? element : grid->distributed;
            return CONFIG_FAIL(axis->definition, axis->definition->place,
                               "%s and %s are both distributed, and a grid may have only one "
                               "such element; give every rank the whole of the axis",
                               node_query_label(grid->distributed).text,
                               node_query_label(element).text);
        }
        grid->distributed = element->distribution != NULL ? element : grid->distributed;
    }
    return EKMAN_OK;
}

/* A field grid's fingerprint is the hash, from 0, of those of its domain and axes in order. */
ekman_status field_grid_setup(struct grid_registry *registry, struct field_grid *grid)
{
    TRY(find_distributed(grid));
    if (grid->distributed == NULL && registry->single_cell == NULL) {
        const uint8_t copy = EKMAN_CELL_COPY;
        ekman_distribution *made;
        TRY(distribution_create_block(registry->runtime, registry->memory, 1, 0, 1,
                                      registry->runtime->rank > 0 ? &copy : NULL, &made));
        registry->single_cell = made;
    }
    grid->distribution =
        grid->distributed != NULL ? grid->distributed->distribution : registry->single_cell;
    grid->cells = grid->distribution->count;

    int64_t levels = 1;
    grid->inner_levels = 1;
    for (int k = 0; k < grid->element_count; k++) {
        const struct element *element = grid->elements[k];
        const bool is_distributed = element->distribution != NULL;
        grid->inner_levels = is_distributed ? (int)levels : grid->inner_levels;
        levels *= is_distributed ? 1 : element->length;
        if (levels > MAX_LEVELS) {
            return FAIL(&registry->runtime->fault, EKMAN_ERROR_LIMIT,
                        "the axes of %s make more than the limit of %d levels", grid->label,
                        MAX_LEVELS);
        }
        if (element->kind != ELEMENT_SCALAR) {
            grid->fingerprint = hash_integer(grid->fingerprint, element->fingerprint);
        }
    }
    grid->levels = (int)levels;
    TRY(arena_check_size(&registry->runtime->fault, (double)levels * grid->cells * sizeof(double),
                         grid->label));
    return field_grid_make_layout(registry, grid);
}

/* Whether `extents`, none of them 1, are those of the elements. A domain takes one or two. */
static bool follows_elements(const struct field_grid *grid, int rank, const int64_t *extents)
{
    int next = 0;
    for (int k = 0; k < grid->element_count; k++) {
        const struct local_layout *layout = &grid->elements[k]->local_layout;
        if (layout->count == 1) {
            continue;
        }
        if (next < rank && extents[next] == layout->count) {
            next++;
        } else if (grid->elements[k]->kind == ELEMENT_DOMAIN && next + 1 < rank &&
                   extents[next] * extents[next + 1] == layout->count &&
                   (layout->row_length == 0 || extents[next] == layout->row_length)) {
            next += 2;
        } else {
            return false;
        }
    }
    return true;
}

static bool fits(const struct field_grid *grid, int rank, const int64_t *shape)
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
    if (grid->cells == 0) {
        return size == 0 || grid->array_size > 0; /* with no cells, any halo is accepted */
    }
    return size == grid->array_size &&
           (count <= 1 || size == 0 || follows_elements(grid, count, extents));
}

struct shape_text {
    char text[24 * MAX_EXTENTS];
};

static struct shape_text format_shape(int rank, const int64_t *shape)
{
    struct shape_text shown = {"a single number"};
    size_t used = 0;
    for (int k = 0; k < MIN(rank, MAX_EXTENTS); k++) {
        used += (size_t)snprintf(shown.text + used, sizeof shown.text - used, "%s%" PRId64,
                                 k > 0 ? " x " : "", shape[k]);
    }
    return shown;
}

ekman_status field_grid_check_array(struct fault *fault, const struct field_grid *grid,
                                    const char *field, int rank, const int64_t *shape)
{
    if (fits(grid, rank, shape)) {
        return EKMAN_OK;
    }
    int64_t wanted[FIELD_GRID_MAX_ELEMENTS + 1];
    int count = 0;
    for (int k = 0; k < grid->element_count; k++) {
        const struct element *element = grid->elements[k];
        const struct local_layout *layout = &element->local_layout;
        if (element->kind == ELEMENT_DOMAIN && layout->row_length > 0 && element->domain.nj > 1) {
            wanted[count++] = layout->row_length;
            wanted[count++] = layout->count / layout->row_length;
        } else if (element->kind != ELEMENT_SCALAR) {
            wanted[count++] = layout->count;
        }
    }
    return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                "field '%s' was given an array of the shape %s, but on rank %d %s needs %s", field,
                format_shape(rank, shape).text, grid->registry->runtime->rank, grid->label,
                format_shape(count, wanted).text);
}

void field_grid_apply_mask(const struct field_grid *grid, double *values)
{
    const uint8_t *mask = grid->array_layout != NULL ? grid->array_layout->mask : NULL;
    for (size_t i = 0; i < (size_t)grid->cells * (size_t)grid->levels && mask != NULL; i++) {
        values[i] = mask[i] ? values[i] : (double)NAN;
    }
}

struct extents field_grid_extents(const struct field_grid *grid, int slot)
{
    struct extents extents = {1, 1, 1};
    for (int k = 0; k < grid->element_count; k++) {
        const struct element *element = grid->elements[k];
        if (k != slot && element->kind == ELEMENT_DOMAIN) {
            extents.cells = (size_t)element_count(element);
        } else if (k != slot) {
            *(k < slot ? &extents.before : &extents.after) *= (size_t)element->length;
        }
    }
    return extents;
}

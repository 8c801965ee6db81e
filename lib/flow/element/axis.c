/* Resolves and sets up axes and scalars from their XML attributes. */
#include "flow/element/axis.h"

#include <inttypes.h>

#include "comm/collective.h"
#include "grid/cells/fingerprint.h"
#include "plan/exchange.h"

static int64_t count_of(const struct config_value *value)
{
    return value == NULL ? 0 : MAX(value->count, (int64_t)value->words.count);
}

static int64_t stated_length(const struct config_node *node)
{
    const int64_t listed =
        MAX(count_of(config_get(node, "value")), count_of(config_get(node, "label")));
    const bool is_partial = config_get(node, "n") != NULL || config_get(node, "index") != NULL;
    return config_integer(node, "n_glo", is_partial ? 0 : listed);
}

bool axis_has_length(const struct config_node *node)
{
    return config_get(node, "n_glo") != NULL || stated_length(node) > 0;
}

/* The number of values that the attributes give to this rank. */
static int64_t local_count(const struct element *axis)
{
    const struct config_node *node = axis->definition;
    if (axis->kind == ELEMENT_SCALAR) {
        return 1;
    }
    const struct config_value *index = config_get(node, "index");
    const int64_t begin = CLAMP(config_integer(node, "begin", 0), 0, axis->length);
    return index != NULL ? index->count : config_integer(node, "n", axis->length - begin);
}

/* Checks that a list has `width` numbers for each of this rank's values, or of the whole axis. */
static ekman_status check_list(const struct element *axis, const char *name, int width)
{
    const struct config_node *node = axis->definition;
    const struct config_value *list = config_get(node, name);
    const int64_t count = count_of(list);
    const int64_t local = local_count(axis);
    if (list != NULL && count != width * axis->length && count != width * local) {
        return CONFIG_FAIL(node, list->place,
                           "the %s of %s has %" PRId64 " items, but its %s of %" PRId64
                           " needs %" PRId64,
                           name, config_label(node).text, count,
                           local == axis->length ? "n_glo" : "n", local, width * local);
    }
    return EKMAN_OK;
}

ekman_status axis_resolve(struct grid_registry *registry, struct element *axis)
{
    const struct config_node *node = axis->definition;
    if (axis->kind == ELEMENT_SCALAR) {
        axis->length = 1;
        return check_list(axis, "bounds", 2);
    }
    if (!axis_has_length(node)) {
        return registry_need(registry, node->place, "give %s its values, or n_glo",
                             config_label(node).text);
    }
    const int64_t length = stated_length(node);
    if (length < 1 || length > INT32_MAX) {
        return CONFIG_FAIL(node, config_place_of(node, "n_glo"),
                           "the n_glo of %s is %" PRId64 ", and must be from 1 to 2^31 - 1",
                           config_label(node).text, length);
    }
    axis->length = length;

    const int64_t begin = config_integer(node, "begin", 0);
    const int64_t count = local_count(axis);
    if (config_get(node, "index") == NULL &&
        (begin < 0 || begin > length || count < 0 || count > length - begin)) {
        return CONFIG_FAIL(node, config_place_of(node, "n"),
                           "begin = %" PRId64 " and n = %" PRId64 " do not lie within the %" PRId64
                           " values of %s",
                           begin, count, length, config_label(node).text);
    }
    TRY(check_list(axis, "value", 1));
    TRY(check_list(axis, "bounds", 2));
    return check_list(axis, "label", 1);
}

static ekman_status read_indices(struct arena *scratch, const struct element *axis,
                                 struct local_indices *local)
{
    const struct config_node *node = axis->definition;
    const struct config_value *index = config_get(node, "index");
    if (index == NULL) {
        return local_indices_add(scratch, local, config_integer(node, "begin", 0),
                                 local_count(axis));
    }
    for (int64_t k = 0; k < index->count; k++) {
        if (!(index->numbers[k] >= 0 && index->numbers[k] < (double)axis->length)) {
            return CONFIG_FAIL(node, index->place,
                               "the index %g is not among the %" PRId64 " of %s, which start at 0",
                               index->numbers[k], axis->length, config_label(node).text);
        }
        TRY(local_indices_add(scratch, local, (int64_t)index->numbers[k], 1));
    }
    return EKMAN_OK;
}

static ekman_status read_local_layout(struct arena *arena, struct arena *scratch,
                                      struct element *axis, int32_t count)
{
    const struct config_node *node = axis->definition;
    const struct config_value *index = config_get(node, "data_index");
    const int64_t begin = config_integer(node, "data_begin", 0);
    if (index == NULL) {
        return local_layout_window(arena, (int64_t[]){count, 1},
                                   (int64_t[]){config_integer(node, "data_n", count), 1},
                                   (int64_t[]){begin, 0}, &axis->local_layout);
    }
    int64_t *positions;
    TRY(ALLOCATE(scratch, positions, index->count));
    for (int64_t k = 0; k < index->count; k++) {
        const double position = index->numbers[k] + (double)begin;
        positions[k] = position >= 0 && position < count ? (int64_t)position : -1;
    }
    return local_layout_points(arena, count, positions, index->count, &axis->local_layout);
}

/* Gathers a distributed list on every rank. Values that no rank has are NaN. */
static ekman_status gather_list(struct grid_registry *registry, struct arena *scratch,
                                const struct element *axis, const char *name, int width,
                                const double **whole)
{
    const struct config_value *list = config_get(axis->definition, name);
    const int32_t count = axis->distribution->count;
    int64_t any_rank[] = {list != NULL && list->count > 0, list == NULL && count > 0};
    TRY(collective_max(registry->runtime, any_rank, 2));
    if (!any_rank[0]) {
        return EKMAN_OK;
    }
    if (any_rank[1]) {
        return FAIL(&registry->runtime->fault, EKMAN_ERROR_INPUT, "only some ranks have set its %s",
                    name);
    }

    double *mine;
    double *all;
    TRY(ALLOCATE(scratch, mine, (int64_t)count * width));
    TRY(ALLOCATE(registry->memory, all, axis->length * width));
    for (int64_t i = 0; i < (int64_t)count * width && list != NULL; i++) {
        const int64_t index = distribution_index(axis->distribution, (int32_t)(i / width));
        const bool is_local = list->count == (int64_t)count * width;
        mine[i] = list->numbers[is_local ? i : index * width + i % width];
    }

    ekman_distribution *unmasked;
    ekman_plan *plan;
    struct run everything = {0, (int32_t)axis->length, 0};
    TRY(distribution_without_mask(axis->distribution, scratch, &unmasked));
    TRY(plan_create_copy(unmasked, &(run_list){.items = &everything, .count = 1}, everything.count,
                         scratch, &plan));
    *whole = all;
    return exchange_once(plan, EKMAN_DOUBLE, width, EKMAN_LEVELS_FASTEST, mine, all);
}

/* Finds the values that some rank holds unmasked. The axis's mask stays null if all are. */
static ekman_status gather_mask(struct grid_registry *registry, struct arena *scratch,
                                struct element *axis)
{
    const run_list *readable = &axis->distribution->readable;
    int64_t *held;
    uint8_t *mask;
    TRY(ALLOCATE_ZEROED(scratch, held, axis->length));
    TRY(ALLOCATE(registry->memory, mask, axis->length));
    for (size_t i = 0; i < readable->count; i++) {
        for (int64_t k = readable->items[i].first; k < run_end(readable->items[i]); k++) {
            held[k] = 1;
        }
    }
    TRY(collective_max(registry->runtime, held, (int)axis->length));
    for (int64_t k = 0; k < axis->length; k++) {
        mask[k] = held[k] != 0;
        axis->mask = mask[k] ? axis->mask : mask;
    }
    return EKMAN_OK;
}

static ekman_status set_up_distributed(struct grid_registry *registry, struct arena *scratch,
                                       struct element *axis, struct local_indices *local)
{
    if (axis->labels.count > 0 && (int64_t)axis->labels.count != axis->length) {
        return FAIL(&registry->runtime->fault, EKMAN_ERROR_INPUT,
                    "every rank needs all its labels");
    }
    TRY(local_indices_distribute(registry->runtime, registry->memory, axis->length, local,
                                 &axis->distribution));
    TRY(gather_mask(registry, scratch, axis));
    TRY(gather_list(registry, scratch, axis, "value", 1, &axis->values));
    return gather_list(registry, scratch, axis, "bounds", 2, &axis->bounds);
}

static ekman_status set_up_whole(struct arena *arena, struct element *axis, const uint8_t *flags)
{
    const struct config_value *values = config_get(axis->definition, "value");
    const struct config_value *bounds = config_get(axis->definition, "bounds");
    axis->values = values != NULL ? values->numbers : NULL;
    axis->bounds = bounds != NULL ? bounds->numbers : NULL;
    if (flags == NULL) {
        return EKMAN_OK;
    }
    uint8_t *mask;
    TRY(ALLOCATE(arena, mask, axis->length));
    for (int64_t k = 0; k < axis->length; k++) {
        mask[k] = flags[k] == 0;
    }
    axis->mask = mask;
    return EKMAN_OK;
}

static ekman_status set_up_scalar(struct arena *arena, struct element *scalar)
{
    const char *label = config_text(scalar->definition, "label");
    if (label != NULL) {
        TRY(LIST_ADD(arena, scalar->labels, label));
    }
    TRY(local_layout_plain(arena, 1, 1, &scalar->local_layout));
    return set_up_whole(arena, scalar, NULL);
}

ekman_status axis_setup(struct grid_registry *registry, struct element *axis)
{
    const struct config_node *node = axis->definition;
    if (axis->kind == ELEMENT_SCALAR) {
        return set_up_scalar(registry->memory, axis);
    }
    const struct config_value *labels = config_get(node, "label");
    if (labels != NULL) {
        axis->labels = labels->words;
    }

    struct arena *scratch;
    struct local_indices local = {0};
    TRY(collective_check_same(registry->runtime, axis->length, "its n_glo"));
    TRY(arena_create(registry->runtime->scratch, &scratch));
    TRY(read_indices(scratch, axis, &local));
    TRY(read_local_layout(registry->memory, scratch, axis, local.count));
    TRY(local_indices_mask(scratch, &local, axis->length, node, config_get(node, "mask")));
    TRY(local_indices_mask_absent(scratch, &local, &axis->local_layout));

    int64_t is_distributed = local.order.count != 1 || local.count != axis->length;
    TRY(collective_max(registry->runtime, &is_distributed, 1));
    if (is_distributed) {
        TRY(set_up_distributed(registry, scratch, axis, &local));
    } else {
        TRY(set_up_whole(registry->memory, axis, local.flags));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Hashes the values, the bounds and the mask, from 0, as grid/cells/fingerprint.h defines. */
ekman_status axis_set_fingerprint(struct element *axis)
{
    uint64_t fingerprint = hash_numbers(0, axis->values, axis->length);
    fingerprint = hash_numbers(fingerprint, axis->bounds, 2 * axis->length);
    axis->fingerprint = fingerprint_mask(fingerprint, axis->mask, axis->length);
    return EKMAN_OK;
}

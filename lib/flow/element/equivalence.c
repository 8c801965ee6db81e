/* Compares different elements that have the same cells or values. Models declare such pairs to send
 * arrays with and without halos, or to name one thing differently in two files. */
#include "flow/element/equivalence.h"
#include "comm/collective.h"
#include "flow/element/node_query.h"

static bool sizes_differ(const struct element *a, const struct element *b)
{
    return a->length > 0 && b->length > 0 &&
           (a->length != b->length || a->domain.ni != b->domain.ni);
}

/* Whether one element is the other under another name, or both refer to a third. */
static bool have_same_root(const struct element *a, const struct element *b)
{
    return node_query_root(a->definition) == node_query_root(b->definition);
}

bool equivalence_is_plausible(const struct grid_registry *registry, const struct element *a,
                              const struct element *b)
{
    if (a->kind != b->kind || sizes_differ(a, b)) {
        return false;
    }
    if (a == b || a->is_unknown || b->is_unknown || (a->length > 0 && b->length > 0)) {
        return true;
    }
    if (a->source != NULL || b->source != NULL) {
        return a->source != NULL && b->source != NULL && a->subset == b->subset &&
               equivalence_is_plausible(registry, a->source, b->source);
    }
    return have_same_root(a, b) || node_query_defining_node(registry, a->definition) ==
                                       node_query_defining_node(registry, b->definition);
}

void equivalence_note(struct grid_registry *registry, const struct element *a,
                      const struct element *b, enum equivalence_level level)
{
    for (size_t i = 0; i < registry->equivalences.count; i++) {
        struct equivalence *known = &registry->equivalences.items[i];
        if (known->elements[0] == a && known->elements[1] == b) {
            known->level = MAX(level, known->level);
            return;
        }
    }
    if (a != b) {
        (void)LIST_ADD(registry->memory, registry->equivalences,
                       (struct equivalence){{a, b}, level});
    }
}

static ekman_status is_true_on_all_ranks(ekman_runtime *runtime, bool here, bool *everywhere)
{
    int64_t fails = !here;
    TRY(collective_max(runtime, &fails, 1));
    *everywhere = fails == 0;
    return EKMAN_OK;
}

/* A coordinate that is absent from either element counts as equal. */
static bool agree_at(const double *a, const double *b, int64_t i)
{
    return a == NULL || b == NULL || a[i] == b[i] || isnan(a[i]) || isnan(b[i]);
}

static bool agree(const double *a, const double *b, int64_t count)
{
    bool same = true;
    for (int64_t i = 0; i < count && same; i++) {
        same = agree_at(a, b, i);
    }
    return same;
}

static ekman_status compare_coordinates(ekman_runtime *runtime, const struct element *a,
                                        const struct element *b, bool *same)
{
    const struct domain *one = &a->domain;
    const struct domain *other = &b->domain;
    if (a->kind != ELEMENT_DOMAIN || !one->has_centres || !other->has_centres) {
        *same = agree(a->values, b->values, a->length);
        return EKMAN_OK;
    }
    if (one->type == DOMAIN_RECTILINEAR || other->type == DOMAIN_RECTILINEAR) {
        *same = one->type == other->type && agree(one->lon, other->lon, one->ni) &&
                agree(one->lat, other->lat, one->nj);
        return EKMAN_OK;
    }

    TRY(is_true_on_all_ranks(
        runtime, runs_are_equal(&a->distribution->order, &b->distribution->order), same));
    if (!*same) {
        *same = a->fingerprint == b->fingerprint;
        return EKMAN_OK;
    }
    bool alike = true;
    for (int32_t cell = 0; cell < element_count(a) && alike; cell++) {
        alike = distribution_flags(a->distribution, cell) != 0 ||
                distribution_flags(b->distribution, cell) != 0 ||
                (agree_at(one->lon, other->lon, cell) && agree_at(one->lat, other->lat, cell));
    }
    return is_true_on_all_ranks(runtime, alike, same);
}

static ekman_status reject(const struct equivalence *equivalence, const char *difference)
{
    const struct config_node *node = equivalence->elements[1]->definition;
    const struct config_label a = node_query_label(equivalence->elements[0]);
    const struct config_label b = node_query_label(equivalence->elements[1]);
    if (equivalence->level == SAME_DECOMPOSITION) {
        return CONFIG_FAIL(node, node->place, "fields on %s and %s are combined, but %s", a.text,
                           b.text, difference);
    }
    return CONFIG_FAIL(node, node->place, "no transformation leads from %s to %s, and %s", a.text,
                       b.text, difference);
}

ekman_status equivalence_check(const struct grid_registry *registry,
                               const struct equivalence *equivalence)
{
    const struct element *a = equivalence->elements[0];
    const struct element *b = equivalence->elements[1];
    if (sizes_differ(a, b)) {
        return reject(equivalence, "their sizes differ");
    }
    bool same = true;
    if (equivalence->level != SAME_SIZE && !have_same_root(a, b)) {
        TRY(compare_coordinates(registry->runtime, a, b, &same));
    }
    if (!same) {
        return reject(equivalence, "their coordinates differ");
    }

    if (equivalence->level == SAME_DECOMPOSITION && a->distribution != NULL &&
        b->distribution != NULL) {
        TRY(distribution_compare(a->distribution, b->distribution, &same));
    } else if (equivalence->level == SAME_DECOMPOSITION) {
        same = a->distribution == b->distribution;
    }
    return same ? EKMAN_OK : reject(equivalence, "they are masked or distributed differently");
}

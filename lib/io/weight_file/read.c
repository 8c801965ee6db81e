/* Reading weights: each rank takes a block of the links. */
#include <inttypes.h>
#include <strings.h>

#include "io/weight_file/row_kind.h"
#include "plan/exchange.h"

enum {
    LINKS_AT_ONCE = 1 << 17
};

/* Where the links of a file go. */
struct link_destination {
    struct link_writer links;
    struct link_writer unmapped; /* takes the marks of missing targets, if it has weights */
    bool needs_all_terms;        /* a term that the weights have no room for must be 0 */
};

/* A batch of links as the file stores them. */
struct stored_links {
    const struct variable *variables[3]; /* the sources, the targets and the weights */
    double *values[3];
    int terms;
};

static ekman_status add_links(const struct stored_links *stored, struct run part,
                              struct link_destination *to)
{
    const ekman_weights *weights = to->links.weights;
    const int64_t sizes[] = {weights->source_size, weights->target_size};
    for (int32_t i = 0; i < part.count; i++) {
        const double *terms = &stored->values[2][(size_t)i * (size_t)stored->terms];
        if (terms[0] == 0 && (stored->values[0][i] == 0 || stored->values[1][i] == 0)) {
            continue; /* OASIS pads with these */
        }
        for (int side = 0; side < 2; side++) {
            const double index = stored->values[side][i];
            if (!(index >= 1 && index <= (double)sizes[side])) {
                return FAIL(&weights->runtime->fault, EKMAN_ERROR_INPUT,
                            "link %" PRId64
                            " has the %s index %.0f, and that grid has cells 1 to %" PRId64,
                            part.first + i + 1, weight_side_name((enum weight_side)side), index,
                            sizes[side]);
            }
        }
        const int64_t source = (int64_t)stored->values[0][i] - 1;
        const int64_t target = (int64_t)stored->values[1][i] - 1;

        /* xESMF links each target that has no source to the first one, with a weight of NaN. */
        if (isnan(terms[0]) && source == 0 && to->unmapped.weights != NULL) {
            links_add(&to->unmapped, target, source, 0);
            continue;
        }
        for (int term = weights->terms; term < stored->terms && to->needs_all_terms; term++) {
            if (terms[term] != 0) {
                return FAIL(&weights->runtime->fault, EKMAN_ERROR_INPUT,
                            "its second-order weights need gradients that only their maker can "
                            "supply; use the method conservative2, or keep the first order alone "
                            "with `ncks -d num_wgts,0`");
            }
        }
        for (int term = 0; term < weights->terms; term++) {
            if (!isfinite(terms[term])) {
                return FAIL(&weights->runtime->fault, EKMAN_ERROR_INPUT,
                            "the weight of link %" PRId64 " is missing or not finite",
                            part.first + i + 1);
            }
        }
        links_add_terms(&to->links, target, source, terms, weights->terms);
    }
    return EKMAN_OK;
}

static ekman_status find_links(const struct dataset *dataset, const struct link_names *names,
                               int min_terms, struct stored_links *stored)
{
    const char *const wanted[] = {names->indices[0], names->indices[1], names->weights};
    for (int i = 0; i < 3; i++) {
        const struct variable *variable = stored->variables[i] =
            dataset_variable(dataset, NULL, wanted[i]);
        stored->terms = variable != NULL && variable->rank == 2
                            ? (int)MIN(variable->dimensions[1]->length, 4)
                            : 1;
        if (variable == NULL || variable->rank < 1 || variable->rank > (i < 2 ? 1 : 2) ||
            variable->dimensions[0]->length != stored->variables[0]->dimensions[0]->length ||
            (i == 2 && (stored->terms < min_terms || stored->terms > LINKS_MAX_TERMS))) {
            return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s is absent, or has the wrong shape", wanted[i]);
        }
    }
    return EKMAN_OK;
}

static ekman_status read_links(const struct dataset *dataset, const struct link_names *names,
                               struct link_destination to)
{
    const ekman_weights *weights = to.links.weights;
    ekman_runtime *runtime = dataset->runtime;
    struct stored_links stored;
    struct arena *scratch;
    struct reader readers[3];
    TRY(find_links(dataset, names, weights->terms, &stored));
    const int64_t total = stored.variables[0]->dimensions[0]->length;
    const int64_t first = numbers_part_start(total, runtime->rank, runtime->size);
    const int64_t end = numbers_part_start(total, runtime->rank + 1, runtime->size);
    TRY(arena_check_size(&runtime->fault,
                         (double)(end - first) * (double)links_size(weights->terms), "its links"));

    TRY(arena_create(runtime->scratch, &scratch));
    for (int i = 0; i < 3; i++) {
        const struct horizontal along = {1, {stored.variables[i]->dimensions[0]}};
        TRY(reader_open(stored.variables[i], &along, DECODE_COORDINATES, scratch, &readers[i]));
        TRY(ALLOCATE(scratch, stored.values[i],
                     MIN(end - first, LINKS_AT_ONCE) * (i < 2 ? 1 : stored.terms)));
    }

    for (int64_t start = first; start < end; start += LINKS_AT_ONCE) {
        const struct run part = {start, (int32_t)MIN(end - start, LINKS_AT_ONCE), 0};
        for (int i = 0; i < 3; i++) {
            const struct strided_array field =
                strided_array_of(stored.values[i], EKMAN_DOUBLE, i < 2 ? 1 : stored.terms,
                                 EKMAN_LEVELS_FASTEST, part.count);
            TRY(reader_read(&readers[i], &readers[i].levels, part, &field));
        }
        TRY(add_links(&stored, part, &to));
    }
    links_flush(&to.links, false);
    if (to.unmapped.weights != NULL) {
        links_flush(&to.unmapped, false);
    }
    arena_destroy(scratch);
    return runtime_agree(runtime);
}

/* Multiplies, or divides, each weight by a variable's value at its target. */
static ekman_status rescale(const struct weight_file *file, const char *name, bool divides,
                            const ekman_weights *weights)
{
    struct arena *scratch;
    ekman_distribution *block;
    double *by_target;
    TRY(arena_create(weights->runtime->scratch, &scratch));
    TRY(distribution_create_even(weights->runtime, scratch, weights->target_size, &block));
    TRY(weight_file_cells(file, name, block, scratch, &by_target));
    if (by_target == NULL && divides) {
        return FAIL(&weights->runtime->fault, EKMAN_ERROR_INPUT,
                    "its weights are not normalised, and it has no areas for the targets");
    }
    if (by_target == NULL) {
        return EKMAN_OK;
    }

    LIST(int64_t) targets = {0};
    for (size_t b = 0; b < weights->blocks.count; b++) {
        for (size_t i = 0; i < weights->blocks.items[b].count; i++) {
            TRY(LIST_ADD(scratch, targets, links_target(&weights->blocks.items[b], i)));
        }
    }
    double *factors;
    TRY(ALLOCATE(scratch, factors, targets.count));
    TRY(exchange_fetch(block, by_target, 1, targets.items, (int64_t)targets.count, factors));
    for (size_t b = 0; b < weights->blocks.count; b++) {
        for (size_t i = 0; i < weights->blocks.items[b].count; i++, factors++) {
            double *weight = links_at(&weights->blocks.items[b], i)->weights;
            *weight = !(*factors > 0) ? *weight : divides ? *weight / *factors : *weight * *factors;
        }
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

/* Converts area weights into fractions of whole target cells. */
static ekman_status undo_normalisation(const struct weight_file *file, const ekman_weights *weights)
{
    const char *normalisation = attributes_text(dataset_attributes(file->dataset), "normalization");
    const struct flat_names *target = &file->layout->sides[WEIGHT_TARGET];
    if (text_is_one_of(normalisation, "fracarea")) {
        return rescale(file, target->fraction, false, weights);
    }
    const bool in_areas = text_is_one_of(normalisation, "none") ||
                          (normalisation != NULL && strcasecmp(normalisation, "no norm") == 0);
    return in_areas ? rescale(file, target->area, true, weights) : EKMAN_OK;
}

static ekman_status read_own(const struct weight_file *file, ekman_weights *weights)
{
    const struct dataset *dataset = file->dataset;
    TRY(read_links(dataset, weights->form == LINKS_PLAIN ? &file->layout->links : &WEIGHT_OWN_LINKS,
                   (struct link_destination){.links.weights = weights}));
    if (weights->form != LINKS_SLOPED) {
        return EKMAN_OK;
    }
    TRY(links_create(dataset->runtime, weights->memory, file->sizes[0], file->sizes[0],
                     EKMAN_RULE_SUM, LINKS_GRADIENT, &weights->gradients));
    return read_links(dataset, &WEIGHT_OWN_GRADIENTS,
                      (struct link_destination){.links.weights = weights->gradients});
}

static ekman_status read_foreign(const struct weight_file *file, const struct weight_grid grids[2],
                                 bool plain, ekman_weights *weights, enum row_kind *kind)
{
    ekman_weights *unmapped;
    TRY(links_create(weights->runtime, weights->runtime->scratch, file->sizes[0], file->sizes[1],
                     EKMAN_RULE_SUM, LINKS_PLAIN, &unmapped));
    TRY(read_links(
        file->dataset, &file->layout->links,
        (struct link_destination){.links.weights = weights,
                                  .unmapped.weights = unmapped,
                                  .needs_all_terms = file->has_gradient_terms && !plain}));
    TRY(row_kind_find(file, grids, weights, unmapped, kind));
    arena_destroy(unmapped->memory);
    if (*kind != ROW_KIND_MEANS) {
        weights->rule = EKMAN_RULE_SUM;
        weights->method = NULL;
    }
    return EKMAN_OK;
}

static ekman_status read_all_links(const struct weight_file *file,
                                   const struct weight_grid grids[2], bool plain,
                                   struct arena *owner, ekman_weights **weights,
                                   enum row_kind *kind)
{
    const struct dataset *dataset = file->dataset;
    const struct method *method = file->method;
    const enum link_form form =
        file->is_own && method != NULL && !plain ? method->form : LINKS_PLAIN;
    const double own_rule = attributes_number(dataset_attributes(dataset), "ekman_rule", -1);
    const ekman_rule rule = method != NULL                                 ? method->rule
                            : own_rule >= 0 && own_rule <= EKMAN_RULE_VOTE ? (ekman_rule)own_rule
                                                                           : EKMAN_RULE_MEAN;
    TRY(links_create(dataset->runtime, owner, file->sizes[0], file->sizes[1], rule, form, weights));
    (*weights)->method = method != NULL && method->form == form ? method->name : NULL;

    *kind = ROW_KIND_MEANS;
    TRY(file->is_own ? read_own(file, *weights) : read_foreign(file, grids, plain, *weights, kind));
    const bool holds_areas =
        *kind == ROW_KIND_MEANS && form == LINKS_PLAIN && method != NULL && method->by_area;
    return holds_areas ? undo_normalisation(file, *weights) : EKMAN_OK;
}

ekman_status weight_file_links(const struct weight_file *file, const struct weight_grid grids[2],
                               bool plain, struct arena *owner, ekman_weights **weights,
                               enum row_kind *kind)
{
    return fault_add_context(&file->dataset->runtime->fault,
                             read_all_links(file, grids, plain, owner, weights, kind),
                             file->dataset->path);
}

/* Copying, checking and comparing the descriptions of couplings. */
#include "couple/coupling.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"

ekman_status coupling_add_context(struct fault *fault, const struct coupling *coupling,
                                  ekman_status status)
{
    if (strstr(fault->message, coupling->label) != NULL) {
        return status;
    }
    (void)fault_add_context(fault, status, coupling->label);
    return fault->place_length > 0
               ? status
               : fault_add_place(fault, status, coupling->place.file, coupling->place.line);
}

void coupling_record(struct fault *fault, const struct coupling *coupling, const char *format, ...)
{
    char reason[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    struct fault own = {0};
    (void)coupling_add_context(&own, coupling, FAIL(&own, EKMAN_ERROR_INPUT, "%s", reason));
    (void)fault_copy(fault, &own);
}

static bool is_zero(struct duration duration)
{
    bool is = true;
    for (int unit = 0; unit < DURATION_UNITS; unit++) {
        is &= duration.parts[unit] == 0;
    }
    return is;
}

bool coupling_is_lagged(const struct coupling *coupling)
{
    return !is_zero(coupling->lag);
}

const char *coupling_remap_only_option(const struct coupling *coupling)
{
    const struct coupling_end *ends = coupling->ends;
    const struct weight_options *weights = &coupling->remap.weights;
    return coupling->components > 1                                           ? "a vector"
           : coupling->remap.fills                                            ? "fill"
           : coupling_is_by_cell(coupling)                                    ? "normalize"
           : coupling->budget != BUDGET_NONE                                  ? "budget"
           : ends[SENDER].coverage != NULL || ends[RECEIVER].coverage != NULL ? "coverage"
           : weights->path != NULL                                            ? "weight_filename"
           : weights->mode == WEIGHTS_READ                                    ? "mode"
                                                                              : NULL;
}

/* Says why the options do not go together, or returns null. */
static const char *find_conflict(const struct coupling *coupling)
{
    const struct coupling_end *ends = coupling->ends;
    const struct remap_options *remap = &coupling->remap;
    const struct method *method = remap->weights.method;
    const bool votes = method != NULL && method->rule == EKMAN_RULE_VOTE;
    if ((ends[RECEIVER].fields[1] != NULL) != (coupling->components > 1)) {
        return "one end is a vector, and the other is not";
    }
    if (is_zero(coupling->period)) {
        return "it needs a period, which must be more than 0";
    }
    if (coupling->period.parts[DURATION_STEPS] != 0 || coupling->lag.parts[DURATION_STEPS] != 0) {
        return "its period and lag cannot be in ts, since each context has a time step of its own";
    }
    if (coupling->operation == OPERATION_ONCE || remap->weights.mode == WEIGHTS_GIVEN ||
        remap->weights.is_quantity || remap->has_min_coverage || remap->needs_all_sources ||
        remap->normalization == NORMALIZE_CELL) {
        return "it has an operation or a remapping option that <coupling> does not support";
    }
    if (coupling->budget != BUDGET_NONE && coupling->components > 1) {
        return "a vector has no budget";
    }
    if (coupling->budget_over_all && coupling->budget == BUDGET_NONE) {
        return "it has budget_over, but no budget";
    }
    if (coupling->budget == BUDGET_CORRECT && votes) {
        return "the classes of the method dominant cannot be corrected";
    }
    if (coupling->fraction != NULL && coupling->operation != OPERATION_AVERAGE &&
        coupling->operation != OPERATION_INSTANT) {
        return "a fraction weighs only the operations average and instant";
    }
    if (coupling->fraction != NULL && (votes || (method != NULL && method->form != LINKS_PLAIN))) {
        return "a fraction cannot weigh the methods conservative2, bicubic and dominant";
    }
    if (coupling->components == 1 && (ends[SENDER].directions == EKMAN_ALONG_GRID ||
                                      ends[RECEIVER].directions == EKMAN_ALONG_GRID)) {
        return "only a vector, such as \"context:u,v\", has directions";
    }
    return remap_options_conflict(remap);
}

static ekman_status check(struct fault *fault, const struct coupling *coupling)
{
    const char *option = coupling_remap_only_option(coupling);
    if (coupling->remap.weights.method == NULL && option != NULL) {
        return COUPLING_FAIL(fault, coupling, "%s needs another method than copy", option);
    }
    const char *conflict = find_conflict(coupling);
    return conflict != NULL ? COUPLING_FAIL(fault, coupling, "%s", conflict) : EKMAN_OK;
}

/* Replaces a text, unless it is null, by a copy. */
static ekman_status copy_text(struct arena *arena, const char **text)
{
    return *text != NULL ? DUPLICATE(arena, *text, *text, strlen(*text) + 1) : EKMAN_OK;
}

static ekman_status copy_end(struct arena *arena, struct coupling_end *end)
{
    if (end->context == NULL || end->fields[0] == NULL) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "each end of a coupling needs a context and a field");
    }
    const char **texts[] = {&end->name, &end->context, &end->fields[0], &end->fields[1],
                            &end->coverage};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        TRY(copy_text(arena, texts[i]));
    }

    if (end->name == NULL) {
        const bool is_vector = end->fields[1] != NULL;
        char *name = NULL;
        TRY(text_append(arena, &name, "%s:%s%s%s", end->context, end->fields[0],
                        is_vector ? "," : "", is_vector ? end->fields[1] : ""));
        end->name = name;
    }
    return EKMAN_OK;
}

ekman_status coupling_add(struct arena *arena, coupling_list *couplings,
                          const struct coupling *coupling)
{
    struct coupling *copy;
    char *label = NULL;
    TRY(DUPLICATE(arena, copy, coupling, 1));
    TRY(copy_text(arena, &copy->place.file));
    TRY(copy_text(arena, &copy->fraction));
    TRY(copy_text(arena, &copy->remap.weights.path));
    TRY(copy_end(arena, &copy->ends[SENDER]));
    TRY(copy_end(arena, &copy->ends[RECEIVER]));
    TRY(text_append(arena, &label, "the coupling of '%s' to '%s'", copy->ends[SENDER].name,
                    copy->ends[RECEIVER].name));
    copy->label = label;
    copy->number = (int)couplings->count;
    copy->components = copy->ends[SENDER].fields[1] != NULL ? 2 : 1;

    /* A vector is not limited, here as in remap/vector.c. */
    copy->remap.no_limit |= copy->components > 1;

    /* These options were checked against the coupling's method, so a file must have that one. */
    copy->remap.weights.takes_any_method &=
        copy->budget == BUDGET_NONE && !coupling_is_by_cell(copy) && copy->fraction == NULL;
    TRY(check(arena_fault(arena), copy));
    return LIST_ADD(arena, *couplings, copy);
}

static uint64_t hash_texts(uint64_t hash, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        hash = hash_text(hash_integer(hash, 0), texts[i] != NULL ? texts[i] : "");
    }
    return hash;
}

static uint64_t hash_coupling(uint64_t hash, const struct coupling *coupling)
{
    for (enum coupling_side side = SENDER; side < SIDES; side++) {
        const struct coupling_end *end = &coupling->ends[side];
        const char *const texts[] = {end->context, end->fields[0], end->fields[1], end->coverage};
        hash = hash_integer(hash_texts(hash, texts, COUNT_OF(texts)), end->directions);
    }
    const struct weight_options *weights = &coupling->remap.weights;
    const char *const texts[] = {coupling->fraction, weights->path,
                                 weights->method != NULL ? weights->method->name : NULL};
    const double numbers[] = {
        coupling->operation,   coupling->budget,         coupling->budget_over_all,
        coupling->remap.fills, coupling->remap.no_limit, coupling->remap.normalization,
        weights->mode,         weights->writes,          weights->takes_any_method};
    hash = hash_numbers(hash, coupling->period.parts, DURATION_UNITS);
    hash = hash_numbers(hash, coupling->lag.parts, DURATION_UNITS);
    return hash_numbers(hash_texts(hash, texts, COUNT_OF(texts)), numbers, COUNT_OF(numbers));
}

uint64_t coupling_digest(const coupling_list *couplings)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < couplings->count; i++) {
        digest = hash_coupling(digest, couplings->items[i]);
    }
    return digest;
}

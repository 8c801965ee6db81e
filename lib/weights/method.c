/* Finds a method by its name, and runs it. */
#include "weights/method.h"

#include "base/text.h"
#include "comm/collective.h"

static const struct method METHODS[] = {
    {"conservative", "con conserve aave", EKMAN_RULE_MEAN, LINKS_PLAIN, .by_area = true,
     .compute = conservative_compute},
    {"conservative2", "con2 conserve2nd", EKMAN_RULE_MEAN, LINKS_SLOPED, .by_area = true,
     .compute = conservative2_compute},
    {"bilinear", "bil", EKMAN_RULE_HALF_MEAN, LINKS_PLAIN, .compute = bilinear_compute},
    {"bicubic", "bic", EKMAN_RULE_HALF_MEAN, LINKS_SMOOTH, .compute = bicubic_compute},
    {"nearest", "nn neareststod", EKMAN_RULE_HALF_MEAN, LINKS_PLAIN, .keeps_values = true,
     .compute = nearest_compute},
    {"idw", "dis", EKMAN_RULE_HALF_MEAN, LINKS_PLAIN, .compute = idw_compute},
    {"dominant", "laf", EKMAN_RULE_VOTE, LINKS_PLAIN, .by_area = true, .keeps_values = true,
     .compute = conservative_compute},
};

const struct method *method_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (text_is_one_of(name, METHODS[i].name) || text_is_one_of(name, METHODS[i].aliases)) {
            return &METHODS[i];
        }
    }
    return NULL;
}

ekman_status method_find(struct fault *fault, const char *name, const struct method **method)
{
    TRY(REQUIRE(fault, name));
    *method = method_named(name);
    if (*method != NULL) {
        return EKMAN_OK;
    }
    struct guess guess = {.word = name};
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        text_offer(&guess, METHODS[i].name);
    }
    return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                "unknown method '%s'%s; the methods are conservative, conservative2, bilinear, "
                "bicubic, nearest, idw and dominant",
                name, text_hint(&guess));
}

ekman_status method_compute(const struct method *method, const ekman_grid *source,
                            const ekman_grid *target, bool keeps_slivers, struct arena *owner,
                            ekman_weights **weights)
{
    ekman_runtime *runtime = source->runtime;
    TRY(REQUIRE_SAME_RUNTIME(source, target));
    TRY(collective_check_same(runtime, method - METHODS, "the method"));
    if (method->by_area && (grid_corner_count(source) == 0 || grid_corner_count(target) == 0)) {
        const bool is_source = grid_corner_count(source) == 0;
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "the %s grid has points but no cell corners, which the %s method needs; use "
                    "--method bilinear, nearest or idw, or name a grid with corners in %s",
                    is_source ? "source" : "target", method->name, is_source ? "--from" : "--to");
    }

    TRY(links_create(runtime, owner, source->distribution->global_size,
                     target->distribution->global_size, method->rule, method->form, weights));
    (*weights)->method = method->name;
    (*weights)->keeps_slivers = keeps_slivers;
    TRY(method->compute(source, target, *weights));
    return runtime_agree(runtime);
}

static ekman_status compute_by_name(const ekman_grid *source, const ekman_grid *target,
                                    const char *name, ekman_weights **weights)
{
    const struct method *method;
    TRY(method_find(&source->runtime->fault, name, &method));
    return method_compute(method, source, target, false, source->runtime->scratch, weights);
}

ekman_status ekman_weights_compute(const ekman_grid *source, const ekman_grid *target,
                                   const char *method, ekman_weights **weights)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(source), weights,
                      compute_by_name(source, target, method, weights));
}

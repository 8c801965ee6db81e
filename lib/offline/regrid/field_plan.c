/* Choosing each field's treatment, and reporting it. */
#include "offline/regrid/field_plan.h"

#include <string.h>

enum {
    NAMES_WIDTH = 64 /* characters of a summary's line, after which the names go on in another */
};

ekman_status field_plans_interpolate_any(const ekman_job *job, bool *interpolates)
{
    struct method_list list;
    TRY(method_list_parse(job->runtime->scratch, job->options[OPTION_METHOD], &list));
    *interpolates = false;
    for (size_t i = 0; i < list.exceptions.count; i++) {
        *interpolates |= !list.exceptions.items[i].method->by_area;
    }
    return EKMAN_OK;
}

static ekman_status check_exceptions(const struct method_list *list,
                                     const struct inventory *inventory)
{
    for (size_t i = 0; i < list->exceptions.count; i++) {
        struct input_variable *item;
        TRY(inventory_find(inventory, list->exceptions.items[i].variable, &item));
        if (item->action != ACTION_REGRID) {
            return FAIL(&inventory->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: --method names %s, which is not regridded", inventory->dataset->path,
                        item->variable->path);
        }
    }
    return EKMAN_OK;
}

/* A plain name stands for the variable in every group, and a path wins over it. */
static const struct method *own_method(const struct method_list *list,
                                       const struct variable *variable)
{
    const struct method *method = NULL;
    for (size_t i = 0; i < list->exceptions.count; i++) {
        const char *name = list->exceptions.items[i].variable;
        if (strcmp(variable->path, name + (name[0] == '/')) == 0) {
            return list->exceptions.items[i].method;
        }
        method = strcmp(variable->name, name) == 0 ? list->exceptions.items[i].method : method;
    }
    return method;
}

static ekman_status check_request(const ekman_job *job, const struct input_variable *item,
                                  const struct treatment_request *request)
{
    const struct method *method = request->method;
    struct fault *fault = &job->runtime->fault;
    if (method != NULL && method->rule == EKMAN_RULE_VOTE && request->is_component) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "dominant chooses among classes, so it cannot regrid the component %s",
                    item->variable->path);
    }
    const bool conserves =
        request->has_cells && (method == NULL || (method->by_area && !method->keeps_values));
    if (request->asks_for_sum && (request->is_component || (!conserves && !request->is_own))) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "--normalize sum needs a conservative method, cell corners on both grids and "
                    "no --vector, so it does not apply to %s",
                    item->variable->path);
    }
    return EKMAN_OK;
}

/* The components of a vector are mixed as it is rotated, so both are weighted or neither is. */
static void match_components(const struct inventory *inventory, struct field_plan *plans)
{
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (item->partner == NULL) {
            continue;
        }
        const char **own = &plans[i].treatment.companions.part;
        const char *other = plans[item->partner - inventory->items].treatment.companions.part;
        *own = *own != NULL && other != NULL && strcmp(*own, other) == 0 ? *own : NULL;
    }
}

ekman_status field_plans_create(const ekman_job *job, const struct inventory *inventory,
                                const struct method *method, const ekman_grid *target,
                                struct field_plan **plans)
{
    struct arena *scratch = job->runtime->scratch;
    struct method_list list;
    TRY(method_list_parse(scratch, job->options[OPTION_METHOD], &list));
    TRY(check_exceptions(&list, inventory));
    TRY(ALLOCATE_ZEROED(scratch, *plans, inventory->count));

    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (item->action != ACTION_REGRID) {
            continue;
        }
        const struct method *own = own_method(&list, item->variable);
        const bool has_file = job->options[OPTION_WEIGHTS] != NULL;
        const struct located_field field = {item->variable, &item->horizontal, item->source->grid,
                                            item->source->described};
        const struct treatment_request request = {
            .method = own != NULL ? own : method,
            .is_default = own == NULL && list.general == NULL && !has_file,
            .is_own = own != NULL,
            .has_fixed_weights = has_file,
            .has_cells = grid_corner_count(field.grid) > 0 && grid_corner_count(target) > 0,
            .is_component = item->partner != NULL,
            .fills = job->options[OPTION_FILL] != NULL,
            .asks_for_sum = text_is_one_of(job->options[OPTION_NORMALIZE], "sum"),
            .asks_for_mean = text_is_one_of(job->options[OPTION_NORMALIZE], "covered")};
        TRY(check_request(job, item, &request));
        TRY(treatment_choose(&field, &request, scratch, &(*plans)[i].treatment));
    }
    match_components(inventory, *plans);
    return EKMAN_OK;
}

/* Lists the fields from `first` on that have its text, and clears the texts of the others. */
static ekman_status log_alike(const ekman_job *job, const struct inventory *inventory, char **texts,
                              size_t first)
{
    char *names = NULL;
    for (size_t i = first; i < inventory->count; i++) {
        if (texts[i] == NULL || strcmp(texts[i], texts[first]) != 0) {
            continue;
        }
        if (names != NULL && strlen(names) > NAMES_WIDTH) {
            JOB_SUMMARY(job, "fields:    %s: %s", names, texts[first]);
            names = NULL;
        }
        TRY(text_append(job->runtime->scratch, &names, "%s%s", names != NULL ? ", " : "",
                        inventory->items[i].variable->path));
        texts[i] = i == first ? texts[i] : NULL;
    }
    JOB_SUMMARY(job, "fields:    %s: %s", names, texts[first]);
    return EKMAN_OK;
}

ekman_status field_plans_log(const ekman_job *job, const struct inventory *inventory,
                             const struct field_plan *plans)
{
    struct arena *scratch = job->runtime->scratch;
    char **texts;
    TRY(ALLOCATE_ZEROED(scratch, texts, inventory->count));
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (item->action != ACTION_REGRID) {
            continue;
        }
        TRY(treatment_describe(&plans[i].treatment, scratch, &texts[i]));
        TRY(text_append(scratch, &texts[i], "%s", item->partner != NULL ? ", as a vector" : ""));
        if (plans[i].treatment.caveat != NULL) {
            job_log(job, EKMAN_EVENT_WARNING, "%s %s", item->variable->path,
                    plans[i].treatment.caveat);
        }
    }
    for (size_t i = 0; i < inventory->count; i++) {
        if (texts[i] != NULL) {
            TRY(log_alike(job, inventory, texts, i));
        }
    }
    return EKMAN_OK;
}

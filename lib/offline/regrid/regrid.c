/* ekman regrid: from a file on its own grids to a file on the target. */
#include <string.h>

#include "io/weight_file/weight_file.h"
#include "offline/regrid/stream.h"
#include "offline/regrid/vectors.h"
#include "remap/treated_run.h"

struct regridding {
    const ekman_job *job;
    const struct method *method; /* null for a weight file that names none */
    struct weight_file file;     /* if there is one */
    bool adds;                   /* its rows are sums and not means, as in a runoff map */
    bool measures;
    struct inventory inventory;
    struct field_plan *plans; /* by item */
    ekman_grid *target;
    struct remap_cache *cache;
};

static ekman_status choose_method(struct regridding *regridding)
{
    const ekman_job *job = regridding->job;
    struct fault *fault = &job->runtime->fault;
    regridding->method = job->method;
    if (job->options[OPTION_WEIGHTS] != NULL) {
        if (job->options[OPTION_METHOD] != NULL) {
            return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                        "give --method or --weights, not both: weights have their method");
        }
        TRY(weight_file_open(job->runtime, job->runtime->scratch, job->options[OPTION_WEIGHTS],
                             &regridding->file));
        regridding->method = regridding->file.method;
    }

    const bool votes = regridding->method != NULL && regridding->method->rule == EKMAN_RULE_VOTE;
    if (votes && (text_is_one_of(job->options[OPTION_NORMALIZE], "cell") ||
                  job->options[OPTION_VECTOR] != NULL)) {
        return FAIL(
            fault, EKMAN_ERROR_ARGUMENT,
            "dominant chooses among classes, so it takes neither --normalize cell nor --vector");
    }
    return EKMAN_OK;
}

static ekman_status take_inventory(struct regridding *regridding)
{
    const ekman_job *job = regridding->job;
    word_list names = {0};
    word_list components = {0};
    TRY(text_split(job->runtime->scratch, job->options[OPTION_VARS], ", \n", &names));
    TRY(vectors_list_names(job, names.count > 0 ? &names : &components));
    bool interpolates;
    TRY(field_plans_interpolate_any(job, &interpolates));
    const bool needs_cells =
        regridding->file.dataset == NULL && regridding->method->by_area && !interpolates;
    TRY(inventory_create(job, &names, needs_cells, &regridding->inventory));

    for (size_t i = 0; i < components.count; i++) {
        struct input_variable *item;
        TRY(inventory_find(&regridding->inventory, components.items[i], &item));
    }
    return EKMAN_OK;
}

static int64_t size_of(const struct source_grid *source)
{
    return grid_shape_size(source->described != NULL ? source->described->shape
                                                     : source->grid->shape);
}

/* Weights are for one grid. If some variables lie on one of that size, the others are left out. */
static void skip_other_grids(const struct regridding *regridding)
{
    const struct inventory *inventory = &regridding->inventory;
    const int64_t size = regridding->file.sizes[WEIGHT_SOURCE];
    bool any_fits = false;
    for (size_t i = 0; i < inventory->count; i++) {
        any_fits |= inventory->items[i].action == ACTION_REGRID &&
                    size_of(inventory->items[i].source) == size;
    }
    for (size_t i = 0; i < inventory->count && any_fits; i++) {
        struct input_variable *item = &inventory->items[i];
        if (item->action == ACTION_REGRID && !item->named && size_of(item->source) != size) {
            item->action = ACTION_SKIP;
            item->reason = "it lies on another grid than the weights are for";
        }
    }
}

/* Some models write nominal axes beside their true coordinates, and a subset may keep only the
 * axes. */
static ekman_status warn_of_absent_coordinates(const ekman_job *job,
                                               const struct input_variable *item)
{
    const struct variable *variable = item->variable;
    word_list names = {0};
    TRY(text_split(job->runtime->scratch, variable_text(variable, "coordinates"), " ,", &names));
    for (size_t i = 0;
         i < names.count && item->source->grid->on_axes && job->options[OPTION_FROM] == NULL; i++) {
        if (strcasestr(names.items[i], "lon") != NULL &&
            dataset_variable(variable->dataset, variable->group, names.items[i]) == NULL) {
            job_log(
                job, EKMAN_EVENT_WARNING,
                "%s names the coordinate %s, which is not in the file, so its axes are used; if "
                "those are only nominal, give the true grid in --from",
                variable->path, names.items[i]);
        }
    }
    return EKMAN_OK;
}

static bool is_field_on(const struct input_variable *item, const struct source_grid *source)
{
    return item->action == ACTION_REGRID && item->source == source;
}

/* A fill may take any cell, and so may weights from a file. */
static ekman_status request_region(const struct regridding *regridding, struct source_grid *source)
{
    const ekman_job *job = regridding->job;
    if (job->options[OPTION_FILL] != NULL || job->options[OPTION_WEIGHTS] != NULL) {
        return EKMAN_OK;
    }
    struct method_list list;
    TRY(method_list_parse(job->runtime->scratch, job->options[OPTION_METHOD], &list));
    bool uses_cells = false;
    for (size_t i = 0; i < list.exceptions.count; i++) {
        uses_cells |= list.exceptions.items[i].method->by_area;
    }
    for (size_t i = 0; i < regridding->inventory.count; i++) {
        const struct input_variable *item = &regridding->inventory.items[i];
        uses_cells |= is_field_on(item, source) &&
                      treatment_may_use_cells(item->variable, regridding->method);
    }
    source->region = (struct region_request){regridding->target, .by_centres = !uses_cells};
    return EKMAN_OK;
}

static ekman_status check_grid_of(const struct regridding *regridding,
                                  const struct input_variable *item)
{
    const ekman_job *job = regridding->job;
    if (item->source->time != NULL &&
        item->source->described->dataset != regridding->inventory.dataset) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: its grid moves with time, so it describes no other file's fields",
                    job->options[OPTION_FROM]);
    }
    TRY(warn_of_absent_coordinates(job, item));
    return inventory_compare_with_own(job, &regridding->inventory, item);
}

static ekman_status read_grids(const struct regridding *regridding)
{
    const struct inventory *inventory = &regridding->inventory;
    const struct source_grid *last = NULL;
    for (size_t i = 0; i < inventory->sources.count; i++) {
        TRY(request_region(regridding, inventory->sources.items[i]));
    }
    TRY(inventory_read_grids(regridding->job, inventory));
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (item->action == ACTION_REGRID && item->source != last) {
            TRY(check_grid_of(regridding, item));
            last = item->source;
        } else if (item->action == ACTION_SKIP) {
            job_log(regridding->job, EKMAN_EVENT_WARNING, "skipped %s: %s", item->variable->path,
                    item->reason);
        }
    }
    return EKMAN_OK;
}

/* Weights from a file serve every field whose treatment has not chosen another method. */
static struct remap_options options_of(const struct regridding *regridding,
                                       const struct treatment *treatment)
{
    const ekman_job *job = regridding->job;
    const char *path = job->options[OPTION_WEIGHTS];
    const bool is_given =
        path != NULL && (treatment->method == NULL || treatment->method == regridding->file.method);
    const char *asked = job->options[OPTION_NORMALIZE];
    const bool votes = treatment->kind == TREATMENT_CLASS ||
                       (treatment->method != NULL && treatment->method->rule == EKMAN_RULE_VOTE);
    return (struct remap_options){
        .weights = is_given ? (struct weight_options){.mode = WEIGHTS_GIVEN, .path = path}
                            : (struct weight_options){.method = treatment->method,
                                                      .keeps_slivers =
                                                          treatment->kind == TREATMENT_AMOUNT},
        .normalization = votes                              ? NORMALIZE_AS_WEIGHTS
                         : text_is_one_of(asked, "cell")    ? NORMALIZE_CELL
                         : text_is_one_of(asked, "covered") ? NORMALIZE_COVERED
                                                            : NORMALIZE_AS_WEIGHTS,
        .has_min_coverage = job->options[OPTION_MIN_COVERAGE] != NULL,
        .min_coverage = job_number(job, OPTION_MIN_COVERAGE, 0),
        .fills = job->options[OPTION_FILL] != NULL,
        .no_limit = job->options[OPTION_NO_LIMIT] != NULL};
}

static ekman_status create_remapper(const struct regridding *regridding,
                                    const struct input_variable *item, struct field_plan *plan)
{
    const ekman_job *job = regridding->job;
    const struct remap_options options = options_of(regridding, &plan->treatment);
    const struct remap_side sides[] = {remap_side_of(item->source->grid),
                                       remap_side_of(regridding->target)};
    TRY(fault_add_context(
        &job->runtime->fault, remapper_create(regridding->cache, sides, &options, &plan->remapper),
        job->options[options.weights.path != NULL ? OPTION_WEIGHTS : OPTION_INPUT]));
    return item->partner != NULL ? remapper_basis(plan->remapper, REMAP_SOURCE, item->directions,
                                                  &(const ekman_basis *){0})
                                 : EKMAN_OK;
}

/* Fields with the same method share their weights, through the cache. */
static ekman_status prepare_source(struct regridding *regridding, struct source_grid *source)
{
    const struct inventory *inventory = &regridding->inventory;
    for (size_t i = 0; i < inventory->count; i++) {
        if (is_field_on(&inventory->items[i], source)) {
            TRY(create_remapper(regridding, &inventory->items[i], &regridding->plans[i]));
        }
    }

    /* The source's geometry is most of the memory so far, and a plan has no use for it. */
    mesh_free_geometry(&source->grid->mesh);
    for (size_t i = 0; i < inventory->count; i++) {
        if (is_field_on(&inventory->items[i], source)) {
            TRY(remapper_plan(regridding->plans[i].remapper));
            regridding->adds |=
                treated_follow_sums(regridding->plans[i].remapper, &regridding->plans[i].treatment);
        }
    }
    return EKMAN_OK;
}

static ekman_status prepare_sources(struct regridding *regridding)
{
    const struct inventory *inventory = &regridding->inventory;
    for (size_t i = 0; i < inventory->count; i++) {
        struct source_grid *source = inventory->items[i].source;
        if (inventory->items[i].action == ACTION_REGRID && regridding->plans[i].remapper == NULL) {
            job_log(regridding->job, EKMAN_EVENT_SUMMARY, "source:    %s%s%s%s",
                    source->described != NULL ? source->described->convention : "",
                    source->described != NULL ? ", " : "", source->grid->summary,
                    source->time != NULL ? "; it moves with time" : "");
            TRY(prepare_source(regridding, source));
        }
    }
    return EKMAN_OK;
}

/* Takes the grids that move to their next position. `*moved` says whether any had one. */
static ekman_status move_sources(struct regridding *regridding, int64_t record, bool *moved)
{
    const ekman_job *job = regridding->job;
    *moved = false;
    for (size_t i = 0; i < regridding->inventory.sources.count; i++) {
        struct source_grid *source = regridding->inventory.sources.items[i];
        if (source->time == NULL || record >= source->time->length) {
            continue;
        }
        for (size_t k = 0; k < regridding->inventory.count; k++) {
            if (is_field_on(&regridding->inventory.items[k], source)) {
                remapper_destroy(&regridding->plans[k].remapper);
            }
        }
        ekman_grid_destroy(&source->grid);
        source->record = record;
        TRY(inventory_read_grid(job, source));
        TRY(prepare_source(regridding, source));
        *moved = true;
    }
    return EKMAN_OK;
}

static void log_plan(const struct regridding *regridding)
{
    const ekman_job *job = regridding->job;
    const char *path = job->options[OPTION_WEIGHTS];
    job_log(job, EKMAN_EVENT_SUMMARY, "target:    %s", regridding->target->summary);
    if (regridding->adds) {
        JOB_SUMMARY(
            job, "method:    weights that add their sources, as a runoff map does, from %s%s", path,
            text_is_one_of(job->options[OPTION_NORMALIZE], "covered")
                ? ""
                : "; they are not normalised");
        return;
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "method:    %s%s%s",
            regridding->method != NULL ? regridding->method->name : "weights",
            path != NULL ? ", from " : "", path != NULL ? path : "");
}

ekman_status regrid_run(const ekman_job *job)
{
    struct remap_cache cache = {.memory = job->runtime->scratch, .keeps_one_format = true};
    struct regridding regridding = {.job = job, .cache = &cache};
    struct atomic_file *atomic_file;
    TRY(choose_method(&regridding));
    TRY(job_has_listener(job, &regridding.measures));
    TRY(job_begin_output(job, &atomic_file));

    job_progress(job, "grids", 0);
    TRY(job_open_grid(job, OPTION_TO, &regridding.target));
    if (regridding.file.dataset == NULL) {
        regridding.method = job_method(job, regridding.target);
    }
    TRY(take_inventory(&regridding));
    if (regridding.file.dataset != NULL) {
        skip_other_grids(&regridding);
    }
    TRY(read_grids(&regridding));
    TRY(vectors_pair(job, &regridding.inventory));
    TRY(field_plans_create(job, &regridding.inventory, regridding.method, regridding.target,
                           &regridding.plans));

    job_progress(job, "weights", 0);
    TRY(prepare_sources(&regridding));
    log_plan(&regridding);
    TRY(field_plans_log(job, &regridding.inventory, regridding.plans));

    struct regrid_output result = {.job = job,
                                   .inventory = &regridding.inventory,
                                   .target = regridding.target,
                                   .plans = regridding.plans};
    TRY(nc_file_create(job->runtime, job->runtime->scratch, atomic_file, &result.output));
    TRY(metadata_write(&result));
    bool moved = true;
    for (int64_t record = 0; moved; record++) {
        TRY(stream_fields(&result, record, regridding.measures && record == 0));
        TRY(move_sources(&regridding, record + 1, &moved));
    }
    TRY(nc_file_commit(result.output));

    size_t fields = 0;
    for (size_t i = 0; i < regridding.inventory.count; i++) {
        fields += regridding.inventory.items[i].action == ACTION_REGRID;
    }
    job_log(job, EKMAN_EVENT_SUMMARY, "wrote:     %s, with %zu field%s",
            job->options[OPTION_OUTPUT], fields, text_plural((long long)fields));
    return EKMAN_OK;
}

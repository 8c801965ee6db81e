/* Matches an input file's variables to grids, and decides what to do with each. */
#include "offline/common/inventory.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "io/write/copy_through.h"
#include "offline/common/grid_match.h"

struct input_variable *inventory_variable(const struct inventory *inventory,
                                          const struct variable *variable)
{
    return variable != NULL ? &inventory->items[variable - inventory->dataset->variables.items]
                            : NULL;
}

static bool is_called(const struct variable *variable, const char *name)
{
    return strcmp(variable->path, name + (name[0] == '/')) == 0 ||
           strcmp(variable->name, name) == 0;
}

ekman_status inventory_find(const struct inventory *inventory, const char *name,
                            struct input_variable **item)
{
    struct guess guess = {.word = name};
    for (size_t i = 0; i < inventory->count; i++) {
        *item = &inventory->items[i];
        if (is_called((*item)->variable, name)) {
            return EKMAN_OK;
        }
        text_offer(&guess, (*item)->variable->path);
    }
    return FAIL(&inventory->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                "%s: it has no variable '%s'%s", inventory->dataset->path, name, text_hint(&guess));
}

static ekman_status add_source(struct inventory *inventory, struct source_grid wanted,
                               struct input_variable *item)
{
    for (size_t i = 0; i < inventory->sources.count; i++) {
        item->source = inventory->sources.items[i];
        if (item->source->described == wanted.described) {
            return EKMAN_OK;
        }
    }
    TRY(DUPLICATE(inventory->dataset->memory, item->source, &wanted, 1));
    return LIST_ADD(inventory->dataset->memory, inventory->sources, item->source);
}

static void skip(struct input_variable *item, const char *reason)
{
    item->action = ACTION_SKIP;
    item->reason = reason;
}

static ekman_status place_on_own_grid(struct inventory *inventory, struct input_variable *item)
{
    bool ambiguous = false;
    const struct file_grid *own = file_grids_of(&inventory->grids, item->variable, &ambiguous);
    if (ambiguous) {
        skip(item, "it fits several grids and names none; choose one with --from FILE:LONGITUDE");
    }
    if (own == NULL) {
        return EKMAN_OK;
    }

    /* The points of a supergrid are not the model's cells. */
    if (grid_shape_size(horizontal_shape(&own->horizontal)) != grid_shape_size(own->shape)) {
        return EKMAN_OK;
    }
    item->horizontal = own->horizontal;
    return add_source(inventory, (struct source_grid){.described = own}, item);
}

static ekman_status place_on_given_grid(struct inventory *inventory, const struct grid_origin *from,
                                        struct input_variable *item)
{
    bool ambiguous = false;
    const struct file_grid *own = file_grids_of(&inventory->grids, item->variable, &ambiguous);
    if (from->grid != NULL) {
        const bool fits =
            grid_match_dimensions(item->variable, own, from->grid->shape, NULL, &item->horizontal);
        return fits ? add_source(inventory, (struct source_grid){.grid = from->grid}, item)
                    : EKMAN_OK;
    }
    const struct file_grid *given =
        grid_match_grid(item->variable, own, &from->grids, &item->horizontal, &ambiguous);
    if (ambiguous) {
        skip(item, "it fits several of the grids in --from; choose one with --from FILE:NAME");
    }
    return given != NULL ? add_source(inventory, (struct source_grid){.described = given}, item)
                         : EKMAN_OK;
}

/* ICON writes zeros if its own grid file had no uuid. */
static bool is_known_uuid(const char *uuid)
{
    return uuid != NULL && uuid[strspn(uuid, "0-")] != '\0';
}

/* Tools differ in the case of the digits, and in whether they write hyphens. */
static bool is_same_uuid(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-");
        b += strspn(b, "-");
        if (*a == '\0' || tolower((unsigned char)*a) != tolower((unsigned char)*b)) {
            return *a == *b;
        }
    }
}

static ekman_status open_from(const ekman_job *job, const struct inventory *inventory,
                              struct grid_origin *from)
{
    ekman_runtime *runtime = job->runtime;
    TRY(open_grid(runtime, runtime->scratch, job->options[OPTION_FROM], from));
    if (from->dataset == NULL) {
        return EKMAN_OK;
    }
    if (strcmp(from->dataset->real_path, inventory->dataset->real_path) == 0) {
        from->grids = inventory->grids;
        from->dataset = (struct dataset *)inventory->dataset;
    }
    if (from->choice != NULL || from->grids.count == 0) {
        const struct file_grid *chosen;
        TRY(file_grids_choose(from->dataset, &from->grids, from->choice, &chosen));
        from->grids = (file_grid_list){.items = (struct file_grid *)chosen, .count = 1};
    }

    const char *own_uuid = attributes_text(dataset_attributes(inventory->dataset), "uuidOfHGrid");
    const char *given_uuid = attributes_text(dataset_attributes(from->dataset), "uuidOfHGrid");
    if (is_known_uuid(own_uuid) && is_known_uuid(given_uuid) &&
        !is_same_uuid(own_uuid, given_uuid)) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "%s was written on the grid with the uuid %.60s, but %s has the uuid %.60s",
                    inventory->dataset->path, own_uuid, from->path, given_uuid);
    }
    return EKMAN_OK;
}

static bool describes_a_grid(const struct inventory *inventory, const struct variable *variable)
{
    for (size_t i = 0; i < inventory->grids.count; i++) {
        if (file_grid_is_described_by(&inventory->grids.items[i], variable)) {
            return true;
        }
    }
    return false;
}

static bool is_horizontal(const struct inventory *inventory, const struct dimension *dimension)
{
    bool horizontal = false;
    for (size_t i = 0; i < inventory->grids.count && !horizontal; i++) {
        horizontal = horizontal_includes(&inventory->grids.items[i].horizontal, dimension);
    }
    for (size_t i = 0; i < inventory->count && !horizontal; i++) {
        horizontal = inventory->items[i].source != NULL &&
                     horizontal_includes(&inventory->items[i].horizontal, dimension);
    }
    return horizontal;
}

/* The list of gathered points describes the grid if it numbers the grid's cells. */
static bool lists_cells(const struct inventory *inventory, const struct variable *list)
{
    bool lists = false;
    for (size_t i = 0; i < inventory->count && variable_text(list, "compress") != NULL; i++) {
        const struct variable *variable = &inventory->dataset->variables.items[i];
        const struct gathering *gathering = variable->gathering;
        for (int k = 0; gathering != NULL && gathering->list == list && k < gathering->rank; k++) {
            lists |= is_horizontal(inventory, variable->dimensions[gathering->first + k]);
        }
    }
    return lists;
}

static void decide(const struct inventory *inventory, struct input_variable *item, bool needs_cells)
{
    const struct variable *variable = item->variable;
    int horizontal_count = 0;
    for (int k = 0; k < variable->rank; k++) {
        horizontal_count += is_horizontal(inventory, variable->dimensions[k]);
    }
    const bool is_axis = horizontal_count == 1 && variable == variable->dimensions[0]->coordinate;

    if ((is_axis || describes_a_grid(inventory, variable) || lists_cells(inventory, variable)) &&
        !(item->named && item->source != NULL)) {
        item->action = ACTION_REPLACE;
    } else if (item->action == ACTION_SKIP) {
        return;
    } else if (!copy_through_supports(variable->type)) {
        skip(item, "its type is one that the file defines for itself");
    } else if (item->source == NULL) {
        item->action = horizontal_count > 0 ? ACTION_SKIP : ACTION_COPY;
        item->reason = "it runs along the old grid without lying on its cells";
    } else if (!variable_is_numeric(variable)) {
        skip(item, "it holds text");
    } else if (horizontal_count > item->horizontal.rank) {
        skip(item, "it has dimensions of two grids");
    } else if (needs_cells && item->source->described != NULL &&
               !file_grid_may_have_cells(item->source->described)) {
        skip(item, "it lies on points without cells; use --method bilinear, nearest or idw");
    } else {
        item->action = ACTION_REGRID;
    }
}

static void include_formula_terms(const struct inventory *inventory, const struct variable *axis)
{
    for (int n = 0; variable_listed(axis, "formula_terms", n) != NULL; n++) {
        struct input_variable *term =
            inventory_variable(inventory, variable_listed(axis, "formula_terms", n));
        term->action =
            term->action == ACTION_UNWANTED && term->reason == NULL ? ACTION_REGRID : term->action;
    }
}

/* The areas of the old cells mean nothing on the new ones, and a vertical coordinate is no use
 * without the fields that it is made from. */
static void follow_references(const struct inventory *inventory, const struct input_variable *item)
{
    const struct variable *variable = item->variable;
    for (int n = 0; variable_listed(variable, "cell_measures", n) != NULL; n++) {
        struct input_variable *measure =
            inventory_variable(inventory, variable_listed(variable, "cell_measures", n));
        if (measure->action == ACTION_REGRID && !measure->named && measure != item) {
            skip(measure, "it holds the sizes of the old cells");
        }
    }
    for (int k = 0; k < variable->rank; k++) {
        const struct variable *axis = variable->dimensions[k]->coordinate;
        include_formula_terms(inventory, axis);
        include_formula_terms(inventory, variable_named_in(axis, "bounds"));
    }
}

static ekman_status mark_named(const struct inventory *inventory, const word_list *names)
{
    for (size_t n = 0; n < names->count; n++) {
        struct input_variable *first;
        TRY(inventory_find(inventory, names->items[n], &first));
        for (size_t i = 0; i < inventory->count; i++) {
            inventory->items[i].named |= is_called(inventory->items[i].variable, names->items[n]);
        }
    }
    return EKMAN_OK;
}

static ekman_status check_outcome(const ekman_job *job, const struct inventory *inventory,
                                  const struct grid_origin *from)
{
    const struct dataset *dataset = inventory->dataset;
    const struct input_variable *skipped = NULL;
    bool any = false;
    bool any_named = false;
    bool uses_crs = false;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        const bool regridded = item->action == ACTION_REGRID;
        any |= regridded;
        any_named |= item->named;
        uses_crs |= regridded && item->source->described != NULL && item->source->described->on_map;
        if (item->action == ACTION_SKIP && (item->named || skipped == NULL)) {
            skipped = item;
        }
    }

    struct fault *fault = &job->runtime->fault;
    if (!any && job->options[OPTION_FROM] != NULL && inventory->sources.count == 0 &&
        (skipped == NULL || inventory->grids.count > 0)) {
        const struct grid_shape shape =
            from->grid != NULL ? from->grid->shape : from->grids.items[0].shape;
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: no variable fits the %" PRId64 " cells of %s",
                    dataset->path, grid_shape_size(shape), job->options[OPTION_FROM]);
    }
    if (skipped != NULL && (skipped->named || !any)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s cannot be regridded: %s", dataset->path,
                    skipped->variable->path, skipped->reason);
    }
    if (!any && inventory->grids.count == 0 && inventory->sources.count == 0) {
        return file_grids_report_none(dataset, "; name its grid, or a file that has it, in --from");
    }
    if (!any) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s: %s", dataset->path,
                    any_named ? "none of the variables asked for lies on a grid"
                              : "it describes a grid, but has no field on it");
    }
    return job->options[OPTION_CRS] != NULL && !uses_crs ? open_grid_reject_crs(fault) : EKMAN_OK;
}

ekman_status inventory_create(const ekman_job *job, const word_list *names, bool needs_cells,
                              struct inventory *inventory)
{
    struct dataset *dataset;
    TRY(dataset_open(job->runtime, job->runtime->scratch, job->options[OPTION_INPUT], &dataset));
    *inventory = (struct inventory){.dataset = dataset, .count = dataset->variables.count};
    TRY(ALLOCATE(dataset->memory, inventory->items, inventory->count));
    for (size_t i = 0; i < inventory->count; i++) {
        inventory->items[i] = (struct input_variable){.variable = &dataset->variables.items[i]};
    }
    TRY(mark_named(inventory, names));
    TRY(file_grids_find(dataset, &inventory->grids));

    struct grid_origin from = {0};
    const bool has_from = job->options[OPTION_FROM] != NULL;
    if (has_from) {
        TRY(open_from(job, inventory, &from));
    }
    for (size_t i = 0; i < inventory->count; i++) {
        if (has_from) {
            TRY(place_on_given_grid(inventory, &from, &inventory->items[i]));
        } else {
            TRY(place_on_own_grid(inventory, &inventory->items[i]));
        }
    }

    for (size_t i = 0; i < inventory->count; i++) {
        struct input_variable *item = &inventory->items[i];
        decide(inventory, item, needs_cells);
        if (names->count > 0 && !item->named &&
            (item->action == ACTION_REGRID || item->action == ACTION_SKIP)) {
            item->action = ACTION_UNWANTED;
        }
        if (item->action == ACTION_COPY && item->variable->gathering != NULL) {
            item->variable = &item->variable->gathering->stored;
        }
    }
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->items[i].action == ACTION_REGRID) {
            follow_references(inventory, &inventory->items[i]);
        }
    }
    return check_outcome(job, inventory, &from);
}

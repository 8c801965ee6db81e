/* Dimensions are taken in order, the fastest first, and those of length 1 may be passed over. */
#include "model/input/dimension_match.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "flow/element/registry.h"
#include "flow/element/node_query.h"

/* Relative; coordinates may have been floats. */
static const double SAME_VALUE = 1e-6;

/* The dimensions that have yet to be paired, the fastest last. */
struct rest {
    int count;
    int places[DATASET_MOST_DIMENSIONS];
    int64_t lengths[DATASET_MOST_DIMENSIONS];
};

static int64_t peek(const struct rest *rest, int depth)
{
    return depth < rest->count ? rest->lengths[rest->count - 1 - depth] : 0;
}

/* How many of the next dimensions an element would take; `spare` is how many it could. */
static int count_taken(const struct pairing *pairing, const struct rest *rest, int spare)
{
    const bool is_domain = pairing->kind == ELEMENT_DOMAIN;
    if (pairing->length == 0) {
        const int wanted = is_domain && !pairing->is_list ? 2 : 1;
        return spare > wanted && peek(rest, 0) == 1 ? 0 : CLAMP(spare, 0, wanted);
    }
    if (is_domain && peek(rest, 0) * peek(rest, 1) == pairing->length &&
        (pairing->is_list ? peek(rest, 1) > 1 : peek(rest, 0) == pairing->ni)) {
        return 2;
    }
    return peek(rest, 0) == pairing->length;
}

static bool pair_one(struct pairing *pairing, struct rest *rest, int later)
{
    pairing->rank = count_taken(pairing, rest, rest->count - later);
    while (pairing->rank == 0 && peek(rest, 0) == 1) {
        rest->count--;
        pairing->rank = count_taken(pairing, rest, rest->count - later);
    }
    rest->count -= pairing->rank;
    memcpy(pairing->places, rest->places + rest->count, (size_t)pairing->rank * sizeof(int));
    return pairing->rank > 0 || pairing->length == 1;
}

static bool takes_dimensions(const struct fitting *fitting, const struct pairing *pairing)
{
    return pairing->kind == ELEMENT_AXIS ||
           (pairing->kind == ELEMENT_DOMAIN && fitting->grid == NULL);
}

static bool is_horizontal(const struct fitting *fitting, int place)
{
    return fitting->grid != NULL &&
           horizontal_includes(&fitting->grid->horizontal, fitting->variable->dimensions[place]);
}

static bool pair_all(struct fitting *fitting, int record)
{
    const struct variable *variable = fitting->variable;
    struct rest rest = {0};
    fitting->record = record;
    for (int k = 0; k < variable->rank; k++) {
        if (k != record && !is_horizontal(fitting, k)) {
            rest.places[rest.count] = k;
            rest.lengths[rest.count++] = variable->dimensions[k]->length;
        }
    }

    int later = 0;
    for (int e = 0; e < fitting->count; e++) {
        later += takes_dimensions(fitting, &fitting->pairings[e]);
    }
    bool fits = true;
    for (int e = 0; e < fitting->count && fits; e++) {
        struct pairing *pairing = &fitting->pairings[e];
        if (takes_dimensions(fitting, pairing)) {
            fits = pair_one(pairing, &rest, --later);
        } else if (pairing->kind == ELEMENT_DOMAIN) {
            const struct horizontal *horizontal = &fitting->grid->horizontal;
            pairing->rank = horizontal->rank;
            for (int k = 0; k < horizontal->rank; k++) {
                pairing->places[k] = variable_position(variable, horizontal->dimensions[k]);
            }
        }
    }
    while (peek(&rest, 0) == 1) {
        rest.count--;
    }
    return fits && rest.count == 0;
}

static int find_records(const struct fitting *fitting, const char *name)
{
    int best = -1;
    int highest = 0;
    for (int k = 0; k < fitting->variable->rank; k++) {
        const struct dimension *dimension = fitting->variable->dimensions[k];
        const int score = 4 * (name != NULL && strcmp(dimension->name, name) == 0) +
                          2 * dimension_is_time(dimension) + dimension->unlimited;
        if (score > highest && !is_horizontal(fitting, k)) {
            best = k;
            highest = score;
        }
    }
    return best;
}

/* A field with an axis to spare takes all the records at once, along that. */
bool fitting_pair(struct fitting *fitting, const struct input *input)
{
    bool has_domain = false;
    for (int e = 0; e < fitting->count; e++) {
        has_domain |= fitting->pairings[e].kind == ELEMENT_DOMAIN;
    }
    fitting->grid = has_domain ? fitting->grid : NULL;
    const int record = find_records(fitting, config_text(input->series.file, "time_counter_name"));
    return pair_all(fitting, record) || (record >= 0 && pair_all(fitting, -1));
}

ekman_status fitting_refuse(const struct fitting *fitting, const struct input *input,
                            const char *reason)
{
    const struct variable *variable = fitting->variable;
    const struct space *space = input->source->space;
    struct arena *scratch = variable->dataset->runtime->scratch;
    char *own = NULL;
    char *wanted = NULL;
    for (int k = 0; k < variable->rank; k++) {
        TRY(text_append(scratch, &own, "%s%s = %" PRId64, k > 0 ? ", " : "",
                        variable->dimensions[k]->name, variable->dimensions[k]->length));
    }
    for (int e = space->element_count - 1; e >= 0; e--) {
        const struct element *element = space->elements[e];
        const bool has_rows = element->kind == ELEMENT_DOMAIN && element->domain.nj > 1;
        TRY(has_rows ? text_append(scratch, &wanted, "%s%" PRId64, wanted != NULL ? ", " : "",
                                   element->domain.nj)
                     : EKMAN_OK);
        TRY(text_append(scratch, &wanted, "%s%" PRId64, wanted != NULL ? ", " : "",
                        has_rows ? element->domain.ni : element->length));
    }
    return FAIL(arena_fault(scratch), EKMAN_ERROR_INPUT,
                "%s: %s has the dimensions (%s), but %s is on %s, which has (%s)%s",
                variable->dataset->path, variable->path, own != NULL ? own : "",
                config_label(input->field).text, space->label, wanted != NULL ? wanted : "",
                reason);
}

ekman_status fitting_pair_space(struct fitting *fitting, const struct input *input)
{
    const struct space *space = input->source->space;
    fitting->count = space->element_count;
    for (int e = 0; e < space->element_count; e++) {
        const struct element *element = space->elements[e];
        const bool is_list = element->domain.type == DOMAIN_UNSTRUCTURED;
        fitting->pairings[e] = (struct pairing){.kind = element->kind,
                                                .length = element->length,
                                                .ni = is_list ? 0 : element->domain.ni,
                                                .is_list = is_list};
    }
    if (fitting_pair(fitting, input)) {
        return EKMAN_OK;
    }
    const bool has_records = find_records(fitting, NULL) >= 0;
    if (!has_records && fitting->variable->rank > 0 && pair_all(fitting, 0)) {
        return fitting_refuse(fitting, input,
                              "; if the first holds records, name it in time_counter_name");
    }
    if (space_domain(space) != NULL && fitting->grid == NULL && !input->copies) {
        return fitting_refuse(fitting, input,
                              ", and the file has no coordinates to remap it by; if another has "
                              "them, read it on a domain with grid=\"FILE:NAME\"");
    }
    return fitting_refuse(fitting, input,
                          space->levels > 1 ? "; to change its levels, read it on an axis without "
                                              "a size, and go on with <interpolate_axis>"
                                            : "");
}

static bool is_named_for(const struct element *axis, const struct dimension *dimension)
{
    const char *name = axis->node != NULL ? config_text(axis->node, "dim_name") : NULL;
    name = name == NULL && axis->node != NULL ? config_text(axis->node, "name") : name;
    name = name != NULL ? name : axis->id;
    return name != NULL && strcmp(name, dimension->name) == 0;
}

static bool have_same_values(const struct element *axis, const double *values, bool reversed)
{
    bool same = true;
    for (int64_t i = 0; i < axis->length && same; i++) {
        const double value = values[reversed ? axis->length - 1 - i : i];
        same = !(fabs(value - axis->values[i]) > SAME_VALUE * fabs(value));
    }
    return same;
}

static bool runs_against(const struct element *axis, const double *values)
{
    const int64_t last = axis->length - 1;
    return (fabs(values[last]) - fabs(values[0])) *
               (fabs(axis->values[last]) - fabs(axis->values[0])) <
           0;
}

static ekman_status check_axis(const struct variable *variable, const struct element *axis,
                               int place, struct arena *arena, word_list *warnings)
{
    const struct dimension *dimension = variable->dimensions[place];
    const char *path = variable->dataset->path;
    for (int k = 0; k < variable->rank && !is_named_for(axis, dimension); k++) {
        if (is_named_for(axis, variable->dimensions[k])) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "%s: %s has %s where the grid has %s; a grid lists the fastest first", path,
                        variable->path, dimension->name, outline_label(axis).text);
        }
    }

    const double *values;
    if (axis->values == NULL || dimension->coordinate == NULL ||
        !variable_is_numeric(dimension->coordinate) || dimension_is_time(dimension)) {
        return EKMAN_OK;
    }
    TRY(reader_read_all(dimension->coordinate, arena, &values));
    if (have_same_values(axis, values, false)) {
        return EKMAN_OK;
    }
    if (have_same_values(axis, values, true)) {
        return FAIL(
            arena_fault(arena), EKMAN_ERROR_INPUT,
            "%s: its %s has the values of %s in reverse; read %s on an axis of its own, and "
            "turn that with <inverse_axis>",
            path, dimension->name, outline_label(axis).text, variable->path);
    }
    return text_add_line(arena, warnings,
                         "%s: its %s has other values than %s%s, and is read level by level", path,
                         dimension->name, outline_label(axis).text,
                         runs_against(axis, values) ? ", which run the other way" : "");
}

ekman_status fitting_check_axes(const struct fitting *fitting, const struct input *input,
                                struct arena *arena, word_list *warnings)
{
    for (int e = 0; e < fitting->count; e++) {
        const struct pairing *pairing = &fitting->pairings[e];
        if (pairing->kind == ELEMENT_AXIS && pairing->rank > 0 && pairing->length > 1) {
            TRY(check_axis(fitting->variable, input->source->space->elements[e], pairing->places[0],
                           arena, warnings));
        }
    }
    return EKMAN_OK;
}

struct layout fitting_layout(const struct fitting *fitting, const struct space *space)
{
    struct layout layout = {.rank = fitting->variable->rank, .record = fitting->record};
    for (int k = 0; k < layout.rank; k++) {
        layout.lengths[k] = fitting->variable->dimensions[k]->length;
    }
    for (int e = 0; e < fitting->count; e++) {
        if (space->elements[e] == space->spread) {
            layout.cell_rank = fitting->pairings[e].rank;
            memcpy(layout.cells, fitting->pairings[e].places, sizeof layout.cells);
        }
    }
    return layout;
}

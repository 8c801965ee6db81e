/* Matches dimensions to elements in order, the fastest first. Those of length 1 may be skipped. */
#include "model/input/dimension_match.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "flow/element/node_query.h"

/* The relative tolerance of axis values, which may have been stored as floats. */
static const double SAME_VALUE = 1e-6;

/* The dimensions that have yet to be matched, the fastest last. */
struct unmatched {
    int count;
    int places[DATASET_MAX_DIMENSIONS];
    int64_t lengths[DATASET_MAX_DIMENSIONS];
};

static int64_t peek(const struct unmatched *unmatched, int depth)
{
    return depth < unmatched->count ? unmatched->lengths[unmatched->count - 1 - depth] : 0;
}

/* The number of the next dimensions that an element would take, of the `spare` that it may. */
static int count_taken(const struct matched_element *matched, const struct unmatched *unmatched,
                       int spare)
{
    const bool is_domain = matched->kind == ELEMENT_DOMAIN;
    if (matched->length == 0) {
        const int wanted = is_domain && !matched->is_list ? 2 : 1;
        return spare > wanted && peek(unmatched, 0) == 1 ? 0 : CLAMP(spare, 0, wanted);
    }
    if (is_domain && peek(unmatched, 0) * peek(unmatched, 1) == matched->length &&
        (matched->is_list ? peek(unmatched, 1) > 1 : peek(unmatched, 0) == matched->ni)) {
        return 2;
    }
    return peek(unmatched, 0) == matched->length;
}

static bool match_one(struct matched_element *matched, struct unmatched *unmatched, int later)
{
    matched->rank = count_taken(matched, unmatched, unmatched->count - later);
    while (matched->rank == 0 && peek(unmatched, 0) == 1) {
        unmatched->count--;
        matched->rank = count_taken(matched, unmatched, unmatched->count - later);
    }
    unmatched->count -= matched->rank;
    memcpy(matched->places, unmatched->places + unmatched->count,
           (size_t)matched->rank * sizeof(int));
    return matched->rank > 0 || matched->length == 1;
}

static bool takes_dimensions(const struct dimension_match *match,
                             const struct matched_element *matched)
{
    return matched->kind == ELEMENT_AXIS ||
           (matched->kind == ELEMENT_DOMAIN && match->grid == NULL);
}

static bool is_horizontal(const struct dimension_match *match, int place)
{
    return match->grid != NULL &&
           horizontal_includes(&match->grid->horizontal, match->variable->dimensions[place]);
}

static bool match_all(struct dimension_match *match, int record)
{
    const struct variable *variable = match->variable;
    struct unmatched unmatched = {0};
    match->record = record;
    for (int k = 0; k < variable->rank; k++) {
        if (k != record && !is_horizontal(match, k)) {
            unmatched.places[unmatched.count] = k;
            unmatched.lengths[unmatched.count++] = variable->dimensions[k]->length;
        }
    }

    int later = 0;
    for (int e = 0; e < match->count; e++) {
        later += takes_dimensions(match, &match->matched[e]);
    }
    bool fits = true;
    for (int e = 0; e < match->count && fits; e++) {
        struct matched_element *matched = &match->matched[e];
        if (takes_dimensions(match, matched)) {
            fits = match_one(matched, &unmatched, --later);
        } else if (matched->kind == ELEMENT_DOMAIN) {
            const struct horizontal *horizontal = &match->grid->horizontal;
            matched->rank = horizontal->rank;
            for (int k = 0; k < horizontal->rank; k++) {
                matched->places[k] = variable_position(variable, horizontal->dimensions[k]);
            }
        }
    }
    while (peek(&unmatched, 0) == 1) {
        unmatched.count--;
    }
    return fits && unmatched.count == 0;
}

static int find_record_dimension(const struct dimension_match *match, const char *name)
{
    int best = -1;
    int highest = 0;
    for (int k = 0; k < match->variable->rank; k++) {
        const struct dimension *dimension = match->variable->dimensions[k];
        const int score = 4 * (name != NULL && strcmp(dimension->name, name) == 0) +
                          2 * dimension_is_time(dimension) + dimension->unlimited;
        if (score > highest && !is_horizontal(match, k)) {
            best = k;
            highest = score;
        }
    }
    return best;
}

/* If the field has an extra axis, it takes all the records at once along that axis. */
bool dimension_match_elements(struct dimension_match *match, const struct input *input)
{
    bool has_domain = false;
    for (int e = 0; e < match->count; e++) {
        has_domain |= match->matched[e].kind == ELEMENT_DOMAIN;
    }
    match->grid = has_domain ? match->grid : NULL;
    const int record =
        find_record_dimension(match, config_text(input->series.file, "time_counter_name"));
    return match_all(match, record) || (record >= 0 && match_all(match, -1));
}

ekman_status dimension_match_reject(const struct dimension_match *match, const struct input *input,
                                    const char *reason)
{
    const struct variable *variable = match->variable;
    const struct field_grid *grid = input->source->field_grid;
    struct arena *scratch = variable->dataset->runtime->scratch;
    char *own = NULL;
    char *wanted = NULL;
    for (int k = 0; k < variable->rank; k++) {
        TRY(text_append(scratch, &own, "%s%s = %" PRId64, k > 0 ? ", " : "",
                        variable->dimensions[k]->name, variable->dimensions[k]->length));
    }
    for (int e = grid->element_count - 1; e >= 0; e--) {
        const struct element *element = grid->elements[e];
        const bool has_rows = element->kind == ELEMENT_DOMAIN && element->domain.nj > 1;
        if (has_rows) {
            TRY(text_append(scratch, &wanted, "%s%" PRId64, wanted != NULL ? ", " : "",
                            element->domain.nj));
        }
        TRY(text_append(scratch, &wanted, "%s%" PRId64, wanted != NULL ? ", " : "",
                        has_rows ? element->domain.ni : element->length));
    }
    return FAIL(arena_fault(scratch), EKMAN_ERROR_INPUT,
                "%s: %s has the dimensions (%s), but %s is on %s, which has (%s)%s",
                variable->dataset->path, variable->path, own != NULL ? own : "",
                config_label(input->field).text, grid->label, wanted != NULL ? wanted : "", reason);
}

ekman_status dimension_match_field_grid(struct dimension_match *match, const struct input *input)
{
    const struct field_grid *grid = input->source->field_grid;
    match->count = grid->element_count;
    for (int e = 0; e < grid->element_count; e++) {
        const struct element *element = grid->elements[e];
        const bool is_list = element->domain.type == DOMAIN_UNSTRUCTURED;
        match->matched[e] = (struct matched_element){.kind = element->kind,
                                                     .length = element->length,
                                                     .ni = is_list ? 0 : element->domain.ni,
                                                     .is_list = is_list};
    }
    if (dimension_match_elements(match, input)) {
        return EKMAN_OK;
    }
    const bool has_records = find_record_dimension(match, NULL) >= 0;
    if (!has_records && match->variable->rank > 0 && match_all(match, 0)) {
        return dimension_match_reject(match, input,
                                      "; if the first holds records, name it in time_counter_name");
    }
    const char *advice = "";
    if (field_grid_domain(grid) != NULL && match->grid == NULL && !input->copies) {
        advice = ", and the file has no coordinates to remap it by; if another has them, read it "
                 "on a domain with grid=\"FILE:NAME\"";
    } else if (grid->levels > 1) {
        advice = "; to change its levels, read it on an axis without a size, and go on with "
                 "<interpolate_axis>";
    }
    return dimension_match_reject(match, input, advice);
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

static bool has_opposite_direction(const struct element *axis, const double *values)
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
                        variable->path, dimension->name, node_query_label(axis).text);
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
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "%s: its %s has the values of %s in reverse; read %s on an axis of its own, "
                    "and reverse that with <inverse_axis>",
                    path, dimension->name, node_query_label(axis).text, variable->path);
    }
    return text_add_line(arena, warnings,
                         "%s: its %s has other values than %s%s, and is read level by level", path,
                         dimension->name, node_query_label(axis).text,
                         has_opposite_direction(axis, values) ? ", which run the other way" : "");
}

ekman_status dimension_match_check_axes(const struct dimension_match *match,
                                        const struct input *input, struct arena *arena,
                                        word_list *warnings)
{
    for (int e = 0; e < match->count; e++) {
        const struct matched_element *matched = &match->matched[e];
        if (matched->kind == ELEMENT_AXIS && matched->rank > 0 && matched->length > 1) {
            TRY(check_axis(match->variable, input->source->field_grid->elements[e],
                           matched->places[0], arena, warnings));
        }
    }
    return EKMAN_OK;
}

struct dimension_roles dimension_match_roles(const struct dimension_match *match,
                                             const struct field_grid *grid)
{
    struct dimension_roles roles = {.rank = match->variable->rank, .record = match->record};
    for (int k = 0; k < roles.rank; k++) {
        roles.lengths[k] = match->variable->dimensions[k]->length;
    }
    for (int e = 0; e < match->count; e++) {
        if (grid->elements[e] == grid->distributed) {
            roles.cell_rank = match->matched[e].rank;
            memcpy(roles.cells, match->matched[e].places, sizeof roles.cells);
        }
    }
    return roles;
}

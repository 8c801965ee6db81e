/* As in XIOS, what the configuration says stands, and the file gives only the rest. */
#include "model/input/domain_from_file.h"

#include <math.h>
#include <stdlib.h>

#include "comm/collective.h"
#include "flow/element/axis.h"
#include "flow/resolve/grid_ref.h"
#include "flow/element/node_query.h"
#include "flow/element/domain_source.h"
#include "flow/transform/kind.h"

/* The node that is to take what a slot's element lacks; null if that is cut from another. */
static struct config_node *find_taker(const struct atlas *atlas, const struct slot *slot)
{
    if (slot->node == NULL || slot->kind == ELEMENT_SCALAR) {
        return NULL;
    }
    const struct config_node *root = outline_root(slot->node);
    const struct config_node *step;
    for (size_t next = 0; (step = outline_next_step(root, &next)) != NULL;) {
        if (transformation_of(step)->keeps_items) {
            return NULL;
        }
    }
    const struct config_node *describer = outline_describer(atlas, slot->node);
    const bool has_size =
        config_get(describer, slot->kind == ELEMENT_DOMAIN ? "ni_glo" : "n_glo") != NULL;
    return (struct config_node *)(has_size ? describer : root);
}

static ekman_status set_number(struct config_node *node, const char *name, int64_t number)
{
    return config_get(node, name) == NULL
               ? config_set_numbers(node, name, 0, NULL, &(double){(double)number})
               : EKMAN_OK;
}

static ekman_status set_list(struct config_node *node, const char *name, int64_t width,
                             int64_t count, const double *numbers)
{
    bool are_finite = numbers != NULL && config_get(node, name) == NULL;
    for (int64_t i = 0; i < MAX(width, 1) * count && are_finite; i++) {
        are_finite = isfinite(numbers[i]);
    }
    const int64_t shape[] = {width, count};
    return are_finite
               ? config_set_numbers(node, name, width > 0 ? 2 : 1, shape + (width == 0), numbers)
               : EKMAN_OK;
}

static ekman_status complete_axis(struct input_survey *survey, struct config_node *node,
                                  const struct dimension *dimension)
{
    const struct variable *coordinate = dimension->coordinate;
    int64_t has_values = config_get(node, "value") != NULL || config_get(node, "label") != NULL;
    TRY(collective_max(survey->graph->runtime, &has_values, 1));
    TRY(axis_has_length(node) ? EKMAN_OK : set_number(node, "n_glo", dimension->length));
    if (has_values || coordinate == NULL || !variable_is_numeric(coordinate)) {
        return EKMAN_OK;
    }

    const struct variable *bounds = variable_named_in(coordinate, "bounds");
    const double *values;
    TRY(reader_read_all(coordinate, survey->memory, &values));
    TRY(set_list(node, "value", 0, dimension->length, values));
    if (bounds == NULL || bounds->rank != 2 || bounds->dimensions[0] != dimension ||
        bounds->dimensions[1]->length != 2) {
        return EKMAN_OK;
    }
    TRY(reader_read_all(bounds, survey->memory, &values));
    return set_list(node, "bounds", 2, dimension->length, values);
}

static ekman_status give_sizes(struct config_node *node, int64_t ni, int64_t size, bool on_axes)
{
    const char *type = size == ni ? "unstructured" : on_axes ? "rectilinear" : "curvilinear";
    TRY(config_get(node, "type") == NULL ? config_set(node, "type", type, (struct config_place){0})
                                         : EKMAN_OK);
    const bool is_list = config_is(node, "type", "unstructured gaussian");
    TRY(set_number(node, "ni_glo", is_list ? size : ni));
    return set_number(node, "nj_glo", is_list ? 1 : size / ni);
}

/* A domain that says which cells each rank holds borrows only the coordinates. One that has
 * coordinates, or another size, stays as it is, and the field is remapped to it. */
static ekman_status complete_domain(struct input_survey *survey, struct config_node *node,
                                    const struct fitting *fitting, const struct pairing *pairing,
                                    bool *has_taken)
{
    struct atlas *atlas = survey->graph->atlas;
    const struct origin origin = origin_of(atlas, node);
    int64_t says[] = {origin.grid != NULL || origin.grid_name != NULL ||
                          origin_find_coordinates(&origin) != NULL ||
                          (origin.generator != NULL && origin.generator->values.count > 0),
                      origin_find_share(&origin) != NULL};
    TRY(collective_max(survey->graph->runtime, says, COUNT_OF(says)));
    int64_t ni = 1;
    int64_t size = 1;
    for (int k = 0; k < pairing->rank; k++) {
        ni = fitting->variable->dimensions[pairing->places[k]]->length;
        size *= ni;
    }
    const bool is_same = pairing->length == size && (pairing->is_list || pairing->ni == ni);
    if (says[0] || size == 0 || (pairing->length != 0 && !is_same)) {
        return EKMAN_OK;
    }

    const struct surveyed_grid *found = &(struct surveyed_grid){0};
    TRY(fitting->grid != NULL ? survey_grid(survey, fitting, &found) : EKMAN_OK);
    const ekman_grid *grid = found->grid;
    *has_taken = true;
    if (grid != NULL && !says[1]) {
        return atlas_set_grid(atlas, node, grid);
    }
    if (found->fault.status != EKMAN_OK) {
        TRY(text_add_line(survey->memory, &survey->warnings, "%s; so %s gets no coordinates",
                          found->fault.message, config_label(node).text));
    }
    TRY(give_sizes(node, ni, size, grid != NULL && grid->on_axes));
    return grid != NULL ? atlas_lend_coordinates(atlas, node, grid) : EKMAN_OK;
}

static struct pairing pairing_of(const struct slot *slot, const struct config_node *taker)
{
    struct pairing pairing = {.kind = slot->kind};
    if (taker != NULL && slot->kind == ELEMENT_AXIS) {
        pairing.length = config_integer(taker, "n_glo", 0);
    } else if (taker != NULL) {
        pairing.is_list = config_is(taker, "type", "unstructured gaussian");
        pairing.ni = config_integer(taker, "ni_glo", 0);
        pairing.length = pairing.ni * (pairing.is_list ? 1 : config_integer(taker, "nj_glo", 0));
    }
    return pairing;
}

ekman_status completion_take(struct input_survey *survey, const struct input *input,
                             struct fitting *fitting, struct config_node **domain)
{
    struct naming naming;
    struct config_node *takers[SPACE_MOST_ELEMENTS];
    TRY(naming_read(survey->graph->atlas, input->field, &naming));
    fitting->count = naming.count;
    for (int e = 0; e < naming.count; e++) {
        takers[e] = find_taker(survey->graph->atlas, &naming.slots[e]);
        fitting->pairings[e] = pairing_of(&naming.slots[e], takers[e]);
    }

    /* What does not fit is refused once the sizes are known, or else for the lack of them. */
    int64_t misfits = !fitting_pair(fitting, input);
    TRY(collective_max(survey->graph->runtime, &misfits, 1));
    for (int e = 0; e < naming.count; e++) {
        const struct pairing *pairing = &fitting->pairings[e];
        bool has_taken = false;
        if (takers[e] == NULL) {
            continue;
        }
        if (pairing->kind == ELEMENT_AXIS && !misfits && pairing->rank > 0) {
            TRY(complete_axis(survey, takers[e],
                              fitting->variable->dimensions[pairing->places[0]]));
        } else if (pairing->kind == ELEMENT_DOMAIN && (!misfits || fitting->grid != NULL)) {
            TRY(complete_domain(survey, takers[e], fitting, pairing, &has_taken));
        } else if (pairing->kind == ELEMENT_AXIS && !axis_has_length(takers[e])) {
            return FAIL(arena_fault(survey->memory), EKMAN_ERROR_INPUT,
                        "%s: the %d dimensions of %s do not pair up with the grid of %s, so they "
                        "give %s no size",
                        fitting->variable->dataset->path, fitting->variable->rank,
                        fitting->variable->path, config_label(input->field).text,
                        config_label(takers[e]).text);
        }
        *domain = has_taken ? takers[e] : *domain;
    }
    return EKMAN_OK;
}

/* `first` and `count` are this rank's columns and rows, if its cells are a block. */
static ekman_status publish_share(struct config_node *node, const struct element *element,
                                  struct arena *scratch, int64_t first[2], int64_t count[2])
{
    const run_list *order = &element->distribution->order;
    const int64_t ni = element->domain.ni;
    const int32_t cells = element_count(element);
    const int32_t row = share_find_block(order, ni);
    count[0] = row > 0 ? row : cells;
    count[1] = cells / MAX(count[0], 1);
    TRY(set_number(node, "ni", count[0]));
    TRY(set_number(node, "nj", count[1]));
    if (row > 0 || cells == 0) {
        first[0] = cells > 0 ? order->items[0].first % ni : 0;
        first[1] = cells > 0 ? order->items[0].first / ni : 0;
        TRY(set_number(node, "ibegin", first[0]));
        return set_number(node, "jbegin", first[1]);
    }

    double *indices;
    TRY(ALLOCATE(scratch, indices, 2 * (int64_t)cells));
    for (int32_t cell = 0; cell < cells; cell++) {
        const lldiv_t place = lldiv(distribution_index(element->distribution, cell), ni);
        indices[cell] = (double)place.rem;
        indices[(int64_t)cells + cell] = (double)place.quot;
    }
    TRY(set_list(node, "i_index", 0, cells, indices));
    return set_list(node, "j_index", 0, cells, indices + cells);
}

ekman_status completion_publish(struct config_node *node, const struct element *domain,
                                struct arena *scratch)
{
    static const char *const NAMES[2][2] = {{"lonvalue_1d", "bounds_lon_1d"},
                                            {"latvalue_1d", "bounds_lat_1d"}};
    const struct domain *cells = &domain->domain;
    const bool has_lines = cells->type == DOMAIN_RECTILINEAR;
    int64_t first[] = {-1, -1};
    int64_t count[2];
    TRY(give_sizes(node, cells->ni, domain->length, has_lines));
    TRY(publish_share(node, domain, scratch, first, count));
    TRY(cells->corner_count > 0 ? set_number(node, "nvertex", cells->corner_count) : EKMAN_OK);

    for (int side = 0; side < 2 && cells->has_centres; side++) {
        const int64_t skipped = has_lines ? MAX(first[side], 0) : 0;
        const int64_t length = !has_lines         ? element_count(domain)
                               : first[side] >= 0 ? count[side]
                               : side == 0        ? cells->ni
                                                  : cells->nj;
        const double *centres = side == 0 ? cells->lon : cells->lat;
        const double *corners = side == 0 ? cells->corner_lon : cells->corner_lat;
        TRY(length > 0 ? set_list(node, NAMES[side][0], 0, length, centres + skipped) : EKMAN_OK);
        TRY(length > 0 && cells->corner_count > 0
                ? set_list(node, NAMES[side][1], cells->corner_count, length,
                           corners + skipped * cells->corner_count)
                : EKMAN_OK);
    }
    return EKMAN_OK;
}

ekman_status completion_promise(struct graph *graph, const struct input *input)
{
    struct naming naming;
    TRY(naming_read(graph->atlas, input->field, &naming));
    for (int e = 0; e < naming.count; e++) {
        if (find_taker(graph->atlas, &naming.slots[e]) != NULL) {
            TRY(atlas_promise(graph->atlas, naming.slots[e].node));
        }
    }
    return EKMAN_OK;
}

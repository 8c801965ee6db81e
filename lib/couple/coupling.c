/* Reading couplings from the configuration. */
#include "couple/coupling.h"

#include <stdio.h>
#include <string.h>

#include "grid/cells/fingerprint.h"

struct header_text {
    char text[FAULT_MESSAGE_SIZE / 2];
};

static struct header_text header_of(const struct coupling *coupling)
{
    struct header_text header;
    (void)snprintf(header.text, sizeof header.text, "%s:%d: the coupling of '%s' to '%s'",
                   coupling->node->place.file, coupling->node->place.line,
                   coupling->ends[SENDER].name, coupling->ends[RECEIVER].name);
    return header;
}

void coupling_record(struct fault *fault, const struct coupling *coupling, const char *format, ...)
{
    char reason[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fault_record(fault, EKMAN_ERROR_INPUT, "%s: %s", header_of(coupling).text, reason);
}

ekman_status coupling_add_context(struct fault *fault, const struct coupling *coupling,
                                  ekman_status status)
{
    return fault_add_context(fault, status, header_of(coupling).text);
}

/* Cuts a copy of "context:rest" in two. `*rest` is null unless it has both parts. */
static ekman_status cut(struct arena *arena, const char *text, const char **context,
                        const char **rest)
{
    char *copy = NULL;
    TRY(text_append(arena, &copy, "%s", text));
    char *colon = strchr(copy, ':');
    *rest = NULL;
    if (colon != NULL) {
        *colon = '\0';
        *context = text_trim(copy);
        const char *after = text_trim(colon + 1);
        *rest = (*context)[0] != '\0' && after[0] != '\0' ? after : NULL;
    }
    return EKMAN_OK;
}

/* An end's further fields may name its context again. `text` may be null. */
static const char *without_context(const struct coupling_end *end, const char *text)
{
    if (text == NULL || end->context == NULL) {
        return text;
    }
    const size_t length = strlen(end->context);
    return strncmp(text, end->context, length) == 0 && text[length] == ':' ? text + length + 1
                                                                           : text;
}

static ekman_status read_end(struct arena *arena, const struct config_node *node,
                             enum coupling_side side, struct coupling_end *end, int *components)
{
    const char *attribute = side == SENDER ? "from" : "to";
    const char *listed = NULL;
    word_list fields = {0};
    end->name = config_text(node, attribute);
    if (end->name != NULL) {
        TRY(cut(arena, end->name, &end->context, &listed));
    }
    TRY(text_split(arena, listed, ",", &fields));
    if (fields.count < 1 || fields.count > COUPLING_MAX_COMPONENTS) {
        return CONFIG_FAIL(node, config_place_of(node, attribute),
                           "a coupling needs %s=\"context:field\", or \"context:u,v\" for a vector",
                           attribute);
    }
    for (size_t i = 0; i < fields.count; i++) {
        end->fields[i] = without_context(end, text_trim((char *)fields.items[i]));
    }
    *components = (int)fields.count;
    end->directions =
        config_is(node, side == SENDER ? "from_directions" : "to_directions", "along_grid")
            ? EKMAN_ALONG_GRID
            : EKMAN_EAST_NORTH;
    return EKMAN_OK;
}

static ekman_status read_coverage(struct arena *arena, struct coupling *coupling)
{
    word_list entries = {0};
    TRY(text_split(arena, config_text(coupling->node, "coverage"), ",", &entries));
    for (size_t i = 0; i < entries.count; i++) {
        const char *context = NULL;
        const char *field;
        TRY(cut(arena, entries.items[i], &context, &field));
        struct coupling_end *end = NULL;
        for (int side = SENDER; side < SIDES && field != NULL; side++) {
            struct coupling_end *own = &coupling->ends[side];
            end =
                own->coverage == NULL && own->context != NULL && strcmp(own->context, context) == 0
                    ? own
                    : end;
        }
        if (end == NULL) {
            return COUPLING_FAIL(arena_fault(arena), coupling,
                                 "coverage names one field of '%s' or '%s' or both, as in "
                                 "\"%s:sea_fraction\", not '%s'",
                                 coupling->ends[SENDER].context, coupling->ends[RECEIVER].context,
                                 coupling->ends[RECEIVER].context, entries.items[i]);
        }
        end->coverage = field;
    }
    return EKMAN_OK;
}

static ekman_status read_times(struct fault *fault, struct coupling *coupling)
{
    const struct config_value *period = config_get(coupling->node, "period");
    const struct config_value *lag = config_get(coupling->node, "lag");
    if (period == NULL) {
        return COUPLING_FAIL(fault, coupling, "it has no period");
    }
    coupling->period = period->duration;
    coupling->lag = lag != NULL ? lag->duration : (struct duration){0};
    coupling->operation = timing_operation(coupling->node, OPERATION_AVERAGE);
    if (coupling->period.parts[DURATION_STEPS] != 0 || coupling->lag.parts[DURATION_STEPS] != 0) {
        return COUPLING_FAIL(fault, coupling,
                             "its period and lag cannot be in ts, since each context has a time "
                             "step of its own");
    }
    return EKMAN_OK;
}

bool coupling_is_lagged(const struct coupling *coupling)
{
    bool is_lagged = false;
    for (int unit = 0; unit < DURATION_UNITS; unit++) {
        is_lagged |= coupling->lag.parts[unit] != 0;
    }
    return is_lagged;
}

const char *coupling_need_of_cells(const struct coupling *coupling)
{
    const struct config_node *node = coupling->node;
    return coupling->components > 1                      ? "a vector"
           : coupling->fills                             ? "fill"
           : coupling->by_cell                           ? "normalize"
           : coupling->budget != BUDGET_NONE             ? "budget"
           : config_get(node, "coverage") != NULL        ? "coverage"
           : config_get(node, "weight_filename") != NULL ? "weight_filename"
           : config_is(node, "mode", "read")             ? "mode"
                                                         : NULL;
}

/* Why the attributes do not go together, or null. */
static const char *find_conflict(const struct coupling *coupling)
{
    const struct method *method = coupling->method;
    const bool mixes = method == NULL || method->rule != EKMAN_RULE_VOTE;
    if (coupling->by_cell && !(method != NULL && method->by_area && mixes)) {
        return "normalize=\"cell\" needs a conservative method";
    }
    if (coupling->budget != BUDGET_NONE && coupling->components > 1) {
        return "a vector has no budget";
    }
    if (coupling->counts_all && config_get(coupling->node, "budget") == NULL) {
        return "it has budget_over, but no budget";
    }
    if (coupling->budget == BUDGET_CORRECT && !mixes) {
        return "the classes of the method dominant cannot be corrected";
    }
    if (coupling->fraction != NULL && coupling->operation != OPERATION_AVERAGE &&
        coupling->operation != OPERATION_INSTANT) {
        return "a fraction weighs only the operations average and instant";
    }
    if (coupling->fraction != NULL && (!mixes || (method != NULL && method->form != LINKS_PLAIN))) {
        return "a fraction cannot weigh the methods conservative2, bicubic and dominant";
    }
    if (config_get(coupling->node, "weight_filename") != NULL &&
        !config_is(coupling->node, "mode", "read read_or_compute") &&
        !config_flag(coupling->node, "write_weight", false)) {
        return "its weight_filename would not be used; add mode=\"read\", mode=\"read_or_compute\" "
               "or write_weight=\"true\"";
    }
    for (int side = SENDER; side < SIDES; side++) {
        if (coupling->components == 1 && coupling->ends[side].directions == EKMAN_ALONG_GRID) {
            return "only a vector, such as \"context:u,v\", has directions";
        }
    }
    return NULL;
}

static ekman_status read_remapping(struct fault *fault, struct coupling *coupling)
{
    const struct config_node *node = coupling->node;
    const char *method = config_text(node, "method");
    coupling->fraction = without_context(&coupling->ends[SENDER], config_text(node, "fraction"));
    coupling->by_cell = config_is(node, "normalize", "cell");
    coupling->fills = config_is(node, "fill", "nearest");
    coupling->counts_all = config_is(node, "budget_over", "all");
    coupling->budget = config_is(node, "budget", "correct") ? BUDGET_CORRECT
                       : config_is(node, "budget", "log")   ? BUDGET_LOG
                                                            : BUDGET_NONE;
    if (!text_is_one_of(method, "copy")) {
        struct fault unknown = {0};
        if (method_find(&unknown, method != NULL ? method : "conservative", &coupling->method) !=
            EKMAN_OK) {
            return COUPLING_FAIL(fault, coupling, "%s", unknown.message);
        }
    } else if (coupling_need_of_cells(coupling) != NULL) {
        return COUPLING_FAIL(fault, coupling, "%s needs another method than copy",
                             coupling_need_of_cells(coupling));
    }
    const char *conflict = find_conflict(coupling);
    return conflict != NULL ? COUPLING_FAIL(fault, coupling, "%s", conflict) : EKMAN_OK;
}

static ekman_status read_one(struct arena *arena, struct coupling *coupling)
{
    struct fault *fault = arena_fault(arena);
    int received;
    TRY(read_end(arena, coupling->node, SENDER, &coupling->ends[SENDER], &coupling->components));
    TRY(read_end(arena, coupling->node, RECEIVER, &coupling->ends[RECEIVER], &received));
    if (received != coupling->components) {
        return COUPLING_FAIL(fault, coupling, "one end is a vector, and the other is not");
    }
    TRY(read_times(fault, coupling));
    TRY(read_coverage(arena, coupling));
    return read_remapping(fault, coupling);
}

ekman_status coupling_read_all(struct arena *arena, const struct config *config,
                               coupling_list *couplings)
{
    const config_nodes *nodes = config_couplings(config);
    for (size_t i = 0; i < nodes->count; i++) {
        if (config_flag(nodes->items[i], "enabled", true)) {
            struct coupling coupling = {.node = nodes->items[i], .number = (int)couplings->count};
            TRY(config_validate(coupling.node));
            TRY(read_one(arena, &coupling));
            TRY(LIST_ADD(arena, *couplings, coupling));
        }
    }
    return EKMAN_OK;
}

uint64_t coupling_digest(const coupling_list *couplings)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < couplings->count; i++) {
        const struct config_node *node = couplings->items[i].node;
        for (const struct config_attribute *row = node->element.kind->attributes; row->name != NULL;
             row++) {
            const char *text = config_text(node, row->name);
            const bool matters = text != NULL && !text_is_one_of(row->name, "comment enabled");
            digest = hash_text(hash_integer(digest, 0), matters ? text : "") | 1;
        }
    }
    return digest;
}

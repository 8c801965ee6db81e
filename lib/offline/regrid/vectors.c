/* Pairing the components of vectors, and recognising likely pairs by their names. */
#include "offline/regrid/vectors.h"

#include <ctype.h>
#include <string.h>

#include "io/cf/vector_component.h"

/* Splits "u,v" or "u,v:grid" into three words, of which the last may be null. */
static ekman_status split_pair(const ekman_job *job, const char *text, const char *words[3])
{
    word_list parts = {0};
    TRY(text_split(job->runtime->scratch, text, ",:", &parts));
    const bool has_directions = strchr(text, ':') != NULL;
    if (parts.count != (has_directions ? 3U : 2U) ||
        (has_directions && !text_is_one_of(parts.items[2], "grid earth"))) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "--vector takes u,v or u,v:grid or u,v:earth, once for each pair, not '%s'",
                    text);
    }
    for (size_t i = 0; i < 3; i++) {
        words[i] = i < parts.count ? parts.items[i] : NULL;
    }
    return EKMAN_OK;
}

ekman_status vectors_list_names(const ekman_job *job, word_list *names)
{
    word_list pairs = {0};
    TRY(text_split(job->runtime->scratch, job->options[OPTION_VECTOR], "\n", &pairs));
    for (size_t i = 0; i < pairs.count; i++) {
        const char *words[3];
        TRY(split_pair(job, pairs.items[i], words));
        TRY(LIST_ADD(job->runtime->scratch, *names, words[0]));
        TRY(LIST_ADD(job->runtime->scratch, *names, words[1]));
    }
    return EKMAN_OK;
}

/* Whether two variables have the same dimensions beside their grids. */
static bool have_same_levels(const struct input_variable *u, const struct input_variable *v)
{
    int64_t lengths[2][DATASET_MAX_DIMENSIONS] = {{0}};
    for (int c = 0; c < 2; c++) {
        const struct input_variable *item = c == 0 ? u : v;
        for (int k = 0, level = 0; k < item->variable->rank; k++) {
            if (!horizontal_includes(&item->horizontal, item->variable->dimensions[k])) {
                lengths[c][level++] = item->variable->dimensions[k]->length + 1;
            }
        }
    }
    return memcmp(lengths[0], lengths[1], sizeof lengths[0]) == 0;
}

static ekman_directions choose_directions(const ekman_job *job, const struct input_variable *u,
                                          const struct input_variable *v, const char *asked)
{
    if (asked != NULL) {
        return text_is_one_of(asked, "grid") ? EKMAN_ALONG_GRID : EKMAN_EAST_NORTH;
    }
    ekman_directions directions;
    if (vector_component_directions(u->variable, u->source->described, u->source->grid,
                                    &directions)) {
        return directions;
    }
    job_log(job, EKMAN_EVENT_WARNING,
            "nothing says which way %s and %s point, so they are taken as east and north; if they "
            "follow the grid's lines, write --vector %s,%s:grid",
            u->variable->path, v->variable->path, u->variable->path, v->variable->path);
    return EKMAN_EAST_NORTH;
}

static ekman_status pair(const ekman_job *job, struct input_variable *u, struct input_variable *v,
                         const char *asked)
{
    const char *problem =
        u->action != ACTION_REGRID || v->action != ACTION_REGRID ? "they do not both lie on a grid"
        : u == v || u->partner != NULL || v->partner != NULL     ? "a variable is named twice"
        : !have_same_levels(u, v)                                ? "their other dimensions differ"
        : vector_component_is_named(u->variable, 1) ? "the eastward or x component comes first"
                                                    : NULL;
    if (problem != NULL) {
        return FAIL(&job->runtime->fault, EKMAN_ERROR_INPUT, "%s: %s and %s cannot be a vector: %s",
                    u->variable->dataset->path, u->variable->path, v->variable->path, problem);
    }
    u->partner = v;
    v->partner = u;
    v->is_second = true;
    u->directions = v->directions = choose_directions(job, u, v, asked);
    return EKMAN_OK;
}

/* Whether two names differ only in u against v, in x against y, or in NEMO's "zo" against "me". */
static bool are_named_as_pair(const char *u, const char *v)
{
    bool differ = false;
    for (; *u != '\0' && *v != '\0'; u++, v++) {
        const int letter = tolower((unsigned char)*u);
        differ |= *u != *v;
        if (strncmp(u, "zo", 2) == 0 && strncmp(v, "me", 2) == 0) {
            u++;
            v++;
        } else if (*u != *v && !((letter == 'u' || letter == 'x') && *v == *u + 1)) {
            return false;
        }
    }
    return *u == *v && differ;
}

static bool is_evident_pair(const struct input_variable *u, const struct input_variable *v)
{
    const char *names[] = {variable_text(u->variable, "standard_name"),
                           variable_text(v->variable, "standard_name")};
    const char *units[] = {variable_text(u->variable, "units"),
                           variable_text(v->variable, "units")};
    const bool by_standard_name =
        names[0] != NULL && names[1] != NULL && are_named_as_pair(names[0], names[1]);
    const bool same_units = units[0] == NULL || units[1] == NULL || strcmp(units[0], units[1]) == 0;

    /* WRF and ROMS end a name with the points that it lies on, as in MAPFAC_U and mask_v. */
    const char *suffix = strrchr(u->variable->name, '_');
    const bool names_points = u->source->described != NULL && u->source->described->along_grid &&
                              text_is_one_of(suffix, "_u _ux _uy _mx _vx");
    return v->action == ACTION_REGRID && v->partner == NULL &&
           u->variable->group == v->variable->group && same_units && !names_points &&
           have_same_levels(u, v) &&
           (by_standard_name || are_named_as_pair(u->variable->name, v->variable->name));
}

static bool may_be_component(const struct input_variable *item)
{
    return item->action == ACTION_REGRID && item->partner == NULL &&
           vector_component_may_be_rotated(item->source->grid);
}

static ekman_status warn_of_scalars(const ekman_job *job, const struct inventory *inventory)
{
    bool *is_in_pair;
    TRY(ALLOCATE_ZEROED(job->runtime->scratch, is_in_pair, inventory->count));
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *u = &inventory->items[i];
        for (size_t k = 0; k < inventory->count && may_be_component(u); k++) {
            const struct input_variable *v = &inventory->items[k];
            if (is_evident_pair(u, v)) {
                is_in_pair[i] = is_in_pair[k] = true;
                job_log(job, EKMAN_EVENT_WARNING,
                        "%s and %s look like a vector on a rotated grid, but are regridded as two "
                        "scalars; add --vector %s,%s",
                        u->variable->path, v->variable->path, u->variable->path, v->variable->path);
            }
        }
    }

    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (!is_in_pair[i] && may_be_component(item) &&
            vector_component_follows_grid(item->variable, item->source->described,
                                          item->source->grid)) {
            job_log(job, EKMAN_EVENT_WARNING,
                    "%s is a component along the old grid's lines, and alone it cannot be rotated "
                    "to east or north; put both components in one file and add --vector",
                    item->variable->path);
        }
    }
    return EKMAN_OK;
}

ekman_status vectors_pair(const ekman_job *job, const struct inventory *inventory)
{
    word_list pairs = {0};
    TRY(text_split(job->runtime->scratch, job->options[OPTION_VECTOR], "\n", &pairs));
    for (size_t i = 0; i < pairs.count; i++) {
        const char *words[3];
        struct input_variable *u;
        struct input_variable *v;
        TRY(split_pair(job, pairs.items[i], words));
        TRY(inventory_find(inventory, words[0], &u));
        TRY(inventory_find(inventory, words[1], &v));
        TRY(pair(job, u, v, words[2]));

        /* A plain name stands for the variable in every group. */
        for (size_t k = 0; k < inventory->count; k++) {
            u = &inventory->items[k];
            v = inventory_variable(
                inventory, dataset_variable(inventory->dataset, u->variable->group, words[1]));
            if (strcmp(u->variable->name, words[0]) == 0 && u->partner == NULL && v != NULL &&
                v->variable->group == u->variable->group) {
                TRY(pair(job, u, v, words[2]));
            }
        }
    }
    return warn_of_scalars(job, inventory);
}

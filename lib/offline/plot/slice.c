/* From DIM=INDEX to a place among a reader's levels, and to words for a title. */
#include "offline/plot/slice.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* The dimensions of a variable that are not its grid's, in the order of a reader's levels. */
struct others {
    const struct variable *variable;
    struct arena *memory;
    int count;
    const struct dimension *dimensions[DATASET_MAX_DIMENSIONS];
    bool chosen[DATASET_MAX_DIMENSIONS];
};

static ekman_status find_dimension(const struct others *others, const char *name, int *found)
{
    char *names = NULL;
    for (*found = 0; *found < others->count; (*found)++) {
        const char *offered = others->dimensions[*found]->name;
        if (strcmp(name, offered) == 0) {
            return EKMAN_OK;
        }
        TRY(text_append(others->memory, &names, "%s%s", names != NULL ? ", " : "", offered));
    }
    return FAIL(arena_fault(others->memory), EKMAN_ERROR_INPUT,
                "%s: --at cannot choose along '%s'; besides its grid, %s has %s",
                others->variable->dataset->path, name, others->variable->path,
                names != NULL ? names : "no dimension");
}

static ekman_status apply_choice(struct others *others, const char *choice, struct slice *slice)
{
    struct fault *fault = arena_fault(others->memory);
    const char *equals = strrchr(choice, '=');
    double index;
    if (equals == NULL || !text_to_number(equals + 1, &index) || index != rint(index)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "--at must be DIM=INDEX with a whole number, as time=0, not '%s'", choice);
    }

    char *name = NULL;
    int k;
    TRY(text_append(others->memory, &name, "%.*s", (int)(equals - choice), choice));
    TRY(find_dimension(others, name, &k));
    if (others->chosen[k]) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "--at chooses along %s twice", name);
    }
    const int64_t length = others->dimensions[k]->length;
    if (index < (double)-length || index >= (double)length) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: --at %s is outside %s, which runs from 0 to %" PRId64,
                    others->variable->dataset->path, choice, name, length - 1);
    }
    others->chosen[k] = true;
    slice->levels.start[k] = (size_t)(index < 0 ? index + (double)length : index);
    return EKMAN_OK;
}

static ekman_status describe(struct arena *memory, const struct dimension *dimension, size_t index,
                             char **text)
{
    TRY(text_append(memory, text, "%s%s[%zu]", *text != NULL ? ", " : "", dimension->name, index));
    const struct variable *coordinate = dimension->coordinate;
    if (coordinate == NULL || !variable_is_numeric(coordinate)) {
        return EKMAN_OK;
    }

    const double *values;
    TRY(reader_read_all(coordinate, memory, &values));
    const char *units = variable_text(coordinate, "units");
    const bool has_units = units != NULL && units[0] != '\0' && strcmp(units, "1") != 0;
    return isnan(values[index])
               ? EKMAN_OK
               : text_append(memory, text, " = %.*g%s%s", dimension_is_time(dimension) ? 12 : 6,
                             values[index], has_units ? " " : "", has_units ? units : "");
}

ekman_status slice_choose(const struct reader *reader, const char *choices, struct slice *slice)
{
    const struct variable *variable = reader->variable;
    struct others others = {.variable = variable, .memory = reader->memory};
    *slice = (struct slice){.levels = reader->levels};
    for (int k = 0; k < variable->rank; k++) {
        const struct dimension *dimension = variable->dimensions[k];
        if (dimension->length == 0) {
            return FAIL(arena_fault(reader->memory), EKMAN_ERROR_INPUT,
                        "%s: %s has no values, since %s is empty", variable->dataset->path,
                        variable->path, dimension->name);
        }
        if (!horizontal_includes(&reader->horizontal, dimension)) {
            slice->levels.count[others.count] = 1;
            others.dimensions[others.count++] = dimension;
        }
    }

    word_list words = {0};
    TRY(text_split(reader->memory, choices, "\n,", &words));
    for (size_t i = 0; i < words.count; i++) {
        TRY(apply_choice(&others, words.items[i], slice));
    }
    for (int k = 0; k < others.count; k++) {
        TRY(describe(reader->memory, others.dimensions[k], slice->levels.start[k],
                     &slice->description));
    }
    return EKMAN_OK;
}

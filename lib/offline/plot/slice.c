/* Converts DIM=INDEX choices into a position among a reader's levels, and into a subtitle. */
#include "offline/plot/slice.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* The dimensions of a variable that are not its grid's, in the order of a reader's levels. */
struct level_dimensions {
    const struct variable *variable;
    struct arena *memory;
    int count;
    const struct dimension *dimensions[DATASET_MAX_DIMENSIONS];
    bool chosen[DATASET_MAX_DIMENSIONS];
};

static ekman_status find_dimension(const struct level_dimensions *levels, const char *name,
                                   int *found)
{
    char *names = NULL;
    for (*found = 0; *found < levels->count; (*found)++) {
        const char *offered = levels->dimensions[*found]->name;
        if (strcmp(name, offered) == 0) {
            return EKMAN_OK;
        }
        TRY(text_append(levels->memory, &names, "%s%s", names != NULL ? ", " : "", offered));
    }
    return FAIL(arena_fault(levels->memory), EKMAN_ERROR_INPUT,
                "%s: --at cannot choose along '%s'; besides its grid, %s has %s",
                levels->variable->dataset->path, name, levels->variable->path,
                names != NULL ? names : "no dimension");
}

static ekman_status apply_choice(struct level_dimensions *levels, const char *choice,
                                 struct slice *slice)
{
    struct fault *fault = arena_fault(levels->memory);
    const char *equals = strrchr(choice, '=');
    double index;
    if (equals == NULL || !text_to_number(equals + 1, &index) || index != rint(index)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "--at must be DIM=INDEX with a whole number, as time=0, not '%s'", choice);
    }

    char *name = NULL;
    int k;
    TRY(text_append(levels->memory, &name, "%.*s", (int)(equals - choice), choice));
    TRY(find_dimension(levels, name, &k));
    if (levels->chosen[k]) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT, "--at chooses along %s twice", name);
    }
    const int64_t length = levels->dimensions[k]->length;
    if (index < (double)-length || index >= (double)length) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s: --at %s is outside %s, which runs from 0 to %" PRId64,
                    levels->variable->dataset->path, choice, name, length - 1);
    }
    levels->chosen[k] = true;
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
    if (isnan(values[index])) {
        return EKMAN_OK;
    }
    return text_append(memory, text, " = %.*g%s%s", dimension_is_time(dimension) ? 12 : 6,
                       values[index], has_units ? " " : "", has_units ? units : "");
}

ekman_status slice_choose(const struct reader *reader, const char *choices, struct slice *slice)
{
    const struct variable *variable = reader->variable;
    struct level_dimensions levels = {.variable = variable, .memory = reader->memory};
    *slice = (struct slice){.levels = reader->levels};
    for (int k = 0; k < variable->rank; k++) {
        const struct dimension *dimension = variable->dimensions[k];
        if (dimension->length == 0) {
            return FAIL(arena_fault(reader->memory), EKMAN_ERROR_INPUT,
                        "%s: %s has no values, since %s is empty", variable->dataset->path,
                        variable->path, dimension->name);
        }
        if (!horizontal_includes(&reader->horizontal, dimension)) {
            slice->levels.count[levels.count] = 1;
            levels.dimensions[levels.count++] = dimension;
        }
    }

    word_list words = {0};
    TRY(text_split(reader->memory, choices, "\n,", &words));
    for (size_t i = 0; i < words.count; i++) {
        TRY(apply_choice(&levels, words.items[i], slice));
    }
    for (int k = 0; k < levels.count; k++) {
        TRY(describe(reader->memory, levels.dimensions[k], slice->levels.start[k],
                     &slice->description));
    }
    return EKMAN_OK;
}

int64_t slice_index(const struct slice *slice, const struct reader *reader,
                    const struct dimension *dimension)
{
    int level = 0;
    for (int k = 0; k < reader->variable->rank; k++) {
        const struct dimension *own = reader->variable->dimensions[k];
        if (own == dimension) {
            return (int64_t)slice->levels.start[level];
        }
        level += !horizontal_includes(&reader->horizontal, own);
    }
    return 0;
}

/* Reads and checks the values of attributes. */
#include "config/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

static const char BLANKS[] = " \t\r\n";

/* A double holds every integer up to this one, which is 2^53. */
static const double MAX_INTEGER = 9007199254740992.0;

static bool is_integer(double number)
{
    return fabs(number) <= MAX_INTEGER && number == (double)(int64_t)number;
}

static bool read_number(const char *text, double *number)
{
    const size_t length = text_scan_number(text, "eEdD", number);
    return length > 0 && text[length] == '\0';
}

/* Finds `text` among the row's choices, and gives it as the table spells it. */
static ekman_status choose(struct arena *arena, const struct config_attribute *row,
                           const char *text, const char **choice)
{
    struct arena *scratch;
    word_list choices = {0};
    TRY(arena_create(arena, &scratch));
    TRY(text_split(scratch, row->choices, " ", &choices));

    struct guess guess = {.word = text};
    for (size_t i = 0; i < choices.count; i++) {
        if (text_is_one_of(text, choices.items[i])) {
            TRY(DUPLICATE(arena, *choice, choices.items[i], strlen(text) + 1));
            arena_destroy(scratch);
            return EKMAN_OK;
        }
        text_offer(&guess, choices.items[i]);
    }
    return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                "%s cannot be '%.80s'%s; the choices are: %s", row->name, text, text_hint(&guess),
                row->choices);
}

static ekman_status parse_integer(struct fault *fault, const struct config_attribute *row,
                                  const char *text, double *number)
{
    if (!read_number(text, number) || !is_integer(*number)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s must be a whole number, not '%.80s'", row->name,
                    text);
    }
    if (row->max != 0 && (*number < row->min || *number > row->max)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s must be from %d to %d, not %.80s", row->name,
                    row->min, row->max, text);
    }
    if (row->choices != NULL && !text_is_one_of(text_of_number(*number).text, row->choices)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s cannot be %.80s; the choices are: %s", row->name,
                    text, row->choices);
    }
    return EKMAN_OK;
}

/* Parses an integer, a number or a boolean. */
static ekman_status parse_item(struct fault *fault, const struct config_attribute *row,
                               const char *text, double *number)
{
    if (row->type == CONFIG_INTEGER) {
        return parse_integer(fault, row, text, number);
    }
    if (row->type == CONFIG_BOOLEAN) {
        const bool is_true = text_is_one_of(text, "true .true. 1");
        *number = is_true;
        return is_true || text_is_one_of(text, "false .false. 0")
                   ? EKMAN_OK
                   : FAIL(fault, EKMAN_ERROR_INPUT, "%s must be true or false, not '%.80s'",
                          row->name, text);
    }
    if (row->may_be_nan && text_is_one_of(text, "nan -nan")) {
        *number = (double)NAN;
        return EKMAN_OK;
    }
    return read_number(text, number) ? EKMAN_OK
                                     : FAIL(fault, EKMAN_ERROR_INPUT,
                                            "%s must be a number, not '%.80s'", row->name, text);
}

/* Steps over blanks, and over `symbol` if it comes next. */
static bool take(const char **text, char symbol)
{
    *text += strspn(*text, BLANKS);
    const bool is_next = **text == symbol;
    *text += is_next;
    return is_next;
}

static bool take_integer(const char **text, int64_t *integer)
{
    *text += strspn(*text, BLANKS);
    double number;
    const size_t length = text_scan_number(*text, "", &number);
    if (length == 0 || !is_integer(number)) {
        return false;
    }
    *text += length;
    *integer = (int64_t)number;
    return true;
}

/* Reads "(0,1)x(0,2)[", or just "[", which leaves the rank 0. */
static bool take_shape(const char **text, struct config_value *value)
{
    if (take(text, '[')) {
        return true;
    }
    do {
        int64_t first;
        int64_t last;
        if (value->rank == CONFIG_MAX_DIMENSIONS || !take(text, '(') ||
            !take_integer(text, &first) || !take(text, ',') || !take_integer(text, &last) ||
            !take(text, ')') || last < first - 1) {
            return false;
        }
        value->shape[value->rank++] = last - first + 1;
    } while (take(text, 'x'));
    return take(text, '[');
}

/* Returns the number of items as a double, which cannot overflow. */
static double size_of(int rank, const int64_t *shape)
{
    double size = 1;
    for (int i = 0; i < rank; i++) {
        size *= (double)shape[i];
    }
    return size;
}

static ekman_status check_rank(struct fault *fault, const struct config_attribute *row, int rank)
{
    if (rank != row->rank) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s must have %d dimension%s, not %d", row->name,
                    row->rank, text_plural(row->rank), rank);
    }
    return EKMAN_OK;
}

static ekman_status parse_array(struct arena *arena, const struct config_attribute *row,
                                struct config_value *value)
{
    struct fault *fault = arena_fault(arena);
    const char *rest = value->text;
    if (!take_shape(&rest, value) || *rest == '\0' || rest[strlen(rest) - 1] != ']') {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s must be an array such as (0,2)[10 11 12], not '%.80s'", row->name,
                    value->text);
    }

    char *items;
    word_list words = {0};
    TRY(DUPLICATE(arena, items, rest, strlen(rest)));
    items[strlen(rest) - 1] = '\0';
    TRY(text_split(arena, items, BLANKS, &words));
    arena_free(items);

    value->count = (int64_t)words.count;
    if (value->rank == 0) {
        value->shape[value->rank++] = value->count;
    }
    TRY(check_rank(fault, row, value->rank));
    if (size_of(value->rank, value->shape) != (double)value->count) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "%s has %" PRId64 " value%s, but its bounds require %.0f", row->name,
                    value->count, text_plural(value->count), size_of(value->rank, value->shape));
    }
    if (row->type == CONFIG_TEXT) {
        value->words = words;
        return EKMAN_OK;
    }

    double *numbers;
    TRY(ALLOCATE(arena, numbers, words.count));
    for (size_t i = 0; i < words.count; i++) {
        TRY(parse_item(fault, row, words.items[i], &numbers[i]));
    }
    arena_free(words.items);
    value->numbers = numbers;
    return EKMAN_OK;
}

static ekman_status parse_time(struct fault *fault, const struct config_attribute *row,
                               struct config_value *value)
{
    struct fault cause = {0};
    struct date date;
    struct duration shift;
    const ekman_status status = row->type == CONFIG_DATE
                                    ? duration_parse_date(&cause, value->text, &date, &shift)
                                    : duration_parse(&cause, value->text, &value->duration);
    return status == EKMAN_OK ? status : FAIL(fault, status, "%s: %s", row->name, cause.message);
}

ekman_status config_value_parse(struct arena *arena, const struct config_attribute *row,
                                const char *text, struct config_value *value)
{
    char *copy;
    TRY(DUPLICATE(arena, copy, text, strlen(text) + 1));
    copy = text_trim(copy);

    *value = (struct config_value){
        .name = row->name, .text = copy, .is_reset = strcmp(copy, "_reset_") == 0};
    if (value->is_reset) {
        return EKMAN_OK;
    }
    if (row->rank > 0) {
        return parse_array(arena, row, value);
    }

    switch (row->type) {
    case CONFIG_TEXT:
        return EKMAN_OK;
    case CONFIG_ENUMERATION:
        return choose(arena, row, copy, &value->text);
    case CONFIG_DURATION:
    case CONFIG_DATE:
        return parse_time(arena_fault(arena), row, value);
    case CONFIG_INTEGER:
    case CONFIG_NUMBER:
    case CONFIG_BOOLEAN:
        break;
    }
    double number;
    TRY(parse_item(arena_fault(arena), row, copy, &number));
    value->count = 1;
    return DUPLICATE(arena, value->numbers, &number, 1);
}

/* A single number is written as text and parsed, so that it passes the same checks as text. */
static ekman_status parse_as_text(struct arena *arena, const struct config_attribute *row,
                                  double number, struct config_value *value)
{
    if (row->type == CONFIG_BOOLEAN && (number == 0 || number == 1)) {
        return config_value_parse(arena, row, number == 1 ? "true" : "false", value);
    }
    char text[sizeof(struct number_text) + 1];
    (void)snprintf(text, sizeof text, "%s%s", text_of_number(number).text,
                   row->type == CONFIG_DURATION ? "s" : "");
    return config_value_parse(arena, row, text, value);
}

static ekman_status check_items(struct fault *fault, const struct config_attribute *row,
                                const double *numbers, int64_t count)
{
    for (int64_t i = 0; row->type != CONFIG_NUMBER && i < count; i++) {
        const bool is_boolean = numbers[i] == 0 || numbers[i] == 1;
        if (row->type == CONFIG_BOOLEAN ? !is_boolean : !is_integer(numbers[i])) {
            return FAIL(fault, EKMAN_ERROR_INPUT, "%s must hold %s, not %s", row->name,
                        row->type == CONFIG_BOOLEAN ? "0 or 1" : "whole numbers",
                        text_of_number(numbers[i]).text);
        }
    }
    return EKMAN_OK;
}

ekman_status config_value_of_numbers(struct arena *arena, const struct config_attribute *row,
                                     int rank, const int64_t *shape, const double *numbers,
                                     struct config_value *value)
{
    struct fault *fault = arena_fault(arena);
    if (row->type == CONFIG_DATE || (row->type == CONFIG_TEXT && row->rank > 0)) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s must be set as text", row->name);
    }
    bool has_shape = rank >= 0 && rank <= CONFIG_MAX_DIMENSIONS;
    for (int i = 0; has_shape && i < rank; i++) {
        has_shape = shape[i] >= 0;
    }
    if (!has_shape || !is_integer(size_of(rank, shape))) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s was given an impossible shape", row->name);
    }

    const int64_t count = (int64_t)size_of(rank, shape);
    if (row->rank == 0 && count != 1) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s takes one value, not %" PRId64, row->name, count);
    }
    if (row->rank == 0) {
        return parse_as_text(arena, row, numbers[0], value);
    }
    TRY(check_rank(fault, row, MAX(rank, 1)));
    TRY(check_items(fault, row, numbers, count));

    *value = (struct config_value){.name = row->name, .count = count, .rank = row->rank};
    for (int i = 0; i < row->rank; i++) {
        value->shape[i] = rank > 0 ? shape[i] : 1;
    }
    return DUPLICATE(arena, value->numbers, numbers, count);
}

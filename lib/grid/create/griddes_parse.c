/* Parses the `key = value` lines of a grid description. */
#include "grid/create/griddes_parse.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

enum {
    MAX_ENTRIES = 256
};

static const char BLANKS[] = " \t\r\n\f\v";

/* Blanks a line's comment and returns its first `=`, if any. Quoted characters are skipped. */
static char *scan_line(char *line, const char *end)
{
    char *equals = NULL;
    bool quoted = false;
    for (char *at = line; at < end; at++) {
        quoted ^= *at == '"';
        if (!quoted && *at == '#') {
            memset(at, ' ', (size_t)(end - at));
        }
        equals = equals == NULL && !quoted && *at == '=' ? at : equals;
    }
    return equals;
}

/* A line that continues a list of numbers cannot begin with a letter, except for nan or inf. */
static bool is_key_without_equals(const char *value, const char *line, const char *end)
{
    line += strspn(line, BLANKS);
    return line < end && isdigit((unsigned char)value[strspn(value, " \t\r\n+-.")]) &&
           isalpha((unsigned char)*line) && strncasecmp(line, "nan", 3) != 0 &&
           strncasecmp(line, "inf", 3) != 0;
}

/* Gives the last entry its value. */
static ekman_status finish_entry(struct arena *arena, const attribute_list *entries, char *value)
{
    struct attribute *entry = &entries->items[entries->count - 1];
    value = text_trim(value);
    const size_t length = strlen(value);
    if (length >= 2 && value[0] == '"' && value[length - 1] == '"') {
        value[length - 1] = '\0';
        value = text_trim(value + 1);
    }
    entry->text = value;
    return attributes_parse_numbers(arena, entry);
}

static ekman_status begin_entry(struct arena *arena, char *key, int line, attribute_list *entries)
{
    key = text_trim(key);
    if (key[0] == '\0' || key[strcspn(key, BLANKS)] != '\0') {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "line %d: '%.40s' is not a key", line,
                    key);
    }
    for (char *at = key; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }

    const struct attribute *earlier = attributes_find(entries, key);
    if (earlier != NULL) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                    "line %d: %s was already given on line %d; a file describes one grid", line,
                    key, earlier->type);
    }
    if (entries->count == MAX_ENTRIES) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_LIMIT, "it has more than %d keys", MAX_ENTRIES);
    }
    return LIST_ADD(arena, *entries, (struct attribute){.name = key, .type = line});
}

/* After the cells of a curvilinear grid, CDO prints the projection that they were made from. */
static bool begins_appendix(const attribute_list *entries, char *key, const char *value)
{
    static const char PROJECTION[] = "projection";
    return text_is_one_of(attributes_text(entries, "gridtype"), "curvilinear") &&
           text_is_one_of(text_trim(key), "gridtype") &&
           strncasecmp(value + strspn(value, BLANKS), PROJECTION, sizeof PROJECTION - 1) == 0;
}

ekman_status griddes_parse(struct arena *arena, char *text, attribute_list *entries)
{
    char *value = NULL;
    for (int number = 1; *text != '\0'; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        char *equals = scan_line(line, end);
        if (equals == NULL && value == NULL && strspn(line, BLANKS) < (size_t)(end - line)) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT,
                        "it is neither NetCDF nor a grid description: line %d is not 'key = value'",
                        number);
        }
        if (equals == NULL && value != NULL && is_key_without_equals(value, line, end)) {
            return FAIL(arena_fault(arena), EKMAN_ERROR_INPUT, "line %d is not 'key = value'",
                        number);
        }
        if (equals == NULL) {
            continue;
        }

        if (value != NULL) {
            line[-1] = '\0';
            TRY(finish_entry(arena, entries, value));
        }
        *equals = '\0';
        if (begins_appendix(entries, line, equals + 1)) {
            return EKMAN_OK;
        }
        TRY(begin_entry(arena, line, number, entries));
        value = equals + 1;
    }
    return value != NULL ? finish_entry(arena, entries, value) : EKMAN_OK;
}

/* Parses entries of the form "name: [name: ...] method [where type [over type]] [(comment)]". */
#include "io/cf/cell_methods.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Copies the next word, and returns what follows it. A name keeps its colon, and a comment in
 * brackets is one word. The word is empty at the end of the text. */
static const char *next_word(const char *text, char word[CELL_METHODS_WORD_SIZE])
{
    text += strspn(text, " \t\n,");
    size_t length = strcspn(text, text[0] == '(' ? ")" : " \t\n,(:");
    length += text[length] == ':' || text[length] == ')';
    (void)snprintf(word, CELL_METHODS_WORD_SIZE, "%.*s", (int)length, text);
    return text + length;
}

/* Returns a bit for each horizontal dimension that a name stands for. */
static unsigned dimensions_named(const char *name, const struct horizontal *horizontal)
{
    const unsigned all = (1U << horizontal->rank) - 1;
    for (int k = 0; k < horizontal->rank; k++) {
        if (strcmp(name, horizontal->dimensions[k]->name) == 0) {
            return 1U << k;
        }
    }
    return text_is_one_of(name, "area")            ? all
           : text_is_one_of(name, "lat latitude")  ? 1U << GRID_MAX_DIMENSIONS
           : text_is_one_of(name, "lon longitude") ? 2U << GRID_MAX_DIMENSIONS
                                                   : 0;
}

struct area_method cell_methods_read(const struct variable *variable,
                                     const struct horizontal *horizontal)
{
    struct area_method found = {0};
    const char *text = variable_text(variable, "cell_methods");
    char word[CELL_METHODS_WORD_SIZE];
    unsigned named = 0;
    unsigned summed = 0;
    unsigned reduced = 0;
    bool is_mean = false;
    bool follows_name = false;
    while (text != NULL && *text != '\0') {
        text = next_word(text, word);
        const size_t length = strlen(word);
        const bool is_name = length > 0 && word[0] != '(' && word[length - 1] == ':';
        const char *mask = strstr(word, "mask=");
        if (is_name) {
            word[length - 1] = '\0';
            named = (follows_name ? named : 0) | dimensions_named(word, horizontal);
        } else if (follows_name) {
            summed |= text_is_one_of(word, "sum") ? named : 0;
            reduced |= text_is_one_of(word, "point") ? 0 : named;
            is_mean = named != 0 && text_is_one_of(word, "mean");
        } else if (is_mean && (text_is_one_of(word, "where") ||
                               (text_is_one_of(word, "over") && found.area_type[0] != '\0'))) {
            /* "where A over B" is a sum over A that is divided by the area of B. */
            found.part[0] = '\0';
            text = next_word(text, found.area_type);
        } else if (is_mean && mask != NULL) {
            mask += strlen("mask=");
            (void)snprintf(found.part, sizeof found.part, "%.*s", (int)strcspn(mask, " )"), mask);
        }
        follows_name = is_name;
    }

    /* A sum along only one of two dimensions, such as a zonal sum, is no amount per cell. */
    found.is_sum = summed != 0 && __builtin_popcount(summed) >= MIN(horizontal->rank, 2);
    const unsigned along_lon = 2U << GRID_MAX_DIMENSIONS | (horizontal->rank == 2 ? 2U : 0);
    found.is_zonal = reduced != 0 && (reduced & ~along_lon) == 0;
    if (text_is_one_of(found.area_type, "all_area_types")) {
        found.area_type[0] = '\0';
    }
    return found;
}

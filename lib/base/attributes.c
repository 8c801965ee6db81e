/* Finds, checks and copies attributes. */
#include "base/attributes.h"

#include <string.h>

#include "base/text.h"

const struct attribute *attributes_find(const attribute_list *attributes, const char *name)
{
    for (size_t i = 0; i < attributes->count; i++) {
        if (strcmp(attributes->items[i].name, name) == 0) {
            return &attributes->items[i];
        }
    }
    return NULL;
}

const char *attributes_text(const attribute_list *attributes, const char *name)
{
    const struct attribute *attribute = attributes_find(attributes, name);
    return attribute != NULL ? attribute->text : NULL;
}

double attributes_number(const attribute_list *attributes, const char *name, double otherwise)
{
    const struct attribute *attribute = attributes_find(attributes, name);
    return attribute != NULL && attribute->count > 0 ? attribute->numbers[0] : otherwise;
}

/* CDO and ncdump mark floats with a final f. */
static bool parse_number(char *word, double *number)
{
    const size_t length = strlen(word);
    if (length > 1 && word[length - 1] == 'f') {
        word[length - 1] = '\0';
    }
    return text_to_number(word, number);
}

ekman_status attributes_parse_numbers(struct arena *arena, struct attribute *attribute)
{
    attribute->count = 0;
    if (strspn(attribute->text, "0123456789+-.,") == 0) {
        return EKMAN_OK;
    }

    word_list words = {0};
    double *numbers;
    TRY(text_split(arena, attribute->text, " \t\r\n\f\v,", &words));
    TRY(ALLOCATE(arena, numbers, words.count));
    size_t count = 0;
    while (count < words.count && parse_number((char *)words.items[count], &numbers[count])) {
        count++;
    }
    attribute->numbers = numbers;
    attribute->count = count == words.count ? count : 0;
    return EKMAN_OK;
}

ekman_status attributes_check_numbers(struct fault *fault, const attribute_list *attributes,
                                      const char *name, size_t min, size_t max)
{
    const struct attribute *attribute = attributes_find(attributes, name);
    if (attribute == NULL || (attribute->count >= min && attribute->count <= max)) {
        return EKMAN_OK;
    }
    if (attribute->count == 0 && attribute->text != NULL) {
        return FAIL(fault, EKMAN_ERROR_INPUT, "%s is the text '%.60s', where a number is needed",
                    name, attribute->text);
    }
    return FAIL(fault, EKMAN_ERROR_INPUT, "%s holds %zu number%s, and should hold %s%zu", name,
                attribute->count, attribute->count == 1 ? "" : "s",
                min == max               ? ""
                : attribute->count < min ? "at least "
                                         : "at most ",
                attribute->count < min ? min : max);
}

ekman_status attributes_copy(struct arena *arena, const attribute_list *from, attribute_list *to)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct attribute *original = &from->items[i];
        struct attribute copy = *original;
        TRY(DUPLICATE(arena, copy.name, original->name, strlen(original->name) + 1));
        TRY(DUPLICATE(arena, copy.numbers, original->numbers, original->count));
        if (original->text != NULL) {
            TRY(DUPLICATE(arena, copy.text, original->text, strlen(original->text) + 1));
        }
        TRY(LIST_ADD(arena, *to, copy));
    }
    return EKMAN_OK;
}

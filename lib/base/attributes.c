/* Looking attributes up. */
#include "base/attributes.h"

#include <string.h>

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

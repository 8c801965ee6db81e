/* Named texts and numbers, as NetCDF variables and grid descriptions carry them. */
#ifndef BASE_ATTRIBUTES_H
#define BASE_ATTRIBUTES_H

#include "base/arena.h"

struct attribute {
    const char *name;
    const char *text; /* null if it holds numbers; without blanks at either end */
    const double *numbers;
    size_t count; /* of numbers; a text that is a list of numbers has those too */
    int type;     /* in its file, if it came from one */
};

typedef LIST(struct attribute) attribute_list;

/* These return null if the attribute is absent. The second also does so if it has no text. */
const struct attribute *attributes_find(const attribute_list *attributes, const char *name);
const char *attributes_text(const attribute_list *attributes, const char *name);

/* Returns the first number of an attribute, or `otherwise` if it has none. */
double attributes_number(const attribute_list *attributes, const char *name, double otherwise);

/* Sets the numbers of an attribute whose text is only numbers, separated by blanks or commas. */
ekman_status attributes_parse_numbers(struct arena *arena, struct attribute *attribute);

/* Fails if the attribute is present but does not hold from `min` to `max` numbers. */
ekman_status attributes_check_numbers(struct fault *fault, const attribute_list *attributes,
                                      const char *name, size_t min, size_t max);

/* Appends copies that live in `arena`. */
ekman_status attributes_copy(struct arena *arena, const attribute_list *from, attribute_list *to);

#endif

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

/* Null if there is none. */
const struct attribute *attributes_find(const attribute_list *attributes, const char *name);
const char *attributes_text(const attribute_list *attributes, const char *name);

/* The first number, or `otherwise`. */
double attributes_number(const attribute_list *attributes, const char *name, double otherwise);

/* Gives a text its numbers, if it is nothing else. Blanks or commas part them. */
ekman_status attribute_find_numbers(struct arena *arena, struct attribute *attribute);

/* Refuses an attribute that is there, but does not hold from `min` to `max` numbers. */
ekman_status attributes_check_numbers(struct fault *fault, const attribute_list *attributes,
                                      const char *name, size_t min, size_t max);

/* Appends copies that live in `arena`. */
ekman_status attributes_copy(struct arena *arena, const attribute_list *from, attribute_list *to);

#endif

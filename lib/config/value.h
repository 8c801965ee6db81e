/* Reads and checks an attribute's value by its row in the table. Messages begin with the
 * attribute's name, and the caller adds the place. */
#ifndef CONFIG_VALUE_H
#define CONFIG_VALUE_H

#include "config/tree.h"

/* Both functions copy their input into `arena`. */
ekman_status config_value_parse(struct arena *arena, const struct config_attribute *row,
                                const char *text, struct config_value *value);
ekman_status config_value_of_numbers(struct arena *arena, const struct config_attribute *row,
                                     int rank, const int64_t *shape, const double *numbers,
                                     struct config_value *value);

#endif

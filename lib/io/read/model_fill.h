/* The values that some models write where they have none, and do not always declare. */
#ifndef IO_READ_MODEL_FILL_H
#define IO_READ_MODEL_FILL_H

#include "io/read/dataset.h"

/* Returns the fill value of the model that wrote a floating-point variable. It is NaN for integers,
 * and if the file does not show that a model with such a value wrote it. */
double model_fill_value(const struct variable *variable);

#endif

/* What a variable's cell_methods say of the horizontal. */
#ifndef IO_CF_CELL_METHODS_H
#define IO_CF_CELL_METHODS_H

#include "io/read/reader.h"

enum {
    CELL_METHODS_WORD_SIZE = 128
};

struct area_method {
    bool is_sum;
    bool is_zonal; /* a statistic along longitude or the second of two dimensions, and no other */

    /* For a mean over a part of the cell, these are its CF area type, and the variable that a
     * comment such as "mask=siconc" names. They are otherwise empty. */
    char area_type[CELL_METHODS_WORD_SIZE];
    char part[CELL_METHODS_WORD_SIZE];
};

struct area_method cell_methods_read(const struct variable *variable,
                                     const struct horizontal *horizontal);

#endif

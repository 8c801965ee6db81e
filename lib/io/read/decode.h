/* Converts a variable's stored values to numbers, with NaN for every kind of missing value. */
#ifndef IO_READ_DECODE_H
#define IO_READ_DECODE_H

#include "io/read/dataset.h"
#include "plan/strided_array.h"

enum {
    DECODE_MAX_MARKERS = 8
};

struct decoding {
    int type; /* of the stored values, unsigned if the variable says so */
    size_t size;
    bool packed;
    double scale;
    double offset;

    /* These apply to the stored values. The first marker is the one that the variable declares. */
    double markers[DECODE_MAX_MARKERS];
    int marker_count;
    bool declares_marker;
    double min;
    double max;
};

/* Coordinates are not held to their valid range, which is often rounded inward. */
enum decode_purpose {
    DECODE_DATA,
    DECODE_COORDINATES
};

ekman_status decode_prepare(const struct variable *variable, enum decode_purpose purpose,
                            struct decoding *decoding);

/* Decodes `count` values to every `stride`th place. It may work in place if the types agree. */
void decode_values(const struct decoding *decoding, const void *stored, size_t count, void *values,
                   ekman_type type, size_t stride);

/* What NetCDF leaves in the unwritten parts of a variable of a type. */
double decode_default_fill(int type);

#endif

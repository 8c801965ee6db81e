/* The options of the commands. The library checks values against this table, and the ekman program
 * makes its table for getopt_long from it, so it includes nothing else of the library. */
#ifndef OFFLINE_COMMON_OPTIONS_H
#define OFFLINE_COMMON_OPTIONS_H

enum job_option {
    OPTION_INPUT,
    OPTION_OUTPUT,
    OPTION_FROM,
    OPTION_TO,
    OPTION_CRS,
    OPTION_METHOD,
    OPTION_WEIGHTS,
    OPTION_VARS,
    OPTION_NORMALIZE,
    OPTION_MIN_COVERAGE,
    OPTION_WRITE_COVERAGE,
    OPTION_FILL,
    OPTION_NO_LIMIT,
    OPTION_VECTOR,
    OPTION_DEFLATE,
    OPTION_LAYOUT,
    OPTION_VARIABLE,
    OPTION_AT,
    OPTION_RANGE,
    OPTION_WIDTH,
    OPTION_HISTORY,
    OPTION_COUNT,
};

enum option_value {
    VALUE_TEXT,
    VALUE_TEXTS, /* it may be given several times */
    VALUE_NONE,
    VALUE_CHOICE,
    VALUE_METHOD,
    VALUE_NUMBER,
    VALUE_WHOLE,
};

static const struct {
    const char *name;
    enum option_value value;
    const char *choices; /* null for the command's layouts */
    double min;
    double max;
} OPTIONS[OPTION_COUNT] = {
    [OPTION_INPUT] = {.name = "input"},
    [OPTION_OUTPUT] = {.name = "output"},
    [OPTION_FROM] = {.name = "from"},
    [OPTION_TO] = {.name = "to"},
    [OPTION_CRS] = {.name = "crs"},
    [OPTION_METHOD] = {"method", .value = VALUE_METHOD},
    [OPTION_WEIGHTS] = {.name = "weights"},
    [OPTION_VARS] = {"vars", .value = VALUE_TEXTS},
    [OPTION_NORMALIZE] = {"normalize", VALUE_CHOICE, .choices = "covered cell sum"},
    [OPTION_MIN_COVERAGE] = {"min-coverage", VALUE_NUMBER, .max = 1},
    [OPTION_WRITE_COVERAGE] = {"write-coverage", .value = VALUE_NONE},
    [OPTION_FILL] = {"fill", VALUE_CHOICE, .choices = "nearest"},
    [OPTION_NO_LIMIT] = {"no-limit", .value = VALUE_NONE},
    [OPTION_VECTOR] = {"vector", .value = VALUE_TEXTS},
    [OPTION_DEFLATE] = {"deflate", VALUE_WHOLE, .max = 9},
    [OPTION_LAYOUT] = {"layout", .value = VALUE_CHOICE},
    [OPTION_VARIABLE] = {.name = "variable"},
    [OPTION_AT] = {"at", .value = VALUE_TEXTS},
    [OPTION_RANGE] = {.name = "range"},
    [OPTION_WIDTH] = {"width", VALUE_WHOLE, .min = 320, .max = 8192},
    [OPTION_HISTORY] = {.name = "history"},
};

#endif

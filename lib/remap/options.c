/* Comparing and checking the options of a remapping. */
#include "remap/options.h"

#include <string.h>

const char *weight_options_path(const struct weight_options *options)
{
    return weight_options_use_file(options) && options->path != NULL ? options->path : "";
}

bool weight_options_serve(const struct weight_options *known, const struct weight_options *wanted)
{
    return known->method == wanted->method && known->mode == wanted->mode &&
           known->takes_any_method == wanted->takes_any_method &&
           known->is_quantity == wanted->is_quantity && (known->writes || !wanted->writes) &&
           (!weight_options_use_file(wanted) ||
            strcmp(weight_options_path(known), weight_options_path(wanted)) == 0);
}

const char *remap_options_conflict(const struct remap_options *options)
{
    const struct weight_options *weights = &options->weights;
    const struct method *method = weights->method;
    if (method == NULL && options->fills) {
        return "fill needs another method than copy";
    }
    if (method == NULL && (weights->path != NULL || weights->mode == WEIGHTS_READ)) {
        return "a weight file needs another method than copy";
    }
    if (options->normalization == NORMALIZE_SUM &&
        (method == NULL || !method->by_area || method->keeps_values)) {
        return "normalize=\"cell\" needs a conservative method";
    }
    if (weights->path != NULL && !weight_options_use_file(weights)) {
        return "its weight_filename would not be used; add mode=\"read\", mode=\"read_or_compute\" "
               "or write_weight=\"true\"";
    }
    return NULL;
}

/* Recognises a model by a global attribute, or by the name of a dimension. */
#include "io/read/model_fill.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

static const struct {
    double fill;
    const char *attributes;    /* the global attributes that may name the model */
    const char *pattern;       /* which their text matches, in either case */
    const char *dimensions[3]; /* that show the model even in a file without those attributes */
} MODELS[] = {
    {-1e34, "model_name source", "MPAS*", {"nCells", "nEdges", "nVertices"}},
    {1e37, "type", "ROMS*", {NULL}},
    {1e30, "source", "*CICE*", {NULL}},
    {1e30, "source", "Los Alamos Sea Ice Model*", {NULL}},
    {1e36, "source title", "Community Land Model*", {NULL}},
    {1e36, "source title", "[CE]LM History*", {NULL}},
    {-0x1p30, "source", "*Unified Model*", {NULL}},
};

static bool is_written_by(const struct variable *variable, size_t model)
{
    const attribute_list *globals = dataset_attributes(variable->dataset);
    bool found = false;
    for (size_t i = 0; i < globals->count && !found; i++) {
        const struct attribute *global = &globals->items[i];
        found = global->text != NULL && text_is_one_of(global->name, MODELS[model].attributes) &&
                fnmatch(MODELS[model].pattern, global->text, FNM_CASEFOLD) == 0;
    }
    for (int k = 0; k < variable->rank; k++) {
        for (size_t i = 0; i < COUNT_OF(MODELS[model].dimensions); i++) {
            const char *name = MODELS[model].dimensions[i];
            found |= name != NULL && strcmp(variable->dimensions[k]->name, name) == 0;
        }
    }
    return found;
}

double model_fill_value(const struct variable *variable)
{
    for (size_t model = 0; model < COUNT_OF(MODELS) && !variable_is_integer(variable); model++) {
        if (is_written_by(variable, model)) {
            return MODELS[model].fill;
        }
    }
    return (double)NAN;
}

/* A small model that goes through the public calls. It has the rectilinear domain "map" and the
 * axis "depth", and sends any field with the values of model_value. */
#ifndef SUPPORT_MODEL_H
#define SUPPORT_MODEL_H

#include "support/decomposition.h"
#include "support/files.h"

enum {
    MODEL_WIDTH = 8,
    MODEL_HEIGHT = 5,
    MODEL_CELLS = MODEL_WIDTH * MODEL_HEIGHT,
    MODEL_LEVELS = 3,
};

/* A context with hourly steps, and the fields "flat" on the map and "deep" with depth as well.
 * `fields` is on line 3 of the file, and `files` begins on line 4. */
#define MODEL_CONTEXT(id, fields, files)                                                           \
    "<context id='" id "'><calendar type='NoLeap' start_date='2000-01-01' timestep='1h' "          \
    "time_origin='2000-01-01'/><domain_definition><domain id='map'/></domain_definition>"          \
    "<axis_definition><axis id='depth' n_glo='3' value='[5 15 25]'/></axis_definition>\n"          \
    "<field_definition domain_ref='map' prec='8' operation='average' default_value='-999'>"        \
    "<field id='flat'/><field id='deep' axis_ref='depth'/>\n" fields "</field_definition>\n"       \
    "<file_definition>" files "</file_definition></context>"
#define MODEL_XML(fields, files) "<simulation>" MODEL_CONTEXT("sea", fields, files) "</simulation>"

/* MODEL_XML with more definitions in the context, or with another context. */
#define MODEL_XML_WITH(fields, files, definitions)                                                 \
    MODEL_XML_BESIDE(fields, files, "<context id='sea'>" definitions "</context>")
#define MODEL_XML_BESIDE(fields, files, other)                                                     \
    "<simulation>" MODEL_CONTEXT("sea", fields, files) other "</simulation>"

static const double MODEL_FILL = -999;

struct model {
    ekman_world *world;
    ekman_context *context; /* null on a rank that takes no part */
    MPI_Comm comm;
    struct local_cells cells;
    char *messages; /* the warnings, on the first rank */
};

/* Collective over all ranks. Makes a world of the first `ranks` from "iodef.xml", which is `xml`.
 */
struct model *model_create_world(const char *xml, int ranks);

/* Collective over `comm`. Creates a context and describes its domain. */
void model_create_context(struct model *model, const char *id, MPI_Comm comm,
                          struct decomposition_spec decomposition);

/* Creates both the world and the context "sea". */
struct model *model_open(const char *xml, int ranks, struct decomposition_spec decomposition);

/* Collective over all ranks. Finishes, which must succeed, and destroys the world. */
void model_close(struct model *model);

/* The value that the model sends. Sums of these values depend on the order of their terms. */
double model_value(int64_t step, int level, int64_t cell);

/* This rank's part of a field of model_value. */
double *model_values(const struct model *model, int64_t step, int levels);

/* Sends model_values for the current step. */
ekman_status model_send(const struct model *model, const char *field, int levels);

/* Runs these steps, sending "flat" and "deep". Does nothing on a rank that takes no part. */
void model_run(const struct model *model, int64_t first, int64_t last);

/* Like MUST, with the context's message. */
#define MODEL_MUST(model, call) model_must(model, call, #call, __FILE__, __LINE__)
void model_must(const struct model *model, ekman_status status, const char *call, const char *file,
                int line);

#endif

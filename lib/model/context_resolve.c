/* Builds a context's lists and graph from its configuration, and compares them between ranks. */
#include "model/context_resolve.h"

#include <string.h>
#include <xxhash.h>

#include "comm/collective.h"
#include "flow/graph/build.h"
#include "model/output/schema_fields.h"

ekman_status context_resolve(struct graph *graph, struct endpoints *endpoints, output_files *files)
{
    TRY(config_close(graph->context));
    TRY(endpoints_open(endpoints));
    TRY(file_list_resolve(graph, files));
    TRY(endpoints_add_sends(endpoints));
    TRY(graph_build_open_to_model(graph));
    for (size_t i = 0; i < files->count; i++) {
        TRY(schema_fields_check(&files->items[i]));
    }
    return EKMAN_OK;
}

ekman_status context_resolve_set_clock(struct graph *graph, struct endpoints *endpoints,
                                       const output_files *files, const struct clock *clock)
{
    TRY(file_list_set_clock(files, clock));
    TRY(endpoints_set_clock(endpoints, clock));
    return graph_set_clock(graph, clock);
}

static uint64_t digest_of_text(const char *text, uint64_t seed)
{
    return text != NULL ? XXH64(text, strlen(text), seed) : seed;
}

/* Hashes an element and its descendants. The order of attributes does not count. */
static uint64_t digest_of(const struct config_node *node)
{
    uint64_t digest = digest_of_text(node->id, 0);
    for (size_t i = 0; i < node->values.count; i++) {
        const struct config_value *value = &node->values.items[i];
        digest += digest_of_text(value->text, digest_of_text(value->name, 0));
    }
    for (size_t i = 0; i < node->children.count; i++) {
        const uint64_t child = digest_of(node->children.items[i]);
        digest = XXH64(&child, sizeof child, digest);
    }
    return digest;
}

static ekman_status compare(const struct graph *graph, uint64_t digest, const char *what)
{
    return collective_check_same(graph->runtime, (int64_t)(digest >> 1), what);
}

ekman_status context_resolve_compare(const struct graph *graph)
{
    static const struct {
        const char *element;
        const char *what;
    } PARTS[] = {{"calendar", "the calendar"},
                 {"file_definition", "the files in the configuration"},
                 {"field_definition", "the fields in the configuration"}};
    TRY(compare(graph, digest_of_text(graph->context->id, 0), "the id of the context"));
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        TRY(compare(graph, digest_of(config_find(graph->context, PARTS[i].element, NULL)),
                    PARTS[i].what));
    }

    uint64_t digest = (uint64_t)graph->step;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        digest = XXH64(&node->kind, sizeof node->kind, digest);
        for (size_t k = 0; k < node->instructions.count; k++) {
            digest = XXH64(&node->instructions.items[k].number, sizeof(double), digest);
        }
    }
    return compare(graph, digest, "the grids, the variables or the restart of the context");
}

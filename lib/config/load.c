/* Builds a configuration from a file and those that it includes. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "config/store.h"
#include "config/xml.h"

enum {
    MAX_QUOTED = 60 /* characters of stray text, in a message */
};

/* A file that is being read. */
struct source {
    const char *path;
    const char *bytes;
    size_t size;
    int depth;
    const struct source *includer;
};

struct loading {
    struct config *config;
    config_reader *read;
    void *subject;
    size_t bytes;
    int files;
};

ekman_status config_read_file(void *subject, struct arena *arena, const char *path,
                              const char **bytes, size_t *size)
{
    (void)subject;
    struct fault *fault = arena_fault(arena);
    struct stat file;
    if (stat(path, &file) != 0) {
        return FAIL(fault, EKMAN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    }
    if (!S_ISREG(file.st_mode)) {
        return FAIL(fault, EKMAN_ERROR_FILE, "cannot read %s: it is not a regular file", path);
    }
    if (file.st_size > CONFIG_MAX_BYTES) {
        return FAIL(fault, EKMAN_ERROR_LIMIT, "%s is larger than %d MB", path,
                    CONFIG_MAX_BYTES >> 20);
    }

    *size = (size_t)file.st_size;
    return text_read_file(arena, path, bytes, size);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

/* Files are compared by name and contents, because one file has many paths and only the reader may
 * access the disk. */
static bool is_same_file(const struct source *a, const struct source *b)
{
    return a->size == b->size && strcmp(base_name(a->path), base_name(b->path)) == 0 &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

static ekman_status append_chain(struct arena *arena, char **text, const struct source *first,
                                 const struct source *last)
{
    if (last != first) {
        TRY(append_chain(arena, text, first, last->includer));
    }
    return text_append(arena, text, "%s%s", last != first ? " -> " : "", last->path);
}

/* The caller adds the place of the `src` attribute to a message. */
static ekman_status read_source(struct loading *loading, struct arena *scratch,
                                struct source *source)
{
    struct fault *fault = arena_fault(scratch);
    if (source->depth > CONFIG_MAX_INCLUDE_DEPTH) {
        return FAIL(fault, EKMAN_ERROR_LIMIT, "includes are nested more than %d deep",
                    CONFIG_MAX_INCLUDE_DEPTH);
    }
    if (++loading->files > CONFIG_MAX_FILES) {
        return FAIL(fault, EKMAN_ERROR_LIMIT, "files are included more than %d times",
                    CONFIG_MAX_FILES);
    }

    TRY(loading->read(loading->subject, scratch, source->path, &source->bytes, &source->size));
    loading->bytes += source->size;
    if (loading->bytes > CONFIG_MAX_BYTES) {
        return FAIL(fault, EKMAN_ERROR_LIMIT, "with %s, the XML is larger than %d MB", source->path,
                    CONFIG_MAX_BYTES >> 20);
    }

    for (const struct source *outer = source->includer; outer != NULL; outer = outer->includer) {
        if (is_same_file(outer, source)) {
            char *chain = NULL;
            TRY(append_chain(scratch, &chain, outer, source));
            return FAIL(fault, EKMAN_ERROR_INPUT, "the includes form a cycle: %s", chain);
        }
    }
    return EKMAN_OK;
}

static ekman_status load_element(struct loading *loading, const struct source *source,
                                 const struct xml_element *xml, struct config_node *node);

/* Merges the root of a file into `node`. A group may include a definition, and the reverse. */
static ekman_status merge_file(struct loading *loading, struct arena *scratch,
                               struct source *source, struct config_place place,
                               struct config_node *node)
{
    TRY(config_add_context(loading->config, place, read_source(loading, scratch, source)));
    struct xml_element *root;
    TRY(xml_parse(scratch, source->path, source->bytes, source->size, &root));

    const struct config_element element = config_element_named(root->name);
    if (element.kind != node->element.kind || (element.form != CONFIG_PLAIN) != node->is_group) {
        const struct config_place start = {source->path, root->line};
        return CONFIG_FAIL(node, start, "the file must hold a <%s>, not a <%.80s>",
                           config_element_name(node->element).text, root->name);
    }
    return load_element(loading, source, root, node);
}

/* Loads the file `src` into `node`. `includer` is null for the first file. */
static ekman_status include(struct loading *loading, const struct source *includer, const char *src,
                            struct config_place place, struct config_node *node)
{
    struct arena *arena = loading->config->arena;
    const char *beside = includer != NULL && *src != '/' ? includer->path : "";
    while (includer != NULL && strncmp(src, "./", 2) == 0 && src[2] != '/') {
        src += 2;
    }
    char *path = NULL;
    TRY(text_append(arena, &path, "%.*s%s", (int)(base_name(beside) - beside), beside, src));

    struct source source = {
        .path = path, .depth = includer != NULL ? includer->depth + 1 : 0, .includer = includer};
    struct arena *scratch;
    TRY(arena_create(arena, &scratch));
    const ekman_status status = merge_file(loading, scratch, &source, place, node);
    arena_destroy(scratch);
    return status;
}

static const struct xml_attribute *attribute_of(const struct xml_element *xml, const char *name)
{
    for (int i = 0; i < xml->attribute_count; i++) {
        if (strcmp(xml->attributes[i].name, name) == 0) {
            return &xml->attributes[i];
        }
    }
    return NULL;
}

/* An id under two parents is one element. Users do that with fields on purpose, but two variables
 * or transformations with different values were meant to be separate, so they get a warning. */
static ekman_status set_attribute(struct config_node *node, const char *name, const char *text,
                                  struct config_place place)
{
    const bool is_shared = node->parents.count > 1 && (node->element.kind->is_transformation ||
                                                       strcmp(node->kind, "variable") == 0);
    const struct config_value *old = is_shared ? config_own_value(node, name) : NULL;
    const struct config_value before = old != NULL ? *old : (struct config_value){0};
    TRY(config_set(node, name, text, place));

    if (before.text != NULL && strcmp(before.text, config_own_value(node, name)->text) != 0) {
        return config_warn(node->config, place,
                           "this also changes the %s that %s has at %s:%d, as they share an id",
                           name, config_label(node).text, before.place.file, before.place.line);
    }
    return EKMAN_OK;
}

static ekman_status set_text(const struct source *source, const struct xml_element *xml,
                             struct config_node *node)
{
    const struct config_place place = {source->path, xml->text_line};
    const char *text = xml->text.items;
    const char *content = node->is_group ? NULL : node->element.kind->content;
    if (text == NULL) {
        return EKMAN_OK;
    }
    if (content != NULL) {
        return set_attribute(node, content, text, place);
    }
    const size_t length = strcspn(text, "\n");
    if (strstr(text, "=\"") != NULL && strstr(text, "/>") != NULL) {
        return CONFIG_FAIL(node, place, "the text '%.*s' looks like an element without its '<'",
                           (int)MIN(length, MAX_QUOTED), text);
    }
    return config_warn(node->config, place, "the text '%.*s' in <%s> is ignored",
                       (int)MIN(length, MAX_QUOTED), text, xml->name);
}

static ekman_status add_child(struct loading *loading, const struct source *source,
                              const struct xml_element *xml, struct config_node *parent)
{
    const struct config_place place = {source->path, xml->line};
    const struct config_kind *kind = config_element_named(xml->name).kind;
    if (kind != NULL && kind->is_transformation &&
        (parent->is_group || parent == parent->context)) {
        return config_warn(loading->config, place,
                           "<%s> is ignored, because it is not in a domain, axis or scalar",
                           xml->name);
    }

    const struct xml_attribute *id = attribute_of(xml, "id");
    struct config_node *child;
    TRY(config_add(parent, xml->name, id != NULL ? id->value : NULL, place, &child));
    return load_element(loading, source, xml, child);
}

/* The included file is loaded first, so that the element's own attributes take precedence. */
static ekman_status load_element(struct loading *loading, const struct source *source,
                                 const struct xml_element *xml, struct config_node *node)
{
    const struct xml_attribute *src = attribute_of(xml, "src");
    if (src != NULL) {
        TRY(include(loading, source, src->value, (struct config_place){source->path, src->line},
                    node));
    }

    for (int i = 0; i < xml->attribute_count; i++) {
        const struct xml_attribute *attribute = &xml->attributes[i];
        const bool is_for_editors = strncmp(attribute->name, "xsi:", 4) == 0;
        if (attribute != src && strcmp(attribute->name, "id") != 0 && !is_for_editors) {
            TRY(set_attribute(node, attribute->name, attribute->value,
                              (struct config_place){source->path, attribute->line}));
        }
    }
    TRY(set_text(source, xml, node));

    for (const struct xml_element *child = xml->first_child; child != NULL; child = child->next) {
        TRY(add_child(loading, source, child, node));
    }
    return EKMAN_OK;
}

ekman_status config_load(struct arena *arena, const char *path, config_reader *read, void *subject,
                         struct config **config)
{
    TRY(config_create(arena, config));
    struct config_node *simulation = (*config)->simulation;
    struct loading loading = {.config = *config, .read = read, .subject = subject};
    TRY(include(&loading, NULL, path, (struct config_place){0}, simulation));
    return config_list(arena, simulation, "coupling", &(*config)->couplings);
}

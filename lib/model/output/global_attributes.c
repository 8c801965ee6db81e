/* Makes the name, time stamp and UUID attributes of an output file. */
#include "model/output/global_attributes.h"

#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "io/write/nc_file.h"

enum {
    TIME_STAMP_SIZE = 256
};

static ekman_status add_attribute(struct arena *arena, attribute_list *attributes, const char *name,
                                  const char *otherwise, const char *text)
{
    const struct attribute attribute = {
        .name = name != NULL ? name : otherwise, .text = text, .type = NC_FILE_CHAR};
    return LIST_ADD(arena, *attributes, attribute);
}

/* Writes `format` with a random UUID in place of its %uuid%. */
static ekman_status make_uuid(struct arena *arena, const char *format, char **text)
{
    static const char MARK[] = "%uuid%";
    uint16_t parts[8];
    if (getentropy(parts, sizeof parts) != 0) {
        return FAIL(arena_fault(arena), EKMAN_ERROR_FILE, "the system gives no random numbers");
    }
    format = format != NULL ? format : MARK;
    const char *mark = strstr(format, MARK);
    return mark == NULL ? text_append(arena, text, "%s", format)
                        : text_append(arena, text, "%.*s%04x%04x-%04x-4%03x-%04x-%04x%04x%04x%s",
                                      (int)(mark - format), format, parts[0], parts[1], parts[2],
                                      parts[3] & 0xfffU, 0x8000U | (parts[4] & 0x3fffU), parts[5],
                                      parts[6], parts[7], mark + strlen(MARK));
}

/* The XML's format goes straight to strftime, which has no variable arguments to misread. */
static ekman_status make_time_stamp(struct arena *arena, const char *format, char **text)
{
    const time_t now = time(NULL);
    struct tm date;
    TRY(ALLOCATE_ZEROED(arena, *text, TIME_STAMP_SIZE));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    (void)strftime(*text, TIME_STAMP_SIZE - 1, format != NULL ? format : "%Y-%b-%d %H:%M:%S %Z",
                   gmtime_r(&now, &date));
#pragma GCC diagnostic pop
    return EKMAN_OK;
}

ekman_status global_attributes_make(struct arena *arena, const struct config_node *file,
                                    const char *path, attribute_list *attributes)
{
    char *name = NULL;
    char *uuid = NULL;
    char *time_stamp;
    TRY(text_append(arena, &name, "%.*s", (int)(strlen(path) - strlen(".nc")), path));
    TRY(make_uuid(arena, config_text(file, "uuid_format"), &uuid));
    TRY(make_time_stamp(arena, config_text(file, "time_stamp_format"), &time_stamp));

    TRY(add_attribute(arena, attributes, NULL, "name", name));
    TRY(add_attribute(arena, attributes, config_text(file, "time_stamp_name"), "timeStamp",
                      time_stamp));
    return add_attribute(arena, attributes, config_text(file, "uuid_name"), "uuid", uuid);
}

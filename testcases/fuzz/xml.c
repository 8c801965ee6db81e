/* A configuration, from the repair of its XML to all that `ekman check` does. Whatever file it
 * includes is the input again. */
#include <string.h>

#include "config/xml_lenient.h"
#include "fuzz/fuzz.h"
#include "offline/inspect/check_config.h"

static ekman_status read_input(void *subject, struct arena *arena, const char *path,
                               const char **bytes, size_t *size)
{
    const struct input *input = subject;
    (void)path;
    *size = input->size;
    return DUPLICATE(arena, *bytes, input->text, input->size);
}

static size_t count_lines(const char *text, size_t size)
{
    size_t lines = 1;
    for (size_t i = 0; i < size; i++) {
        lines += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    }
    return lines;
}

static ekman_status check_lines_are_kept(const struct input *input)
{
    struct file_text text;
    TRY(text_decode(input->arena, input->text, input->size, &text));
    const size_t lines = count_lines(text.bytes, text.size);
    TRY(xml_lenient_rewrite(input->arena, "iodef.xml", &text));
    EXPECT(count_lines(text.bytes, text.size) == lines);
    return EKMAN_OK;
}

ekman_status fuzz_target(const struct input *input)
{
    struct config *config;
    TRY(check_lines_are_kept(input));
    TRY(config_load(input->arena, "iodef.xml", read_input, (void *)input, &config));
    return check_config(&(ekman_job){.runtime = input->runtime}, config, "iodef.xml");
}

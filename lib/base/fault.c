/* Records, copies and prefixes error messages, and names each status. */
#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

void fault_record(struct fault *fault, ekman_status status, const char *format, ...)
{
    struct fault failure = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);

    /* A message may quote the user's text, so control characters are replaced. */
    for (char *next = failure.message; *next != '\0'; next++) {
        if ((unsigned char)*next < ' ' || *next == '\x7F') {
            *next = strchr("\t\n\r", *next) != NULL ? ' ' : '?';
        }
    }
    (void)fault_copy(fault, &failure);
}

ekman_status fault_copy(struct fault *to, const struct fault *from)
{
    if (from->status != EKMAN_OK) {
#pragma omp critical(fault)
        if (to->status == EKMAN_OK) {
            *to = *from;
            to->shared = false;
        }
    }
    return from->status;
}

ekman_status fault_move(struct fault *to, struct fault *from)
{
    const ekman_status status = fault_copy(to, from);
    fault_clear(from);
    return status;
}

void fault_clear(struct fault *fault)
{
    fault->status = EKMAN_OK;
    fault->shared = false;
}

ekman_status fault_add_context(struct fault *fault, ekman_status status, const char *subject)
{
    if (status != EKMAN_OK && strstr(fault->message, subject) == NULL) {
        struct fault longer = {0};
        fault_record(&longer, status, "%.*s%s: %s", fault->place_length, fault->message, subject,
                     fault->message + fault->place_length);
        memcpy(fault->message, longer.message, sizeof longer.message);
    }
    return status;
}

ekman_status fault_add_place(struct fault *fault, ekman_status status, const char *file, int line)
{
    if (status != EKMAN_OK && file != NULL) {
        struct fault longer = {0};
        fault_record(&longer, status, "%s:%d: %s", file, line, fault->message);
        memcpy(fault->message, longer.message, sizeof longer.message);
        fault->place_length = MIN(snprintf(NULL, 0, "%s:%d: ", file, line), FAULT_MESSAGE_SIZE - 1);
    }
    return status;
}

const char *ekman_status_text(ekman_status status)
{
    switch (status) {
    case EKMAN_OK:
        return "no error";
    case EKMAN_ERROR_ARGUMENT:
        return "wrong argument";
    case EKMAN_ERROR_INPUT:
        return "unusable input";
    case EKMAN_ERROR_FILE:
        return "cannot read or write a file";
    case EKMAN_ERROR_LIMIT:
        return "past a limit";
    case EKMAN_ERROR_MEMORY:
        return "out of memory";
    case EKMAN_ERROR_MPI:
        return "MPI failed or is not initialised";
    case EKMAN_ERROR_TIMEOUT:
        return "another rank does not answer";
    }
    return "unknown status";
}

const char *ekman_version(void)
{
    return EKMAN_VERSION;
}

/* Statuses and messages. */
#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fault_record(struct fault *fault, ekman_status status, const char *format, ...)
{
    char message[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Users' text is quoted, and may neither break the line nor steer a terminal. */
    for (char *next = message; *next != '\0'; next++) {
        if ((unsigned char)*next < ' ' || *next == '\x7F') {
            *next = strchr("\t\n\r", *next) != NULL ? ' ' : '?';
        }
    }

#pragma omp critical(fault)
    if (fault->status == EKMAN_OK) {
        fault->status = status;
        fault->shared = false;
        memcpy(fault->message, message, strlen(message) + 1);
    }
}

ekman_status fault_add_context(struct fault *fault, ekman_status status, const char *subject)
{
    if (status != EKMAN_OK && strstr(fault->message, subject) == NULL) {
        struct fault longer = {0};
        fault_record(&longer, status, "%s: %s", subject, fault->message);
        memcpy(fault->message, longer.message, sizeof longer.message);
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

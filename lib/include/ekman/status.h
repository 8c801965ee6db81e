/* The status that calls return, and the library's version. */
#ifndef EKMAN_STATUS_H
#define EKMAN_STATUS_H

#if defined(__GNUC__)
#define EKMAN_VISIBLE __attribute__((visibility("default")))
#else
#define EKMAN_VISIBLE
#endif

#ifdef __cplusplus
#define EKMAN_API extern "C" EKMAN_VISIBLE
#else
#define EKMAN_API EKMAN_VISIBLE
#endif

typedef enum ekman_status {
    EKMAN_OK = 0,
    EKMAN_ERROR_ARGUMENT = 1, /* a wrong argument or option, or calls in the wrong order */
    EKMAN_ERROR_INPUT = 2,    /* a grid, a field or weights that cannot be used */
    EKMAN_ERROR_FILE = 3,     /* a file that cannot be read or written */
    EKMAN_ERROR_LIMIT = 4,    /* a size past one of the documented limits */
    EKMAN_ERROR_MEMORY = 5,
    EKMAN_ERROR_MPI = 6,
    EKMAN_ERROR_TIMEOUT = 7, /* another rank ended or did not answer: call ekman_abort */
} ekman_status;

/* Local. Returns a constant text for a status, for when there is no runtime to give a message. */
EKMAN_API const char *ekman_status_text(ekman_status status);

/* Local. Returns the version of the library in use, as the constant text "major.minor.patch". */
EKMAN_API const char *ekman_version(void);

#endif

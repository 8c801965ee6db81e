/* A listener receives warnings, summaries and progress. Errors are returned, and never go to it. */
#ifndef EKMAN_LISTENER_H
#define EKMAN_LISTENER_H

typedef enum ekman_event {
    EKMAN_EVENT_SUMMARY = 0,   /* `text` is a line of the summary */
    EKMAN_EVENT_WARNING = 1,   /* `text` is something that the user should know */
    EKMAN_EVENT_PROGRESS = 2,  /* the step named by `text` is done to `fraction` */
    EKMAN_EVENT_TEMPORARY = 3, /* `text` is the file to remove if the process is interrupted */
} ekman_event;

typedef void ekman_listener(void *context, ekman_event event, const char *text, double fraction);

#endif

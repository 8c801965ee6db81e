/* The value of --method: a general method, and others for single variables, as M[,var=M]... */
#ifndef OFFLINE_COMMON_METHOD_LIST_H
#define OFFLINE_COMMON_METHOD_LIST_H

#include "weights/method.h"

struct method_exception {
    const char *variable;
    const struct method *method;
};

struct method_list {
    const struct method *general; /* null if none is named */
    LIST(struct method_exception) exceptions;
};

/* Local. `text` may be null. */
ekman_status method_list_parse(struct arena *arena, const char *text, struct method_list *list);

#endif

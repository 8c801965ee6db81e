/* The calls on all the endpoints of a context. */
#ifndef COUPLE_ENDPOINTS_H
#define COUPLE_ENDPOINTS_H

#include "couple/endpoint.h"

#endif

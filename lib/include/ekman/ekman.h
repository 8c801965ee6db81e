/* Ekman moves climate-model fields between grids, models and files. This header includes the
 * whole interface.
 *
 * These rules hold for every call:
 *
 * - It returns a status and never aborts or exits. ekman_runtime_message says what went wrong.
 * - A *collective* call is made by every rank of the runtime, in the same order. It fails on all
 *   of them together, with one message, and then sets its output handle to null.
 * - A *local* call involves no other rank. If it fails, the next collective call fails too, with
 *   the same message, so that no rank is left waiting for the one that failed.
 * - Arrays are read during the call and not kept, unless the call says otherwise.
 * - Indices start at 0. Angles are in degrees and areas in steradians.
 * - Handles may be destroyed in any order, the runtime last. Destroying is local, takes the
 *   handle's address, accepts a null handle and sets the handle to null.
 * - One thread at a time uses a runtime and its handles.
 */
#ifndef EKMAN_EKMAN_H
#define EKMAN_EKMAN_H

#include "basis.h"
#include "context.h"
#include "distribution.h"
#include "exchange.h"
#include "fill.h"
#include "grid.h"
#include "job.h"
#include "listener.h"
#include "plan.h"
#include "remapper.h"
#include "runtime.h"
#include "status.h"
#include "weights.h"
#include "world.h"

#endif

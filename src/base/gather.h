#ifndef HANDFUL_BASE_GATHER_H
#define HANDFUL_BASE_GATHER_H

#include "base/memory.h"
#include "handful/matrix.h"
#include "handful/status.h"

/*
 * Some rows of a matrix, as one of their own: its first rows where they lie, if that is what they
 * are, and else a copy that may be large (base/room.h). `rows` may be NULL for the first ones.
 */
handful_status handful_gather_rows(const handful_matrix *x, const size_t *rows, size_t count,
                                   handful_arena *arena, handful_matrix *gathered,
                                   handful_error *err);

#endif

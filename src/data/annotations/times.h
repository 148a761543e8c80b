#ifndef HANDFUL_DATA_ANNOTATIONS_TIMES_H
#define HANDFUL_DATA_ANNOTATIONS_TIMES_H

#include "data/text.h"

/*
 * An ISO 8601 date, with or without a time and a zone, in UTC and in a form that sorts as text.
 * NULL for anything else, since 3/4/2026 has two meanings.
 */
const char *handful_time_in_utc(handful_pool *pool, const char *text);

#endif

#include "nn/room.h"

#include <stdio.h>

#include "base/room.h"

handful_status handful_check_room(size_t images, size_t side, const char *otherwise,
                                  handful_error *err)
{
    char what[64], way_out[128];
    snprintf(what, sizeof what, "%zu images at %zu px", images, side);
    snprintf(way_out, sizeof way_out, "give a smaller --net-size, or %s", otherwise);
    return handful_check_memory((double)images * (double)(side * side * 3), what, way_out, err);
}

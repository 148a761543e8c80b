#include "base/fail.h"
#include "base/ranks.h"
#include "features/embed_ranks.h"
#include "geometry/cells.h"
#include "study/trainer_ranks.h"

typedef handful_status server(const handful_context *context, handful_arena *arena,
                              handful_error *err);

handful_status handful_serve(const handful_context *context, handful_error *err)
{
    static server *const servers[HANDFUL_TASKS] = {
        [HANDFUL_TASK_NEIGHBOURS] = handful_neighbours_serve,
        [HANDFUL_TASK_CELLS] = handful_cells_serve,
        [HANDFUL_TASK_IMAGES] = handful_load_serve,
        [HANDFUL_TASK_RUNS] = handful_trainer_serve,
    };
    handful_ranks *ranks = context->ranks;
    if (!ranks || ranks->rank == 0)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "only ranks above 0 serve");
    for (;;) {
        handful_task task = HANDFUL_TASK_LEAVE;
        ranks->broadcast(&task, sizeof task);
        if (task == HANDFUL_TASK_LEAVE)
            return HANDFUL_OK;
        handful_arena arena = {0};
        ranks->at_task = true;
        const handful_status status = servers[task](context, &arena, err);
        handful_arena_release(&arena);
        HANDFUL_CHECK(status);
        ranks->at_task = false;
    }
}

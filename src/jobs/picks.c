#include "jobs/picks.h"

#include <unistd.h>

#include "base/fail.h"
#include "data/export.h"
#include "data/paths.h"
#include "jobs/job.h"

static bool lies_in_new_folder(const char *path, const char *folder)
{
    handful_pool pool = {0};
    const bool inside =
        path && folder && *folder && access(folder, F_OK) != 0 &&
        handful_path_inside(handful_path_real(&pool, path), handful_path_real(&pool, folder));
    return handful_pool_close(&pool, HANDFUL_OK, NULL) == HANDFUL_OK && inside;
}

handful_status handful_check_pick_outputs(const handful_data *data, const handful_pick_outputs *o,
                                          handful_error *err)
{
    for (size_t i = 0; i < o->input_count; i++)
        if (handful_same_file(o->output, o->inputs[i].path))
            return handful_fail(err, HANDFUL_ERR_DATA, "%s %s; write somewhere else", o->output,
                                o->inputs[i].role);
    if (o->copy && !o->export_folder)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--copy needs --export DIR");
    if (handful_same_file(o->output, o->export_folder))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "-o and --export cannot both be %s",
                            o->output);
    if (lies_in_new_folder(o->output, o->export_folder))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "%s lies in the export's folder, which does not exist yet: make %s "
                            "first, or write beside it",
                            o->output, o->export_folder);
    HANDFUL_CHECK(handful_job_check_place(data, o->model, o->output, err));
    return o->export_folder ? handful_export_check(data, o->export_folder, err) : HANDFUL_OK;
}

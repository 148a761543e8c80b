#include "study/plan.h"

#include <math.h>

#include "base/fail.h"
#include "study/confirm.h"
#include "study/imports.h"
#include "study/scores.h"

#define IMPORTED_JUDGES_SHARE 0.2 /* of the set: another trainer's test set is taken to be this */

handful_status handful_plan_check(const handful_plan_options *o, const handful_method_info **method,
                                  handful_error *err)
{
    if ((o->target != 0) == (o->accuracy != 0))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "give one goal: --target 95%% (of the whole set's accuracy), or "
                            "--accuracy 93%%");
    if (!(o->target >= 0 && o->target <= 1 && o->accuracy >= 0 && o->accuracy < 1))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "--target is above 0 and up to 100%%, and --accuracy below 100%%");
    if (!(o->seconds >= 0))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--time cannot be %g", o->seconds);
    if (o->settings.recipe != HANDFUL_RECIPE_DEFAULT ||
        o->train.training.recipe != HANDFUL_RECIPE_DEFAULT || o->train.validation.count ||
        o->train.validation.share != 0)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "pilots hold out their own samples: drop --recipe and --validation");
    /* Samples that are yet to be labelled come unselected. */
    HANDFUL_CHECK(
        handful_method_find(o->method || o->target > 0 ? o->method : "random", method, err));
    if ((*method)->budget == HANDFUL_BUDGET_REFUSED)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "%s sets its own size, so there is none to plan: choose another "
                            "--method",
                            (*method)->name);
    return handful_method_check(*method, &o->settings.parameters, true, err);
}

static handful_status gather_imports(const handful_plan_task *task, handful_arena *arena,
                                     handful_planned *plan, handful_pilot_set *set,
                                     handful_error *err)
{
    handful_imports imports;
    HANDFUL_CHECK(
        handful_import_runs(task->data, task->options->import, arena, &plan->setup, &imports, err));
    plan->samples = plan->setup.candidates;
    for (size_t i = 0; i < imports.file.count; i++)
        plan->unfinished_runs += isnan(imports.file.runs[i].accuracy) != 0;
    *set = (handful_pilot_set){handful_arena_alloc(arena, imports.count, sizeof *set->pilots), 0,
                               plan->setup.classes, IMPORTED_JUDGES_SHARE * (double)plan->samples};
    if (!set->pilots)
        return handful_fail_memory(err, "the imported runs");
    for (const handful_past_run *r = imports.runs; r < imports.runs + imports.count; r++)
        set->pilots[set->count++] = (handful_pilot){r->entry.size, r->run.accuracy,
                                                    .seconds = r->run.seconds, .reused = true};
    return HANDFUL_OK;
}

static handful_status gather_pilots(handful_pilot_brief *brief, handful_planned *plan,
                                    handful_pilot_set *set, handful_error *err)
{
    handful_trainer *trainer = brief->trainer;
    HANDFUL_CHECK(handful_trainer_open(trainer, err));
    handful_aim *aim = &brief->settings.parameters.aim;
    if (*aim == HANDFUL_FOR_ANY && brief->method->uses & HANDFUL_USES_AIM)
        *aim = trainer->regimen.net->info.on_features || trainer->regimen.options.weights
                   ? HANDFUL_FOR_FINETUNE
                   : HANDFUL_FOR_SCRATCH;
    plan->aim = *aim;
    plan->method = brief->method->name;
    HANDFUL_CHECK(handful_trainer_load(trainer, err));
    plan->samples = plan->setup.candidates + plan->setup.test_samples;
    const handful_examples *parts[] = {&trainer->split.candidates, &trainer->split.test};
    for (size_t p = 0; p < HANDFUL_COUNT(parts); p++)
        HANDFUL_CHECK(handful_check_scores(trainer->split.data, parts[p], brief->own_scores,
                                           "the file of scores", err));
    return handful_pilots_run(brief, set, plan, err);
}

handful_status handful_study_plan(const handful_plan_task *task, const handful_context *context,
                                  handful_arena *arena, handful_planned *plan, handful_error *err)
{
    const handful_plan_options *options = task->options;
    handful_arena scratch = {0};
    handful_trainer trainer = {.split = {task->data, NULL, &options->train,
                                         .embed = options->settings.embed, .context = context,
                                         .arena = arena, .scratch = &scratch, .setup = &plan->setup,
                                         .wanted = task->wanted}};
    handful_pilot_brief brief = {&trainer,          options,          NULL,
                                 options->settings, task->own_scores, task->lender};
    handful_pilot_set set = {0};
    plan->target = options->target;
    plan->accuracy = options->accuracy;

    handful_status status;
    HANDFUL_TRY(handful_plan_check(options, &brief.method, err));
    HANDFUL_TRY(options->import ? gather_imports(task, arena, plan, &set, err)
                                : gather_pilots(&brief, plan, &set, err));
    HANDFUL_TRY(handful_forecast(&set, arena, plan, err));
    if (set.spanning && plan->target > 0 && plan->outcome == HANDFUL_PLAN_FOUND && !plan->cut_short)
        status = handful_confirm(&brief, plan, err);
done:
    handful_trainer_close(&trainer);
    handful_arena_release(&scratch);
    return status;
}

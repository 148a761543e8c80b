#include "handful/train.h"

#include <string.h>

#include "base/fail.h"
#include "data/paths.h"
#include "jobs/job.h"
#include "study/trainer.h"

static handful_status check_output(const handful_trainer *trainer,
                                   const handful_train_options *options, handful_error *err)
{
    const char *path = options->output;
    if (!path)
        return HANDFUL_OK;
    if (!trainer->regimen.net->body)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "linear cannot be saved: drop -o, or use --net mlp");
    if (strcmp(path, "-") == 0)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "the weights need a file, not -o -");
    if (handful_same_file(path, options->subset) ||
        handful_same_file(path, trainer->regimen.options.weights))
        return handful_fail(err, HANDFUL_ERR_DATA, "%s is an input; write somewhere else", path);
    if (trainer->split.test_data)
        HANDFUL_CHECK(handful_job_check_place(trainer->split.test_data, NULL, path, err));
    HANDFUL_CHECK(handful_job_check_output(trainer->split.data, options->embed.model, path, err));
    return handful_job_check_name(path, ".safetensors", "weights as .safetensors", err);
}

static handful_status train(handful_trainer *trainer, const handful_train_options *options,
                            handful_trained *result, handful_error *err)
{
    handful_split *split = &trainer->split;
    HANDFUL_CHECK(handful_job_check_test(split->data, split->test_data, err));
    HANDFUL_CHECK(handful_trainer_open(trainer, err));
    HANDFUL_CHECK(check_output(trainer, options, err));
    bool *chosen = NULL;
    size_t named = 0;
    if (options->subset)
        HANDFUL_CHECK(handful_trainer_read_subset(trainer, options->subset, &chosen, &named, err));
    handful_trial trial = {.method = chosen ? "subset" : "all",
                           .parameters = chosen ? options->subset : "",
                           .checkpoint = options->output};
    HANDFUL_CHECK(handful_trainer_list(trainer, chosen, &trial, err));

    /* What is held out is drawn from all the samples; otherwise only the subset need be read. */
    const size_t candidates = result->setup.candidates;
    const bool narrows = chosen && split->test_data && split->validation.count == 0;
    for (size_t i = 0; narrows && i < candidates; i++)
        if (!chosen[split->candidates.rows[i]])
            split->own.labels[split->candidates.rows[i]] = HANDFUL_UNLABELLED;
    HANDFUL_CHECK(handful_trainer_load(trainer, err));
    if (narrows)
        result->setup.candidates = candidates - result->setup.embedding.skipped_count;
    HANDFUL_CHECK(handful_trainer_list(trainer, chosen, &trial, err));

    const handful_history_entry entry = handful_trainer_name(trainer, &trial, split->context->seed);
    handful_run *run = &result->run;
    HANDFUL_CHECK(handful_trainer_run(trainer, &trial, &entry, split->context, run, err));
    result->size = trial.count;
    result->left_out = chosen ? named - trial.count : 0;
    if (run->seconds > 0)
        result->images_per_second = (double)(trial.count * run->epochs) / run->seconds;
    return HANDFUL_OK;
}

handful_status handful_train(const handful_data *data, const handful_data *test,
                             const handful_train_options *options, const handful_context *context,
                             handful_trained **trained, handful_error *err)
{
    handful_arena *arena = NULL, scratch = {0};
    handful_trained *result = *trained = handful_result_create(sizeof *result, &arena);
    if (!result)
        return handful_fail_memory(err, "the result");
    handful_trainer trainer = {.split = {data, test, &options->settings, .embed = options->embed,
                                         .context = context, .arena = arena, .scratch = &scratch,
                                         .setup = &result->setup}};
    const handful_status status = train(&trainer, options, result, err);
    handful_trainer_close(&trainer);
    handful_arena_release(&scratch);
    *trained = handful_result_if_ok(result, status);
    return status;
}

void handful_trained_free(handful_trained *trained)
{
    handful_result_free(trained);
}

#include "next.h"

#include "text.h"

static json_t *json_batch(const handful_data *data, const char *const *names,
                          const handful_questions *questions)
{
    json_t *samples = json_array();
    for (size_t i = 0; i < questions->count; i++) {
        json_t *sample = json_sample(data, questions->samples[i]);
        json_object_set_new(sample, "guess",
                            json_text(questions->guesses ? names[questions->guesses[i]] : NULL));
        json_object_set_new(sample, "confidence",
                            questions->guesses ? json_real(questions->confidences[i])
                                               : json_null());
        json_array_append_new(samples, sample);
    }
    return samples;
}

static void summarise_learner(cli_summary summary, const handful_active_info *info,
                              const char *exclude)
{
    json_object_update_new(
        summary.json,
        json_pack("{ss? so so so so}", "net", info->net, "training", json_text(info->regimen),
                  "net_size", info->side ? json_count(info->side) : json_null(), "excluded",
                  json_count(info->excluded), "not_finite", json_count(info->not_finite)));
    if (info->side)
        say(summary.stream, "Network: %s; images at %zu px", info->regimen, info->side);
    if (exclude)
        say(summary.stream, "Left out %zu that %s lists", info->excluded, exclude);
    if (info->unknown_exclusions > 0)
        say(summary.stream, "  %zu of its rows name no sample of this data",
            info->unknown_exclusions);
    if (info->not_finite > 0)
        say(summary.stream, "Left out %zu rows that hold NaN or infinity", info->not_finite);
}

void summarise_batch(const cli_arguments *arguments, const cli_labelled *labelled,
                     handful_answers answers, const handful_next_batch *batch, json_t *json)
{
    const handful_data *data = labelled->data;
    const cli_summary summary = summary_start(arguments, json);
    const handful_questions *questions = batch->questions;
    const char *output = arguments->output, *folder = arguments->select.export_folder;
    summarise_data(summary, "data", data);
    summarise_project(summary, arguments->project, labelled);
    summarise_embedding(summary, data, &batch->info->embedding);
    summarise_learner(summary, batch->info, arguments->select.exclude);
    json_object_update_new(
        json,
        json_pack("{ss ss? so so so sf sf sf so so}", "method", questions->strategy, "stand_in",
                  questions->stand_in, "size", json_count(questions->count), "labelled",
                  json_count(questions->labelled), "candidates", json_count(questions->candidates),
                  "fit_seconds", questions->fit_seconds, "choose_seconds",
                  questions->choose_seconds, "guess_seconds", questions->guess_seconds, "output",
                  json_output(output), "export", json_text(folder)));
    const cli_samples chosen = {data,
                                questions->samples,
                                questions->count,
                                questions->guesses,
                                answers.class_names,
                                answers.classes,
                                {{"confidences", questions->confidences}}};
    if (!give_samples(arguments, chosen) && !output)
        json_object_set_new(json, "samples", json_batch(data, answers.class_names, questions));

    if (questions->stand_in)
        say(summary.stream, "Too few labels or classes so far for %s, so %s chose this batch",
            questions->strategy, questions->stand_in);
    say(summary.stream, "Chose %zu of the %zu distinct unlabelled samples by %s, in %s",
        questions->count, questions->candidates,
        questions->stand_in ? questions->stand_in : questions->strategy,
        duration(questions->fit_seconds + questions->choose_seconds + questions->guess_seconds)
            .text);
    if (output && !is_standard_output(output))
        say(summary.stream, "Wrote %s", output);
    if (folder)
        say(summary.stream, "Exported %s", folder);
    const char *labels = arguments->data.labels;
    if (arguments->project)
        say(summary.stream,
            "Next: label them, and run: handful labels import %s ANSWERS --project %s",
            shell_word(arguments->operands[0]).text, shell_word(arguments->project).text);
    else if (labels && strcmp(labels, "none") != 0)
        say(summary.stream, "Next: label them, add them to %s, and run this again", labels);
    else
        say(summary.stream,
            "Next: fill in the label column, save it as labels.csv, and add --labels labels.csv");
}

handful_status read_learner(const cli_arguments *arguments, handful_active_options *options,
                            handful_error *err)
{
    const handful_select_options *shared = &arguments->select;
    *options = (handful_active_options){.strategy = shared->method,
                                        .embed = shared->settings.embed,
                                        .side = arguments->train.side,
                                        .time_limit = arguments->time_limit,
                                        .scores = shared->scores,
                                        .probabilities = shared->probabilities,
                                        .exclude = shared->exclude};
    return read_training(arguments, &options->training, err);
}

handful_status run_next(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    handful_next_options options = {.count = arguments->count,
                                    .output = arguments->output,
                                    .export_folder = arguments->select.export_folder,
                                    .copy = arguments->select.copy};
    cli_labelled labelled = {0};
    handful_next_batch *batch = NULL;
    handful_status status = read_learner(arguments, &options.learner, err);
    if (status == HANDFUL_OK)
        status =
            open_labelled(arguments, arguments->operands[0], arguments->data, true, &labelled, err);
    options.answers = project_answers(&labelled);
    options.project = labelled.project;
    if (status == HANDFUL_OK)
        status = handful_next(labelled.data, &options, &arguments->context, &batch, err);
    if (status == HANDFUL_OK)
        summarise_batch(arguments, &labelled, answers_so_far(&labelled), batch, json);
    handful_next_free(batch);
    close_labelled(&labelled);
    return status;
}

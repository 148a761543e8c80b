#include "project.h"
#include "text.h"

static json_t *json_guesses(const handful_data *data, const handful_prediction *prediction)
{
    json_t *samples = json_array();
    for (size_t i = 0; i < handful_data_describe(data)->samples; i++) {
        const int32_t label = prediction->labels[i];
        const bool guessed = label != HANDFUL_UNLABELLED;
        json_t *sample = json_sample(data, i);
        json_object_set(sample, "own_label", json_object_get(sample, "label"));
        json_object_set_new(sample, "label",
                            json_text(guessed ? prediction->class_names[label] : NULL));
        json_object_set_new(sample, "confidence",
                            guessed ? json_real(prediction->confidences[i]) : json_null());
        json_array_append_new(samples, sample);
    }
    return samples;
}

static void summarise_guesses(cli_summary summary, const handful_data *data,
                              const handful_prediction *prediction)
{
    const handful_data_info *info = handful_data_describe(data);
    size_t guessed = 0, checked = 0, right = 0;
    double confidence = 0;
    for (size_t i = 0; i < info->samples; i++) {
        const int32_t label = prediction->labels[i], own = info->labels[i];
        if (label == HANDFUL_UNLABELLED)
            continue;
        guessed++;
        confidence += prediction->confidences[i];
        checked += own != HANDFUL_UNLABELLED;
        right += own != HANDFUL_UNLABELLED &&
                 strcmp(info->class_names[own], prediction->class_names[label]) == 0;
    }
    confidence /= guessed ? (double)guessed : 1;
    const double agreement = checked ? (double)right / (double)checked : 0;
    say(summary.stream, "Labelled %zu from %zu labels in %zu classes; mean confidence %.0f%%",
        guessed, prediction->labelled, prediction->classes, 100 * confidence);
    if (!prediction->calibrated)
        say(summary.stream,
            "  The confidences are rough: calibration needs %d labels, and two a class",
            HANDFUL_FEWEST_CHECKED);
    if (checked)
        say(summary.stream, "  %.1f%% agree with the %zu labels that %s has", 100 * agreement,
            checked, info->path);

    json_t *names = json_array();
    for (size_t c = 0; c < prediction->classes; c++)
        json_array_append_new(names, json_text(prediction->class_names[c]));
    json_object_update_new(
        summary.json, json_pack("{so so so sb sf so}", "size", json_count(guessed), "labelled",
                                json_count(prediction->labelled), "class_names", names,
                                "calibrated", prediction->calibrated, "mean_confidence", confidence,
                                "agreement", checked ? json_real(agreement) : json_null()));
}

static void summarise(const cli_arguments *arguments, const cli_labelled *from,
                      const handful_data *data, const handful_prediction *prediction, json_t *json)
{
    const cli_summary summary = summary_start(arguments, json);
    const cli_summary source = {summary.stream, from->data ? json_object() : json_null()};
    if (from->data) {
        summarise_data(source, "data", from->data);
        summarise_project(summary, arguments->project, from);
        summarise_embedding(source, from->data, &prediction->from_embedding);
    }
    json_object_set_new(json, "from", source.json);
    summarise_data(summary, "data", data);
    summarise_embedding(summary, data, &prediction->embedding);
    summarise_guesses(summary, data, prediction);
    json_object_update_new(json, json_pack("{so so}", "output", json_output(arguments->output),
                                           "saved_head", json_text(arguments->save_head)));
    const cli_samples guessed = {data,
                                 .guesses = prediction->labels,
                                 prediction->class_names,
                                 prediction->classes,
                                 {{"confidences", prediction->confidences}}};
    if (!give_samples(arguments, guessed) && !arguments->output)
        json_object_set_new(json, "samples", json_guesses(data, prediction));
    if (arguments->output && !is_standard_output(arguments->output))
        say(summary.stream, "Wrote %s", arguments->output);
    if (arguments->save_head)
        say(summary.stream, "Next: handful predict MORE --head %s",
            shell_word(arguments->save_head).text);
}

handful_status run_predict(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    if (!arguments->from == !arguments->head)
        return usage_error(err,
                           "give either --from DATA, to learn from its labels, or --head FILE");
    if (arguments->head && arguments->project)
        return usage_error(err, "a saved head needs no labels to learn from: drop --project");

    /* The split is the new data's. The columns are the labels', if there are any to read. */
    handful_data_options labels = arguments->data;
    labels.split = NULL;
    const handful_data_options own =
        arguments->head ? arguments->data : (handful_data_options){.split = arguments->data.split};
    cli_labelled from = {0};
    handful_data *data = NULL;
    handful_prediction *prediction = NULL;
    handful_status status = open_data(arguments, arguments->operands[0], &own, &data, err);
    if (status == HANDFUL_OK && arguments->from)
        status = open_labelled(arguments, arguments->from, labels, false, &from, err);
    const handful_predict_options options = {from.data,
                                             project_answers(&from),
                                             arguments->head,
                                             arguments->select.settings.embed,
                                             arguments->save_head,
                                             arguments->output};
    if (status == HANDFUL_OK)
        status = handful_predict(data, &options, &arguments->context, &prediction, err);
    if (status == HANDFUL_OK)
        summarise(arguments, &from, data, prediction, json);
    handful_prediction_free(prediction);
    handful_data_close(data);
    close_labelled(&from);
    return status;
}

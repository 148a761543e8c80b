#include "plan.h"
#include "report.h"
#include "summary.h"
#include "text.h"

static json_t *json_samples(const handful_data *data, const handful_selection *selection)
{
    json_t *samples = json_array();
    for (size_t i = 0; i < selection->count; i++) {
        json_t *sample = json_sample(data, selection->samples[i]);
        if (selection->scores)
            json_object_set_new(sample, "score", json_real(selection->scores[i]));
        if (selection->details)
            json_object_set_new(sample, selection->detail_name, json_real(selection->details[i]));
        json_array_append_new(samples, sample);
    }
    return samples;
}

static void summarise_classes(cli_summary summary, const handful_data_info *info,
                              const handful_selection *selection)
{
    json_t *classes = json_array();
    size_t fewest = selection->count, most = 0, lost = 0;
    const char *first_lost = NULL;
    for (size_t c = 0; c < info->classes; c++) {
        const size_t kept = selection->class_counts[c];
        fewest = info->class_sizes[c] > 0 && kept < fewest ? kept : fewest;
        most = kept > most ? kept : most;
        if (info->class_sizes[c] > 0 && kept == 0 && !lost++)
            first_lost = info->class_names[c];
        json_array_append_new(
            classes, json_pack("{so so so}", "name", json_text(info->class_names[c]), "samples",
                               json_count(info->class_sizes[c]), "kept", json_count(kept)));
    }
    json_object_set_new(summary.json, "classes", classes);

    char shares[96] = "";
    if (most > fewest)
        snprintf(shares, sizeof shares, ", %zu to %zu of each class", fewest, most);
    else if (most > 0)
        snprintf(shares, sizeof shares, ", %zu of each class", most);
    say(summary.stream, "Kept %zu of %zu (%.1f%%) by %s%s, in %s", selection->count,
        selection->candidates, 100.0 * (double)selection->count / (double)selection->candidates,
        selection->method, shares,
        duration(selection->head_seconds + selection->method_seconds).text);
    if (lost > 0)
        say(summary.stream, "  Classes with none kept: %zu, such as %s", lost, first_lost);
}

static void summarise_inspection(cli_summary summary, const handful_selection *selection)
{
    const handful_inspection_report *inspection = &selection->inspection;
    if (!inspection->made)
        return;
    const char *const uses[] = {NULL, "trained", "cached"};
    json_object_update_new(summary.json,
                           json_pack("{so so ss?}", "copies", json_count(inspection->copies),
                                     "doubtful_labels", json_count(inspection->doubtful), "proxy",
                                     uses[inspection->proxy]));
    if (inspection->proxy == HANDFUL_PROXY_TRAINED)
        say(summary.stream, "Trained a proxy network in %s",
            duration(inspection->proxy_seconds).text);
    if (inspection->copies > 0 && inspection->doubtful > 0)
        say(summary.stream,
            "Near-copies: %zu; doubtful labels: %zu. They come last; "
            "`handful audit` lists such samples",
            inspection->copies, inspection->doubtful);
    else if (inspection->copies + inspection->doubtful > 0)
        say(summary.stream, "%s: %zu. They come last; `handful audit` lists such samples",
            inspection->copies ? "Near-copies" : "Doubtful labels",
            inspection->copies + inspection->doubtful);
}

static void summarise_glance(cli_summary summary, const handful_glance *glance)
{
    if (glance->samples == 0)
        return;
    json_object_set_new(summary.json, "linear_check",
                        json_pack("{so sf sf}", "samples", json_count(glance->samples), "accuracy",
                                  glance->accuracy, "random_accuracy", glance->random_accuracy));
    say(summary.stream,
        "Quick check, a linear head only: %.1f%% against %.1f%% from a random subset (balanced, on "
        "%zu that neither kept)",
        100 * glance->accuracy, 100 * glance->random_accuracy, glance->samples);
}

static size_t count_unindexed(const handful_data *data, const handful_selection *selection)
{
    size_t count = 0;
    for (size_t i = 0; i < selection->count; i++)
        count += handful_data_index(data, selection->samples[i]) == HANDFUL_NO_INDEX;
    return count;
}

static bool ids_are_utf8(const handful_data *data, const handful_selection *selection)
{
    bool valid = true;
    for (size_t i = 0; i < selection->count && valid; i++) {
        handful_id_buffer buffer;
        json_t *id = json_string(handful_data_id(data, selection->samples[i], &buffer));
        valid = id;
        json_decref(id);
    }
    return valid;
}

/* `output` is NULL if no file was written. */
static void suggest_subset(FILE *stream, const char *output, const char *labels,
                           const handful_data *data, const handful_selection *selection)
{
    const handful_data_info *info = handful_data_describe(data);
    const size_t unindexed = count_unindexed(data, selection);
    const bool utf8 = ids_are_utf8(data, selection);
    if (unindexed > 0)
        say(stream, "%zu of the kept files are unknown to ImageFolder and have no index",
            unindexed);
    say(stream, "Next: weigh it against a random subset with `handful compare`, or %strain on",
        output ? "" : "add -o keep.csv and ");
    output = output ? output : "keep.csv";
    if (unindexed > 0) {
        say(stream, "  [os.path.join(%s, name) for name in pandas.read_csv(%s%s)[\"id\"]]",
            python_string(info->path).text, python_string(output).text,
            utf8 ? "" : ", dtype=object, encoding_errors=\"surrogateescape\"");
        return;
    }
    const char *folder = info->image_folder;
    if (folder && labels && info->labelled > 0) {
        say(stream, "  the folders that --export DIR makes: ImageFolder(%s) lacks the labels of %s",
            python_string(folder).text, labels);
        return;
    }
    const bool npy = handful_output_is_npy(output);
    say(stream, "  Subset(%s%s%s, %s(%s%s)%s.tolist())", folder ? "ImageFolder(" : "dataset",
        folder ? python_string(folder).text : "",
        !folder                 ? ""
        : info->has_empty_class ? ", allow_empty=True)"
                                : ")",
        npy ? "numpy.load" : "pandas.read_csv", python_string(output).text,
        npy || utf8 ? "" : ", encoding=\"latin-1\"", npy ? "" : "[\"index\"]");
}

static void summarise(const cli_arguments *arguments, const handful_data *data,
                      const handful_selection *selection, json_t *json)
{
    const cli_summary summary = summary_start(arguments, json);
    const char *output = arguments->output, *folder = arguments->select.export_folder;
    summarise_data(summary, "data", data);
    summarise_embedding(summary, data, &selection->embedding);
    json_object_update_new(json, json_pack("{ss so so so so sf sf so so}", "method",
                                           selection->method, "size", json_count(selection->count),
                                           "candidates", json_count(selection->candidates),
                                           "unlabelled", json_count(selection->unlabelled),
                                           "held_out", json_count(selection->held_out),
                                           "head_seconds", selection->head_seconds,
                                           "method_seconds", selection->method_seconds, "output",
                                           json_output(output), "export", json_text(folder)));
    json_object_set_new(json, "excluded", json_count(selection->excluded));
    if (arguments->select.exclude)
        say(summary.stream, "Left out %zu that %s lists", selection->excluded,
            arguments->select.exclude);
    if (selection->unknown_exclusions > 0)
        say(summary.stream, "  %zu of its rows name no sample of this data",
            selection->unknown_exclusions);
    if (selection->unlabelled > 0)
        say(summary.stream, "Left out %zu unlabelled", selection->unlabelled);
    if (selection->held_out > 0)
        say(summary.stream, "Held out %zu, as the thesis's recipe does", selection->held_out);
    if (selection->plan) {
        json_object_set_new(json, "plan", json_plan(selection->plan));
        say_plan(summary.stream, selection->plan);
    }
    summarise_inspection(summary, selection);
    summarise_index(summary, selection->index_recall);
    summarise_classes(summary, handful_data_describe(data), selection);
    json_object_set_new(json, "had", json_count(selection->had));
    if (arguments->select.have)
        say(summary.stream, "  %zu of them are from %s", selection->had, arguments->select.have);
    if (selection->lost > 0)
        say(summary.stream, "  %zu of its rows are gone, unreadable, unlabelled or excluded",
            selection->lost);
    summarise_glance(summary, &selection->glance);
    const cli_samples kept = {
        data, selection->samples, selection->count,
        .figures = {{"scores", selection->scores}, {selection->detail_name, selection->details}}};
    if (!give_samples(arguments, kept) && !output)
        json_object_set_new(json, "samples", json_samples(data, selection));
    if (!summary.stream)
        return;

    const bool wrote_file = output && !is_standard_output(output);
    if (wrote_file)
        say(summary.stream, "Wrote %s", output);
    if (folder)
        say(summary.stream, "Exported %s", folder);
    /* Without labels an export has no class folders; any file in them is an image. */
    if (folder && !wrote_file && handful_data_describe(data)->labelled > 0)
        say(summary.stream, "Next: train on ImageFolder(%s%s)", python_string(folder).text,
            count_unindexed(data, selection) ? ", is_valid_file=bool" : "");
    else
        suggest_subset(summary.stream, wrote_file ? output : NULL, arguments->data.labels, data,
                       selection);
}

handful_status run_select(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    handful_select_options options = arguments->select;
    options.output = arguments->output;
    options.glance = arguments->json || !arguments->quiet || arguments->report;
    handful_plan_options plan;
    options.plan = arguments->target ? &plan : NULL;
    handful_data *data = NULL;
    handful_selection *selection = NULL;
    handful_status status =
        arguments->keep ? handful_budget_parse(arguments->keep, &options.keep, err) : HANDFUL_OK;
    if (status == HANDFUL_OK)
        status = options.plan ? read_plan(arguments, &plan, err) : check_no_plan(arguments, err);
    if (status == HANDFUL_OK)
        status = check_parameters(arguments, method_uses(options.method), err);
    if (status == HANDFUL_OK)
        status = open_data(arguments, arguments->operands[0], &arguments->data, &data, err);
    cli_report page;
    if (status == HANDFUL_OK)
        status = report_prepare(arguments, data, NULL, &page, err);
    if (status == HANDFUL_OK)
        status = handful_select(data, &options, &arguments->context, &selection, err);
    if (status == HANDFUL_OK)
        summarise(arguments, data, selection, json);
    if (status == HANDFUL_OK && arguments->report)
        status = report_announce(
            arguments,
            handful_report_selection(data, selection, &page.options, &arguments->context, err),
            json);
    handful_selection_free(selection);
    handful_data_close(data);
    return status;
}

#include "project.h"
#include "text.h"

#define MOST_NAMED_CONFLICTS 20

static cli_summary summarise_start(const cli_arguments *arguments, const cli_labelled *labelled,
                                   json_t *json)
{
    const cli_summary summary = summary_start(arguments, json);
    summarise_data(summary, "data", labelled->data);
    return summary;
}

static void summarise_import(cli_summary summary, const char *source,
                             const handful_import_report *report)
{
    json_t *notes = json_array();
    say(summary.stream, "Read %s as %s: %zu new, %zu known already", source, report->format,
        report->added, report->unchanged);
    if (report->replaced > 0)
        say(summary.stream, "  Of the new ones, %zu replaced the same person's earlier answer.",
            report->replaced);
    if (report->outdated > 0)
        say(summary.stream, "  Answers that have been corrected since were passed over: %zu.",
            report->outdated);
    for (size_t i = 0; i < report->note_count; i++) {
        say(summary.stream, "  %s", report->notes[i]);
        json_array_append_new(notes, json_text(report->notes[i]));
    }
    json_object_update_new(summary.json, json_pack("{ss so so so so so}", "format", report->format,
                                                   "added", json_count(report->added), "replaced",
                                                   json_count(report->replaced), "unchanged",
                                                   json_count(report->unchanged), "outdated",
                                                   json_count(report->outdated), "notes", notes));
}

static handful_status import(const cli_arguments *arguments, cli_labelled *labelled, json_t *json,
                             handful_error *err)
{
    const char *path = arguments->operands[1], *source = arguments->operands[2];
    const handful_import_options options = {source, arguments->data.id_column,
                                            arguments->data.label_column};
    const handful_data_options beside_source = {"none", .split = arguments->data.split};
    handful_import_report *report = NULL;
    handful_status status = open_data(arguments, path, source ? &beside_source : &arguments->data,
                                      &labelled->data, err);
    if (status == HANDFUL_OK)
        status = open_project(arguments, true, labelled, err);
    if (status == HANDFUL_OK)
        status =
            handful_project_import(labelled->project, &options, &arguments->context, &report, err);
    if (status == HANDFUL_OK)
        status = read_project_again(labelled, err);
    if (status == HANDFUL_OK) {
        const cli_summary summary = summarise_start(arguments, labelled, json);
        summarise_import(summary, source ? source : path, report);
        summarise_project(summary, arguments->project, labelled);
        say(summary.stream, "Next: handful next %s --project %s -o batch.csv",
            shell_word(path).text, shell_word(arguments->project).text);
    }
    handful_import_report_free(report);
    return status;
}

static handful_status undo(const cli_arguments *arguments, cli_labelled *labelled, json_t *json,
                           handful_error *err)
{
    handful_undone undone;
    handful_status status =
        handful_project_undo(labelled->project, HANDFUL_STEP_IMPORT, &undone, err);
    if (status == HANDFUL_OK && !undone.source) {
        usage_error(err, "%s has no import of yours to undo; was it made with another --by?",
                    arguments->project);
        return HANDFUL_ERR_DATA;
    }
    if (status == HANDFUL_OK)
        status = read_project_again(labelled, err);
    if (status != HANDFUL_OK)
        return status;
    const cli_summary summary = summarise_start(arguments, labelled, json);
    say(summary.stream, "Took back the import of %s", undone.source);
    json_object_set_new(json, "undone", json_text(undone.source));
    summarise_project(summary, arguments->project, labelled);
    return HANDFUL_OK;
}

static json_t *json_answers(const cli_labelled *labelled)
{
    const handful_answers *answers = project_answers(labelled);
    json_t *samples = json_array();
    for (size_t i = 0; i < handful_data_describe(labelled->data)->samples; i++) {
        if (answers->labels[i] == HANDFUL_UNLABELLED && !answers->skipped[i])
            continue;
        json_t *sample = json_sample(labelled->data, i);
        if (!answers->skipped[i])
            json_object_set_new(sample, "label",
                                json_text(answers->class_names[answers->labels[i]]));
        json_object_set_new(sample, "skip", json_boolean(answers->skipped[i]));
        json_array_append_new(samples, sample);
    }
    return samples;
}

static handful_status export(const cli_arguments *arguments, cli_labelled *labelled, json_t *json,
                             handful_error *err)
{
    const handful_export_options options = {arguments->output, arguments->select.export_folder,
                                            arguments->select.copy, labelled->project};
    const handful_status status = handful_answers_export(labelled->data, project_answers(labelled),
                                                         &options, &arguments->context, err);
    if (status != HANDFUL_OK)
        return status;
    const cli_summary summary = summarise_start(arguments, labelled, json);
    summarise_project(summary, arguments->project, labelled);
    json_object_update_new(json, json_pack("{so so}", "output", json_output(options.output),
                                           "export", json_text(options.folder)));
    if (!options.output)
        json_object_set_new(json, "samples", json_answers(labelled));
    else if (!is_standard_output(options.output))
        say(summary.stream, "Wrote %s, which every command takes as --labels", options.output);
    if (options.folder)
        say(summary.stream, "Exported %s", options.folder);
    return HANDFUL_OK;
}

static void show_classes(cli_summary result, const handful_project_state *state)
{
    json_t *classes = json_array();
    for (size_t c = 0; c < state->answers.classes; c++) {
        const char *name = state->answers.class_names[c];
        say(result.stream, "%9zu  %s", state->class_sizes[c], name);
        json_array_append_new(classes, json_pack("{so so}", "name", json_text(name), "samples",
                                                 json_count(state->class_sizes[c])));
    }
    json_object_set_new(result.json, "classes", classes);
}

static void show_conflicts(cli_summary result, const cli_labelled *labelled)
{
    const handful_project_state *state = labelled->state;
    json_t *conflicts = json_array();
    for (size_t i = 0; i < state->conflict_count; i++) {
        const handful_conflict *conflict = &state->conflicts[i];
        FILE *stream = i < MOST_NAMED_CONFLICTS ? result.stream : NULL;
        handful_id_buffer buffer;
        const char *id = handful_data_id(labelled->data, conflict->sample, &buffer);
        say(stream, "Conflict on %s:", id);
        json_t *labels = json_array();
        for (size_t k = 0; k < conflict->count; k++) {
            const handful_opinion *opinion = &conflict->opinions[k];
            say(stream, "  %s, by %s at %s", opinion->label, opinion->who, opinion->time);
            json_array_append_new(
                labels, json_pack("{so so so}", "label", json_text(opinion->label), "by",
                                  json_text(opinion->who), "time", json_text(opinion->time)));
        }
        json_array_append_new(conflicts,
                              json_pack("{so so}", "id", json_text(id), "labels", labels));
    }
    if (state->conflict_count > MOST_NAMED_CONFLICTS)
        say(result.stream, "and %zu more conflicts; --json lists them all",
            state->conflict_count - MOST_NAMED_CONFLICTS);
    if (state->conflict_count > 0)
        say(result.stream, "To settle one, import a table of id,retract with --by and the name of "
                           "whoever is wrong");
    json_object_set_new(result.json, "conflicts", conflicts);
}

static void show_estimate(cli_summary result, const handful_estimate *estimate)
{
    if (!estimate || !estimate->available) {
        if (estimate)
            say(result.stream,
                "No estimate of accuracy yet: it needs two classes, %d labels, and two a class",
                HANDFUL_FEWEST_CHECKED);
        json_object_set_new(result.json, "estimate", json_null());
        return;
    }
    say(result.stream, "Estimated accuracy on new images: %.0f%%, give or take %.0f points",
        100 * estimate->accuracy, 100 * estimate->margin);
    say(result.stream,
        "  Cross-validation on the labelled ones gives %.0f%%; those that `next` chooses are "
        "harder "
        "than most",
        100 * estimate->on_labels);
    json_object_set_new(result.json, "estimate",
                        json_pack("{sf sf sf}", "accuracy", estimate->accuracy, "margin",
                                  estimate->margin, "on_labels", estimate->on_labels));
}

static handful_status show_status(const cli_arguments *arguments, cli_labelled *labelled,
                                  json_t *json, handful_error *err)
{
    handful_estimate *estimate = NULL;
    const handful_status status =
        arguments->no_estimate
            ? HANDFUL_OK
            : handful_estimate_accuracy(labelled->data, project_answers(labelled),
                                        &arguments->select.settings.embed, &arguments->context,
                                        &estimate, err);
    if (status != HANDFUL_OK)
        return status;
    const cli_summary summary = summarise_start(arguments, labelled, json);
    if (estimate)
        summarise_embedding(summary, labelled->data, &estimate->embedding);
    const cli_summary result = {arguments->json ? NULL : stdout, json};
    summarise_project(result, arguments->project, labelled);
    show_classes(result, labelled->state);
    show_conflicts(result, labelled);
    show_estimate(result, estimate);
    handful_estimate_free(estimate);
    return HANDFUL_OK;
}

typedef handful_status labels_action(const cli_arguments *arguments, cli_labelled *labelled,
                                     json_t *json, handful_error *err);

static labels_action *find_action(const char *name)
{
    static const struct {
        const char *name;
        labels_action *run;
    } actions[] = {{"import", import}, {"export", export}, {"status", show_status}, {"undo", undo}};
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
        if (strcmp(name, actions[i].name) == 0)
            return actions[i].run;
    return NULL;
}

handful_status run_labels(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    labels_action *action = find_action(arguments->operands[0]);
    if (!action)
        return usage_error(err, "labels takes import, export, status or undo, and then DATA");
    if (!arguments->project)
        return usage_error(err, "labels needs --project FILE");
    if (action != import && arguments->operands[2])
        return usage_error(err, "unexpected argument %s: only import takes a source",
                           arguments->operands[2]);
    if (action != export && (arguments->select.export_folder || arguments->select.copy ||
                             (arguments->output && !is_standard_output(arguments->output))))
        return usage_error(err, "-o, --export and --copy are for `labels export`");

    cli_labelled labelled = {0};
    handful_status status = action == import
                                ? HANDFUL_OK
                                : open_labelled(arguments, arguments->operands[1], arguments->data,
                                                false, &labelled, err);
    if (status == HANDFUL_OK)
        status = action(arguments, &labelled, json, err);
    close_labelled(&labelled);
    return status;
}

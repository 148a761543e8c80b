#include "report.h"
#include "test_set.h"
#include "text.h"

static json_t *json_findings(const handful_data *data, const handful_audit_report *report)
{
    json_t *list = json_array();
    for (const handful_finding *f = report->findings; f < report->findings + report->count; f++) {
        json_t *item = json_sample(data, f->sample);
        json_object_update_new(
            item, json_pack("{ss so so sf so sb}", "kind", handful_finding_name(f->kind), "cluster",
                            f->cluster ? json_count(f->cluster) : json_null(), "other_id",
                            json_text(f->other_id), "score", (double)f->score, "likely_label",
                            json_text(f->likely_label), "conflict", f->conflict));
        json_array_append_new(list, item);
    }
    return list;
}

static void summarise_counts(cli_summary summary, const handful_data *data,
                             const handful_data *test, const handful_audit_report *report)
{
    const size_t *counts = report->counts, copies = counts[HANDFUL_FINDING_DUPLICATE];
    say(summary.stream, "Audited in %s:", duration(report->seconds).text);
    if (copies > 0)
        say(summary.stream,
            "  duplicates       %zu, in %zu cluster%s (%zu with conflicting labels)", copies,
            report->clusters, report->clusters == 1 ? "" : "s", report->conflicts);
    else
        say(summary.stream, "  duplicates       0");
    if (test)
        say(summary.stream, "  leaks            %zu, matching %zu of the %zu test samples",
            counts[HANDFUL_FINDING_LEAK], report->leaked_test_samples,
            handful_data_describe(test)->samples);
    else
        say(summary.stream, "  leaks            not checked: give --test TEST");
    if (report->labels_checked > 0)
        say(summary.stream, "  doubtful labels  %zu, of %zu checked", counts[HANDFUL_FINDING_LABEL],
            report->labels_checked);
    else
        say(summary.stream, "  doubtful labels  not checked: %s",
            report->weak_features
                ? "these features tell under half of the labels; try another --model"
            : handful_data_describe(data)->labelled ? "no two classes have five distinct samples"
                                                    : "there are no labels");
    say(summary.stream, "  outliers         %zu", counts[HANDFUL_FINDING_OUTLIER]);

    json_t *kinds = json_object();
    for (handful_finding_kind kind = 0; kind < HANDFUL_FINDING_KINDS; kind++)
        json_object_set_new(kinds, handful_finding_name(kind), json_count(counts[kind]));
    json_object_update_new(
        summary.json,
        json_pack("{so so so so so sf}", "counts", kinds, "clusters", json_count(report->clusters),
                  "conflicts", json_count(report->conflicts), "leaked_test_samples",
                  json_count(report->leaked_test_samples), "labels_checked",
                  json_count(report->labels_checked), "audit_seconds", report->seconds));
}

static void summarise(const cli_arguments *arguments, const handful_data *data,
                      const handful_data *test, const handful_audit_report *report, json_t *json)
{
    const cli_summary summary = summary_start(arguments, json);
    const char *output = arguments->output;
    summarise_data(summary, "data", data);
    summarise_embedding(summary, data, &report->embedding);
    summarise_test_set(summary, test, &report->test_embedding);
    summarise_index(summary, report->index_recall);
    summarise_counts(summary, data, test, report);
    json_object_set_new(json, "output", json_output(output));
    if (!output || arguments->caller)
        json_object_set_new(json, "findings", json_findings(data, report));

    const bool wrote_file = output && !is_standard_output(output);
    if (wrote_file)
        say(summary.stream, "Wrote %s", output);
    if (report->count == 0)
        say(summary.stream, "Next: nothing needs mending; choose a subset with `handful select`");
    else
        say(summary.stream,
            "Next: %sdelete the rows you disagree with, and give `handful select` --exclude %s",
            wrote_file ? "" : "add -o audit.csv, ",
            shell_word(wrote_file ? output : "audit.csv").text);
}

handful_status run_audit(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    const handful_audit_options options = {arguments->select.settings.embed, arguments->output,
                                           arguments->select.settings.parameters.exact};
    handful_data *data = NULL, *test = NULL;
    handful_audit_report *report = NULL;
    handful_status status =
        open_data(arguments, arguments->operands[0], &arguments->data, &data, err);
    if (status == HANDFUL_OK)
        status = test_set_open(arguments, data, false, "Not looking for leaks", &test, err);
    cli_report page;
    if (status == HANDFUL_OK)
        status = report_prepare(arguments, data, test, &page, err);
    if (status == HANDFUL_OK)
        status = handful_audit(data, test, &options, &arguments->context, &report, err);
    if (status == HANDFUL_OK)
        summarise(arguments, data, test, report, json);
    if (status == HANDFUL_OK && arguments->report)
        status = report_announce(
            arguments, handful_report_audit(data, report, &page.options, &arguments->context, err),
            json);
    handful_audit_report_free(report);
    handful_data_close(test);
    handful_data_close(data);
    return status;
}

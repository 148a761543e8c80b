#include "handful/report.h"

#include "base/fail.h"
#include "data/paths.h"
#include "jobs/job.h"
#include "report/contents.h"

handful_status handful_report_check(const handful_data *data, const handful_report_options *options,
                                    handful_error *err)
{
    const char *path = options->path;
    if (!path || !handful_path_has(path, ".html .htm"))
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "a report is a web page: give a name that ends in .html, not \"%s\"",
                            path ? path : "");
    for (size_t i = 0; i < options->other_file_count; i++)
        if (handful_same_file(path, options->other_files[i]))
            return handful_fail(err, HANDFUL_ERR_DATA,
                                "the report would replace %s; write it somewhere else",
                                options->other_files[i]);
    if (options->test)
        HANDFUL_CHECK(handful_job_check_place(options->test, NULL, path, err));
    return handful_job_check_output(data, options->settings.embed.model, path, err);
}

static handful_status write_report(handful_contents *contents, const void *result,
                                   const handful_data *data, const handful_report_options *options,
                                   const handful_context *context, handful_error *err)
{
    handful_status status;
    handful_page page = {data, handful_data_describe(data), options, context};
    handful_output output = {0};
    HANDFUL_TRY(handful_report_check(data, options, err));
    HANDFUL_TRY(handful_page_open(&page, err));
    HANDFUL_TRY(contents(&page, result, err));
    HANDFUL_TRY(handful_page_finish(&page, err));
    HANDFUL_TRY(handful_job_open_output(options->path, &output, err));
    HANDFUL_TRY(handful_page_write(&page, output.stream, err));
    status = handful_job_flush(&output, context, err);
done:
    handful_page_close(&page);
    return handful_output_close(&output, status, err);
}

handful_status handful_report_selection(const handful_data *data,
                                        const handful_selection *selection,
                                        const handful_report_options *options,
                                        const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_selection, selection, data, options, context, err);
}

handful_status handful_report_audit(const handful_data *data, const handful_audit_report *audit,
                                    const handful_report_options *options,
                                    const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_audit, audit, data, options, context, err);
}

handful_status handful_report_trained(const handful_data *data, const handful_trained *trained,
                                      const handful_report_options *options,
                                      const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_trained, trained, data, options, context, err);
}

handful_status handful_report_comparison(const handful_data *data,
                                         const handful_comparison *comparison,
                                         const handful_report_options *options,
                                         const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_comparison, comparison, data, options, context, err);
}

handful_status handful_report_simulation(const handful_data *data,
                                         const handful_simulation *simulation,
                                         const handful_report_options *options,
                                         const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_simulation, simulation, data, options, context, err);
}

handful_status handful_report_planned(const handful_data *data, const handful_planned *planned,
                                      const handful_report_options *options,
                                      const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_planned, planned, data, options, context, err);
}

handful_status handful_report_verdicts(const handful_data *data, const handful_verdicts *verdicts,
                                       const handful_report_options *options,
                                       const handful_context *context, handful_error *err)
{
    return write_report(handful_contents_verdicts, verdicts, data, options, context, err);
}

#include "study/audit.h"

#include "base/fail.h"
#include "data/text.h"
#include "data/write.h"
#include "jobs/job.h"

static handful_status write_findings(FILE *stream, const handful_data *data,
                                     const handful_audit_report *report, handful_error *err)
{
    const size_t count = report->count;
    handful_pool pool = {0};
    size_t *samples = handful_arena_alloc(&pool.arena, count, sizeof *samples);
    float *scores = handful_arena_alloc(&pool.arena, count, sizeof *scores);
    const char **kinds = handful_arena_alloc(&pool.arena, count, sizeof *kinds);
    const char **clusters = handful_arena_alloc(&pool.arena, count, sizeof *clusters);
    const char **others = handful_arena_alloc(&pool.arena, count, sizeof *others);
    const char **labels = handful_arena_alloc(&pool.arena, count, sizeof *labels);
    const char **conflicts = handful_arena_alloc(&pool.arena, count, sizeof *conflicts);
    for (size_t i = 0; !pool.arena.failed && i < count; i++) {
        const handful_finding *finding = &report->findings[i];
        samples[i] = finding->sample;
        kinds[i] = handful_finding_name(finding->kind);
        clusters[i] = finding->cluster ? handful_pool_format(&pool, "%zu", finding->cluster) : NULL;
        others[i] = finding->other_id;
        scores[i] = finding->score;
        labels[i] = finding->likely_label;
        conflicts[i] = finding->conflict ? "yes" : NULL;
    }
    const handful_column columns[] = {
        {"kind", .texts = kinds},
        {"cluster", .texts = clusters},
        {"other_id", .texts = others, .ids = true},
        {"score", scores},
        {"likely_label", .texts = labels},
        {"conflict", .texts = conflicts},
    };
    if (!pool.arena.failed)
        handful_write_csv(stream, data, samples, count, columns, HANDFUL_COUNT(columns));
    return handful_pool_close(&pool, HANDFUL_OK, err);
}

handful_status handful_audit(const handful_data *data, const handful_data *test,
                             const handful_audit_options *options, const handful_context *context,
                             handful_audit_report **report, handful_error *err)
{
    handful_status status;
    handful_arena *arena = NULL;
    handful_output output = {0};
    handful_audit_report *result = handful_result_create(sizeof *result, &arena);
    if (!result)
        HANDFUL_TRY(handful_fail_memory(err, "the result"));
    HANDFUL_TRY(handful_job_check_test(data, test, err));
    if (test)
        HANDFUL_TRY(handful_job_check_place(test, NULL, options->output, err));
    HANDFUL_TRY(handful_job_check_output(data, options->embed.model, options->output, err));
    HANDFUL_TRY(handful_job_check_name(options->output, ".csv .txt", "a CSV (.csv)", err));

    HANDFUL_TRY(handful_study_audit(data, test, options, context, arena, result, err));
    HANDFUL_TRY(handful_job_open_output(options->output, &output, err));
    if (output.stream)
        HANDFUL_TRY(write_findings(output.stream, data, result, err));
    status = handful_job_flush(&output, context, err);
done:
    status = handful_output_close(&output, status, err);
    *report = handful_result_if_ok(result, status);
    return status;
}

void handful_audit_report_free(handful_audit_report *report)
{
    handful_result_free(report);
}

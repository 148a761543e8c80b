#include "handful/predict.h"

#include <string.h>

#include "base/fail.h"
#include "data/annotations/sheets.h"
#include "data/paths.h"
#include "data/relabel.h"
#include "data/write.h"
#include "features/embed.h"
#include "features/predictor_file.h"
#include "features/preprocessing.h"
#include "jobs/answers.h"
#include "jobs/job.h"

typedef struct {
    const handful_data *data;
    const handful_predict_options *options;
    const handful_context *context;
    handful_arena *arena; /* the result's */
    handful_arena scratch;
    handful_prediction *result;
    handful_predictor_file file;
    handful_embed_options embed; /* for `data`: as the head's features were made */
} predict_job;

static handful_status check_options(const handful_data *data,
                                    const handful_predict_options *options, handful_error *err)
{
    if (!options->from == !options->head)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT,
                            "give either --from DATA, to learn from its labels, or --head FILE");
    if (options->head && options->save_head)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--save-head needs --from DATA");
    if (options->save_head && strcmp(options->save_head, "-") == 0)
        return handful_fail(err, HANDFUL_ERR_ARGUMENT, "--save-head needs a file");
    if (handful_same_file(options->output, options->head ? options->head : options->save_head))
        return handful_fail(err, HANDFUL_ERR_DATA, "%s is the head; write somewhere else",
                            options->output);
    const char *const outputs[] = {options->output, options->save_head};
    for (size_t i = 0; i < HANDFUL_COUNT(outputs); i++) {
        HANDFUL_CHECK(handful_job_check_place(data, options->embed.model, outputs[i], err));
        if (options->from)
            HANDFUL_CHECK(handful_job_check_place(options->from, NULL, outputs[i], err));
    }
    HANDFUL_CHECK(
        handful_sheet_check_spared(options->from ? options->from : data, options->output, err));
    HANDFUL_CHECK(handful_job_check_name(options->output, ".csv .txt", "a CSV (.csv)", err));
    return handful_job_check_name(options->save_head, ".safetensors", "safetensors", err);
}

/* Nothing says which model made an array of features, so it never meets a head for images. */
static handful_status check_kind(const handful_data *data, bool given, size_t columns,
                                 handful_error *err)
{
    const handful_matrix *features = &data->info.features;
    if (given != (features->values != NULL))
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the head is for %s, but the new data holds %s: give both in one form",
                            given ? "features" : "images", given ? "images" : "features");
    if (given && features->columns != columns)
        return handful_fail(err, HANDFUL_ERR_DATA,
                            "the head is for rows of %zu features, not %zu: embed both with one "
                            "model",
                            columns, features->columns);
    return HANDFUL_OK;
}

static handful_status fail_one_class(handful_error *err)
{
    return handful_fail(err, HANDFUL_ERR_DATA,
                        "a head needs labels in two classes: label more, and give them with "
                        "--labels or --project");
}

static handful_status fit_head(predict_job *job, handful_error *err)
{
    const handful_data *from = job->options->from;
    const handful_answers answers =
        job->options->answers ? *job->options->answers : handful_data_answers(from);
    const bool given = from->info.features.values != NULL;
    HANDFUL_CHECK(check_kind(job->data, given, from->info.features.columns, err));
    HANDFUL_CHECK(answers.classes < 2 ? fail_one_class(err)
                                      : handful_answers_check(from, &answers, err));
    const char **names = handful_arena_alloc(job->arena, answers.classes, sizeof *names);
    for (size_t c = 0; names && c < answers.classes; c++)
        names[c] = handful_arena_format(job->arena, "%s", answers.class_names[c]);
    if (job->arena->failed)
        return handful_fail_memory(err, "the classes");

    const handful_embed_task task = {from, job->embed, answers.labels,
                                     .feature_arena = &job->scratch};
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, job->context, job->arena, &embedding, err));
    job->result->from_embedding = embedding.report;
    job->embed.size = embedding.report.size;
    job->file = (handful_predictor_file){.classes = answers.classes,
                                         .columns = embedding.features.columns,
                                         .class_names = names,
                                         .source = {"", 0, "", ""}};
    const handful_examples all = {embedding.features, answers.labels, answers.classes,
                                  .groups = from->info.groups};
    HANDFUL_CHECK(handful_predictor_fit(&all, job->context, &job->file.predictor, err));
    handful_arena_release(&job->scratch);
    if (!job->file.predictor.head)
        return fail_one_class(err);
    return given || !job->options->save_head
               ? HANDFUL_OK
               : handful_feature_source_of(&job->embed, job->context, job->arena, &job->file.source,
                                           err);
}

static handful_status load_head(predict_job *job, handful_error *err)
{
    const char *path = job->options->head;
    const handful_feature_source *saved = &job->file.source;
    HANDFUL_CHECK(handful_predictor_read(path, job->arena, &job->file, err));
    HANDFUL_CHECK(check_kind(job->data, !*saved->model, job->file.columns, err));
    if (!*saved->model)
        return HANDFUL_OK;
    if (job->embed.size && job->embed.size != saved->size)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s was fitted at %zu px: drop --size", path,
                            saved->size);
    job->embed.size = saved->size;
    job->embed.model = job->embed.model ? job->embed.model : saved->model;
    if (!handful_preprocessing_has_scaling(&job->embed)) {
        memcpy(job->embed.mean, saved->overrides, sizeof job->embed.mean);
        memcpy(job->embed.deviation, saved->overrides + 3, sizeof job->embed.deviation);
    }
    job->embed.crop = job->embed.crop != 0 ? job->embed.crop : saved->overrides[6];
    handful_feature_source found;
    const handful_status status =
        handful_feature_source_of(&job->embed, job->context, job->arena, &found, err);
    if (status == HANDFUL_ERR_ARGUMENT && err)
        return handful_fail(err, HANDFUL_ERR_DATA, "%s needs the model %s at %zu px: %s", path,
                            saved->model, saved->size, err->message);
    HANDFUL_CHECK(status);
    if (strcmp(found.weights, saved->weights) != 0 ||
        strcmp(found.preprocessing, saved->preprocessing) != 0)
        return handful_fail(
            err, HANDFUL_ERR_DATA,
            "%s was fitted on the features of %s, and %s has other weights or "
            "preprocessing: give --model that model, drop --mean, --std and --crop, "
            "or fit the head again",
            path, saved->model, job->embed.model);
    return HANDFUL_OK;
}

static handful_status guess(predict_job *job, handful_error *err)
{
    const handful_embed_task task = {job->data, job->embed, .feature_arena = &job->scratch};
    handful_embedding embedding;
    HANDFUL_CHECK(handful_embed_all(&task, job->context, job->arena, &embedding, err));
    const size_t samples = job->data->info.samples;
    int32_t *labels = handful_arena_alloc(job->arena, samples, sizeof *labels);
    float *confidences = handful_arena_alloc(job->arena, samples, sizeof *confidences);
    if (job->arena->failed)
        return handful_fail_memory(err, "the guesses");
    const handful_predictor *predictor = &job->file.predictor;
    HANDFUL_CHECK(handful_predictor_apply(predictor, &embedding.features, NULL, samples,
                                          job->context, labels, confidences, err));
    *job->result = (handful_prediction){job->file.classes,
                                        job->file.class_names,
                                        predictor->labelled,
                                        predictor->calibrated,
                                        labels,
                                        confidences,
                                        job->result->from_embedding,
                                        embedding.report};
    return HANDFUL_OK;
}

static handful_status write_guesses(predict_job *job, FILE *stream, handful_error *err)
{
    const handful_data_info *info = &job->data->info;
    const handful_prediction *result = job->result;
    const char **own = handful_arena_alloc(&job->scratch, info->samples, sizeof *own);
    if (!own)
        return handful_fail_memory(err, "the guesses");
    for (size_t sample = 0; sample < info->samples; sample++)
        if (info->labels[sample] != HANDFUL_UNLABELLED)
            own[sample] = info->class_names[info->labels[sample]];
    const handful_column columns[] = {{"confidence", result->confidences},
                                      {"own_label", .texts = own}};
    const handful_data view =
        handful_data_relabelled(job->data, result->labels, result->classes, result->class_names);
    handful_write_csv(stream, &view, NULL, info->samples, columns, info->labelled ? 2 : 1);
    return HANDFUL_OK;
}

handful_status handful_predict(const handful_data *data, const handful_predict_options *options,
                               const handful_context *context, handful_prediction **prediction,
                               handful_error *err)
{
    predict_job job = {data, options, context, .embed = options->embed};
    handful_output table = {0}, head = {0};
    handful_status status;
    job.result = handful_result_create(sizeof *job.result, &job.arena);
    HANDFUL_TRY(job.result ? check_options(data, options, err)
                           : handful_fail_memory(err, "the result"));
    HANDFUL_TRY(options->from ? fit_head(&job, err) : load_head(&job, err));
    HANDFUL_TRY(guess(&job, err));
    HANDFUL_TRY(handful_job_open_output(options->save_head, &head, err));
    if (head.stream)
        HANDFUL_TRY(handful_predictor_write(&job.file, head.stream, err));
    HANDFUL_TRY(handful_job_flush(&head, context, err));
    HANDFUL_TRY(handful_job_open_output(options->output, &table, err));
    if (table.stream)
        HANDFUL_TRY(write_guesses(&job, table.stream, err));
    status = handful_job_flush(&table, context, err);
done:
    status = handful_output_close(&table, handful_output_close(&head, status, err), err);
    handful_head_destroy(job.file.predictor.head);
    handful_arena_release(&job.scratch);
    *prediction = handful_result_if_ok(job.result, status);
    return status;
}

void handful_prediction_free(handful_prediction *prediction)
{
    handful_result_free(prediction);
}

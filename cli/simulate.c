#include <math.h>

#include "progress.h"
#include "report.h"
#include "text.h"
#include "training.h"

#define MOST_STRATEGIES 32
#define MOST_TABLED_CLASSES 20

static void tell_round(void *user, const char *strategy, size_t run, size_t labels, double accuracy)
{
    (void)user;
    progress_clear();
    say(stderr, "%s, run %zu, %zu labels: %.1f%%", strategy, run + 1, labels, 100 * accuracy);
}

static double labels_saved(const handful_simulation *s, const handful_curve *curve)
{
    return curve->labels_to_match
               ? 1 - (double)curve->labels_to_match / (double)(s->rounds * s->count)
               : NAN;
}

static void add_to_json(json_t *json, const handful_simulation *s)
{
    json_t *results = json_array(), *methods = json_array();
    for (const handful_curve *curve = s->curves; curve < s->curves + s->curve_count; curve++) {
        for (size_t round = 0; round < s->rounds; round++)
            json_array_append_new(results,
                                  json_pack("{ss so sf so so}", "method", curve->strategy, "size",
                                            json_count((round + 1) * s->count), "accuracy",
                                            curve->accuracy[round], "runs",
                                            json_figures(curve->runs + round * s->runs, s->runs),
                                            "spread", json_figure(curve->spread[round])));
        json_array_append_new(
            methods,
            json_pack("{ss sf so so sf sf so so}", "method", curve->strategy, "mean_accuracy",
                      handful_curve_mean(s, curve), "labels_to_match",
                      curve->labels_to_match ? json_count(curve->labels_to_match) : json_null(),
                      "labels_saved", json_figure(labels_saved(s, curve)), "choose_seconds",
                      curve->choose_seconds, "fit_seconds", curve->fit_seconds, "picks",
                      json_recall(&s->setup, curve->class_picks), "recall",
                      json_recall(&s->setup, curve->class_accuracy)));
    }
    json_object_update_new(json, json_pack("{so so so}", "reused", json_count(s->reused), "results",
                                           results, "methods", methods));
}

static void print_names(const handful_simulation *s, const char *first)
{
    printf("%8s", first);
    for (size_t i = 0; i < s->curve_count; i++)
        printf("%15s", s->curves[i].strategy);
}

static void print_rounds(const handful_simulation *s)
{
    printf("%s of %s on %zu test samples; %s%zu run%s\n",
           s->setup.balanced ? "Balanced accuracy (classes are skewed)" : "Accuracy", s->setup.net,
           s->setup.test_samples, s->runs == 1 ? "" : "mean and spread of ", s->runs,
           s->runs == 1 ? "" : "s");
    print_names(s, "labels");
    for (size_t round = 0; round < s->rounds; round++) {
        printf("\n%8zu", (round + 1) * s->count);
        for (const handful_curve *curve = s->curves; curve < s->curves + s->curve_count; curve++) {
            printf("%*.1f%%", s->runs == 1 ? 14 : 9, 100 * curve->accuracy[round]);
            if (s->runs > 1)
                printf("%5.1f", 100 * curve->spread[round]);
        }
    }
    putchar('\n');
}

static void print_classes(const handful_simulation *s)
{
    puts("\nPicks of each class, and its final accuracy");
    print_names(s, "");
    puts("  class");
    for (size_t c = 0; c < s->setup.classes; c++) {
        printf("%8s", "");
        for (const handful_curve *curve = s->curves; curve < s->curves + s->curve_count; curve++) {
            printf("%8.0f", curve->class_picks[c]);
            if (isnan(curve->class_accuracy[c]))
                printf("%7s", "-");
            else
                printf("%6.1f%%", 100 * curve->class_accuracy[c]);
        }
        say(stdout, "  %s", s->setup.class_names[c]);
    }
}

static void print_verdicts(const handful_simulation *s)
{
    const handful_curve *random = &s->curves[s->curve_count - 1];
    printf("\n%-12s  choose s     fit s  against random, over all rounds\n", "method");
    for (const handful_curve *curve = s->curves; curve <= random; curve++) {
        printf("%-12s%10.2f%10.2f", curve->strategy, curve->choose_seconds, curve->fit_seconds);
        const handful_gap gap = handful_curve_gap(s, curve);
        if (curve != random)
            printf("  %+.1f points%s; ", 100 * gap.gap,
                   isnan(gap.noise) ? " in one run"
                   : gap.clear      ? ""
                                    : ", within noise");
        if (curve != random && curve->labels_to_match)
            printf("random's final accuracy with %zu labels, %.0f%% fewer", curve->labels_to_match,
                   100 * labels_saved(s, curve));
        else if (curve != random)
            printf("never reaches random's final accuracy");
        putchar('\n');
    }
}

static void summarise(const cli_arguments *arguments, const cli_training *training,
                      const handful_simulation *s, json_t *json)
{
    const cli_summary summary = summary_start(arguments, json);
    summarise_setup(summary, training, &s->setup);
    add_to_json(json, s);
    if (s->reused)
        say(summary.stream, "Reused %zu of %zu rounds from an earlier call", s->reused,
            s->curve_count * s->runs * s->rounds);
    const bool few_classes = s->setup.classes <= MOST_TABLED_CLASSES;
    if (!arguments->json) {
        print_rounds(s);
        if (few_classes)
            print_classes(s);
        print_verdicts(s);
        fflush(stdout);
    }
    if (!few_classes && !arguments->json)
        say(summary.stream, "--json has the picks and the accuracy of each class");
    say(summary.stream, "Next: `handful next` with --method chooses a real batch");
}

handful_status run_simulate(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    const char *names[MOST_STRATEGIES];
    handful_simulate_options options = {.strategies = names,
                                        .count = arguments->count,
                                        .rounds = arguments->rounds,
                                        .runs = (size_t)arguments->runs,
                                        .embed = arguments->select.settings.embed,
                                        .time_limit = arguments->time_limit,
                                        .measured = arguments->quiet ? NULL : tell_round};
    cli_text list;
    snprintf(list.text, sizeof list.text, "%s", arguments->methods ? arguments->methods : "");
    for (char *rest = arguments->methods ? list.text : NULL; rest;) {
        if (options.strategy_count == MOST_STRATEGIES)
            return usage_error(err, "--methods can have at most %d items", MOST_STRATEGIES);
        names[options.strategy_count++] = strsep(&rest, ",");
    }

    cli_training training;
    handful_simulation *simulation = NULL;
    handful_status status = training_open(arguments, &training, err);
    options.train = training.settings;
    if (status == HANDFUL_OK)
        status = read_training(arguments, &options.train.training, err);
    cli_report page;
    if (status == HANDFUL_OK)
        status = report_prepare(arguments, training.data, training.test, &page, err);
    if (status == HANDFUL_OK)
        status = handful_simulate(training.data, training.test, &options, &arguments->context,
                                  &simulation, err);
    if (status == HANDFUL_OK)
        summarise(arguments, &training, simulation, json);
    if (status == HANDFUL_OK && arguments->report)
        status = report_announce(arguments,
                                 handful_report_simulation(training.data, simulation, &page.options,
                                                           &arguments->context, err),
                                 json);
    handful_simulation_free(simulation);
    training_close(&training);
    return status;
}

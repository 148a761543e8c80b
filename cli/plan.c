#include "plan.h"

#include <math.h>
#include <stdlib.h>

#include "progress.h"
#include "report.h"
#include "text.h"
#include "training.h"
#include "verdicts.h"

static handful_status read_goal(const char *name, const char *text, double *goal,
                                handful_error *err)
{
    handful_budget budget = {0};
    if (text && (handful_budget_parse(text, &budget, NULL) != HANDFUL_OK || budget.count))
        return usage_error(err, "--%s takes a share such as 95%% or 0.95, not %s", name, text);
    *goal = budget.share;
    return HANDFUL_OK;
}

static handful_status read_time(const char *text, double *seconds, handful_error *err)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    if (!text)
        return HANDFUL_OK;
    char *unit = NULL;
    const double count = strtod(text, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0 && count > 0 && isfinite(count)) {
            *seconds = count * units[i].seconds;
            return HANDFUL_OK;
        }
    return usage_error(err, "--time takes a number and a unit, as in 90s, 10m or 2h, not %s", text);
}

static void tell_start(void *user, const handful_train_setup *setup, size_t pilots, double seconds)
{
    (void)user;
    progress_clear();
    say(stderr, "%zu pilot%s of %s: about %s, less what the history has", pilots,
        pilots == 1 ? "" : "s", setup->net, duration(seconds).text);
}

static void tell_pilot(void *user, const handful_pilot *pilot)
{
    (void)user;
    if (!(pilot->seconds >= 5))
        return;
    progress_clear();
    say(stderr, "Pilot on %zu: %.1f%%, %s%s", pilot->size, 100 * pilot->accuracy,
        duration(pilot->seconds).text, pilot->reused ? ", from the history" : "");
}

handful_status read_plan(const cli_arguments *arguments, handful_plan_options *options,
                         handful_error *err)
{
    *options = (handful_plan_options){.method = arguments->select.method,
                                      .settings = arguments->select.settings,
                                      .import = arguments->run_list};
    if (!arguments->quiet)
        options->watcher = (handful_plan_watcher){tell_start, tell_pilot};
    if (read_goal("target", arguments->target, &options->target, err) != HANDFUL_OK ||
        read_goal("accuracy", arguments->accuracy, &options->accuracy, err) != HANDFUL_OK ||
        read_time(arguments->time, &options->seconds, err) != HANDFUL_OK)
        return HANDFUL_ERR_ARGUMENT;
    return read_train_settings(arguments, &options->train, err);
}

/* `names` has a space before and after each. */
static bool is_named(const char *names, size_t row)
{
    char word[48];
    snprintf(word, sizeof word, " %s ", cli_options[row].name);
    return strstr(names, word) != NULL;
}

static handful_status refuse(const cli_arguments *arguments, const char *names, const char *why,
                             handful_error *err)
{
    for (size_t row = 0; cli_options[row].name; row++)
        if (arguments->given[row] && is_named(names, row))
            return usage_error(err, "--%s %s", cli_options[row].name, why);
    return HANDFUL_OK;
}

#define NETWORK_OPTIONS                                                                            \
    " net width net-size weights epochs batch optimiser schedule rate decay augment"
#define PILOT_OPTIONS " time method balance for no-compress et k p"

handful_status check_no_plan(const cli_arguments *arguments, handful_error *err)
{
    return refuse(arguments, NETWORK_OPTIONS " time ", "is for the pilots of --target", err);
}

static handful_status check_mode(const cli_arguments *arguments, handful_error *err)
{
    if (!arguments->target && !arguments->accuracy && !arguments->subset && !arguments->run_list)
        return usage_error(err, "plan needs a question: --target 95%%, --accuracy 93%%, "
                                "--subset keep.csv or --import runs.csv");
    if (arguments->run_list)
        return refuse(arguments, NETWORK_OPTIONS PILOT_OPTIONS " subset classes validation recipe ",
                      "does not go with --import, whose runs stand in for the pilots", err);
    if (arguments->subset)
        return refuse(arguments, PILOT_OPTIONS " target accuracy ",
                      "does not go with --subset, which judges one selection by its first epochs",
                      err);
    const char *method = arguments->select.method;
    return check_parameters(arguments, method_uses(method || arguments->target ? method : "random"),
                            err);
}

static json_t *json_size(size_t size)
{
    return size ? json_count(size) : json_null();
}

static size_t beyond(const handful_planned *plan, size_t size)
{
    return size > plan->samples ? size - plan->samples : 0;
}

static const char *const aims[] = {"any", "scratch", "finetune"};

json_t *json_plan(const handful_planned *plan)
{
    static const char *const outcomes[] = {"found", "unsure", "out_of_reach"};
    json_t *curve = json_array(), *pilots = json_array();
    for (const handful_plan_point *p = plan->curve; p < plan->curve + plan->curve_count; p++)
        json_array_append_new(curve,
                              json_pack("{so so so so sb}", "size", json_count(p->size), "accuracy",
                                        json_band(p->accuracy), "relative_accuracy",
                                        json_band(p->relative), "train_seconds",
                                        json_figure(p->seconds), "extrapolated", p->extrapolated));
    for (const handful_pilot *p = plan->pilots; p < plan->pilots + plan->pilot_count; p++)
        json_array_append_new(pilots, json_pack("{so sf so so so sb}", "size", json_count(p->size),
                                                "accuracy", p->accuracy, "relative_accuracy",
                                                json_figure(p->relative), "train_seconds",
                                                json_figure(p->seconds), "fold",
                                                json_count(p->fold), "reused", p->reused));
    json_t *json = json_pack(
        "{so so ss ss? ss so so so ss ss?}", "net", json_text(plan->setup.net), "training",
        json_text(plan->setup.regimen), "metric",
        plan->setup.balanced ? "balanced_accuracy" : "accuracy", "method", plan->method, "for",
        aims[plan->aim], "target", json_figure(plan->target > 0 ? plan->target : NAN), "accuracy",
        json_figure(plan->accuracy > 0 ? plan->accuracy : NAN), "whole_size",
        json_count(plan->samples), "outcome", outcomes[plan->outcome], "doubt", plan->doubt);
    json_object_update_new(
        json,
        json_pack("{so so so so so so sf sb so so}", "size", json_size(plan->size), "likely_size",
                  json_size(plan->likely), "least_size", json_size(plan->least), "more",
                  plan->size ? json_count(beyond(plan, plan->size)) : json_null(), "train_seconds",
                  json_figure(plan->seconds), "whole_train_seconds",
                  json_figure(plan->whole_seconds), "pilot_seconds", plan->pilot_seconds,
                  "cut_short", plan->cut_short, "pilots", pilots, "curve", curve));
    json_object_update_new(json, json_pack("{so so so so}", "few_judges",
                                           json_size(plan->few_judges), "confirmed",
                                           json_figure(plan->confirmed > 0 ? plan->confirmed : NAN),
                                           "unjudged_classes", json_count(plan->unjudged_classes),
                                           "unfinished_runs", json_count(plan->unfinished_runs)));
    return json;
}

static const char *metric_of(const handful_planned *plan)
{
    return plan->setup.balanced ? "balanced accuracy" : "accuracy";
}

static cli_text goal_of(const handful_planned *plan)
{
    cli_text goal;
    snprintf(goal.text, sizeof goal.text, "For %.200s to reach %g%% %s%s", plan->setup.net,
             100 * (plan->target + plan->accuracy), plan->target > 0 ? "of the whole set's " : "",
             metric_of(plan));
    return goal;
}

static void say_more(FILE *stream, const handful_planned *plan)
{
    if (plan->size)
        say(stream, "%s, label %zu more than these %zu", goal_of(plan).text,
            beyond(plan, plan->size), plan->samples);
    else
        say(stream, "%s, %s", goal_of(plan).text,
            plan->outcome == HANDFUL_PLAN_OUT_OF_REACH ? "more labels alone are unlikely to do"
                                                       : "no number of labels can be promised");
    if (plan->likely > plan->samples)
        say(stream, "  %zu more are as likely to do as not", beyond(plan, plan->likely));
    else if (plan->likely)
        say(stream, "  These are more likely to do than not");
    if (plan->least > plan->samples)
        say(stream, "  Under %zu more are unlikely to do", beyond(plan, plan->least));
}

static void say_keep(FILE *stream, const handful_planned *plan)
{
    say(stream, "%s, keep %zu of %zu (%.3g%%)%s%s", goal_of(plan).text, plan->size, plan->samples,
        100 * (double)plan->size / (double)plan->samples, plan->method ? " by " : "",
        plan->method ? plan->method : "");
    if (plan->curve_count && plan->size == plan->curve->size)
        say(stream, "  Nothing smaller was tried");
    else if (plan->curve_count)
        say(stream, "  The smallest that does is from %zu to %zu, most likely %zu", plan->least,
            plan->size, plan->likely);
    if (plan->confirmed > 0)
        say(stream,
            "  On samples outside it, that very subset reached %.1f%% of the whole set's %s",
            100 * plan->confirmed, metric_of(plan));
    if (plan->whole_seconds - plan->seconds >= 1)
        say(stream, "  A run takes about %s in place of %s, which saves %s",
            duration(plan->seconds).text, duration(plan->whole_seconds).text,
            duration(plan->whole_seconds - plan->seconds).text);
}

static bool needs_more(const handful_planned *plan)
{
    return plan->size == 0 || plan->size > plan->samples;
}

void say_plan(FILE *stream, const handful_planned *plan)
{
    if (needs_more(plan))
        say_more(stream, plan);
    else
        say_keep(stream, plan);
    if (plan->outcome == HANDFUL_PLAN_UNSURE)
        say(stream, "  The pilots cannot tell%s: %s",
            plan->size ? ", so this errs toward more" : "", plan->doubt);
    else if (plan->doubt)
        say(stream, "  By the pilots, %s", plan->doubt);
    if (plan->few_judges)
        say(stream,
            "  The band is wide, since the %zu held-out samples count as only %zu: a group or a "
            "set of near-copies counts as one, and a rare class weighs as much as any",
            plan->setup.test_samples, plan->few_judges);
    if (plan->unjudged_classes)
        say(stream, "  Classes that are too small to judge, and so do not count: %zu",
            plan->unjudged_classes);
    if (plan->cut_short)
        say(stream, "  --time cut the pilots short; a longer one reuses them");
    if (strcmp(plan->setup.regimen, "linear") == 0)
        say(stream, "  This holds only for a linear head on these features: a network trained from "
                    "scratch needs far more");
    else
        say(stream, "  This holds only for %s", plan->setup.regimen);
}

/* A row for each doubling, and for the answer and the whole set. */
static void print_curve(FILE *stream, const handful_planned *plan)
{
    if (plan->curve_count == 0)
        return;
    say(stream, "Expected %s of %s, in %%, with the band that holds 8 runs in 10", metric_of(plan),
        plan->setup.net);
    say(stream, "     size   share  accuracy                  relative");
    size_t next = 0;
    for (const handful_plan_point *p = plan->curve; p < plan->curve + plan->curve_count; p++) {
        if (p->size < next && p->size != plan->size && p->size != plan->samples)
            continue;
        next = 2 * p->size;
        say(stream, "%9zu%8.3g%10.1f (%5.1f to %5.1f)%9.1f (%5.1f to %5.1f)%s%s", p->size,
            100 * (double)p->size / (double)plan->samples, 100 * p->accuracy.middle,
            100 * p->accuracy.low, 100 * p->accuracy.high, 100 * p->relative.middle,
            100 * p->relative.low, 100 * p->relative.high, p->extrapolated ? "  extrapolated" : "",
            p->size == plan->size ? "  <-" : "");
    }
}

static void suggest_select(FILE *stream, const cli_arguments *arguments,
                           const handful_planned *plan)
{
    /* With another of any of these, `select` would write another subset. */
    char same[160] = "";
    size_t used = 0;
    for (size_t row = 0; cli_options[row].name; row++)
        if (arguments->given[row] &&
            is_named(" balance no-compress et k p exact model size mean std crop precision seed ",
                     row))
            used += (size_t)snprintf(same + used, sizeof same - used, "%s --%s",
                                     used ? "" : ", and the same", cli_options[row].name);
    say(stream, "Next: `handful select` with --keep %zu%s%s%s%s%s writes the subset for %s",
        plan->size, plan->method ? " --method " : "", plan->method ? plan->method : "",
        plan->aim ? " --for " : "", plan->aim ? aims[plan->aim] : "", same, plan->setup.net);
}

static void suggest(FILE *stream, const cli_arguments *arguments, const handful_planned *plan)
{
    if (plan->size > plan->samples)
        say(stream, "Next: `handful next` chooses which samples to label");
    else if (plan->size == 0)
        say(stream, "Next: try another --net or --model, or a lower --accuracy");
    else if (plan->size == plan->samples)
        say(stream, "Next: train %s on the whole set, or try a lower goal", plan->setup.net);
    else if (arguments->train.classes)
        say(stream, "Next: plan without --classes, since `handful select` takes them all");
    else
        suggest_select(stream, arguments, plan);
}

static void summarise(const cli_arguments *arguments, const handful_data *data,
                      const handful_planned *plan, json_t *json)
{
    const cli_summary summary = summary_start(arguments, json);
    summarise_data(summary, "data", data);
    summarise_embedding(summary, data, &plan->setup.embedding);
    json_object_update_new(json, json_plan(plan));
    size_t reused = 0;
    for (size_t i = 0; i < plan->pilot_count; i++)
        reused += plan->pilots[i].reused;
    if (plan->method)
        say(summary.stream,
            "%zu pilots took %s, with %zu from the history; each was judged on a "
            "held-out fifth",
            plan->pilot_count, duration(plan->pilot_seconds).text, reused);
    else
        say(summary.stream, "The history has %zu imported runs of %s on this data",
            plan->pilot_count, plan->setup.net);
    if (plan->unfinished_runs)
        say(summary.stream, "Runs without an accuracy were left out: %zu", plan->unfinished_runs);
    if (plan->setup.parted_copies)
        say(summary.stream,
            "%zu held-out samples have a near-copy in training, so the pilots may "
            "look too good",
            plan->setup.parted_copies);
    if (!arguments->json) {
        print_curve(stdout, plan);
        say_plan(stdout, plan);
        fflush(stdout);
    }
    suggest(summary.stream, arguments, plan);
}

handful_status run_plan(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    handful_plan_options options;
    if (check_mode(arguments, err) != HANDFUL_OK ||
        read_plan(arguments, &options, err) != HANDFUL_OK)
        return HANDFUL_ERR_ARGUMENT;
    handful_data *data = NULL;
    handful_planned *plan = NULL;
    handful_status status =
        open_data(arguments, arguments->operands[0], &arguments->data, &data, err);
    cli_report page;
    if (status == HANDFUL_OK)
        status = report_prepare(arguments, data, NULL, &page, err);
    if (status == HANDFUL_OK)
        status = arguments->target || arguments->accuracy
                     ? handful_plan_size(data, &options, &arguments->context, &plan, err)
                     : give_verdicts(arguments, data, &options, &page.options, json, err);
    if (plan)
        summarise(arguments, data, plan, json);
    if (plan && arguments->report)
        status = report_announce(
            arguments, handful_report_planned(data, plan, &page.options, &arguments->context, err),
            json);
    handful_planned_free(plan);
    handful_data_close(data);
    return status;
}

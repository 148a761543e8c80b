#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/program.h"

#define DATA "x.npy --labels y.npy --threads 1"
#define MLP DATA " --net mlp --width 8 --epochs 12 --batch 32 --rate 0.01"

static size_t count_at(json_t *json, const char *path)
{
    assert_true(json_is_integer(json_at(json, path)));
    return (size_t)json_integer_value(json_at(json, path));
}

static size_t count_reused(json_t *plan)
{
    size_t reused = 0;
    for (size_t i = 0; i < json_array_size(json_at(plan, "pilots")); i++)
        reused += json_is_true(json_at(plan, text("pilots.%zu.reused", i)));
    return reused;
}

TEST(a_linear_plan_names_its_network_and_select_follows_it)
{
    make_features(450);
    json_t *json = program_json("plan " DATA " --target 97%");
    const size_t size = count_at(json, "size"), pilots = json_array_size(json_at(json, "pilots"));
    assert_json_text(json, "net", "linear");
    assert_json_text(json, "for", "finetune");
    assert_json_int(json, "whole_size", 450);
    assert_uint_in_range(size, count_at(json, "likely_size"), 225);
    assert_int_equal(count_reused(json), 0);

    const program_result told = program_run("plan x.npy --labels y.npy --threads 2 --target 0.97");
    assert_holds(told.out,
                 text("For linear to reach 97%% of the whole set's accuracy, keep %zu ", size));
    assert_holds(told.out, "only for a linear head");
    assert_holds(told.err, "pilots of linear: about");
    assert_holds(told.err, text("with %zu from the history", pilots));

    assert_holds(program_run("select " DATA " --target 97% -o planned.csv").err, "For linear");
    program_run(text("select " DATA " --keep %zu --for finetune -o kept.csv", size));
    assert_string_equal(read_text("planned.csv"), read_text("kept.csv"));

    json = program_json("select " DATA " --target 50% --method random --exclude kept.csv");
    assert_json_int(json, "plan.whole_size", 450 - size);
    assert_json_int(json, "size", count_at(json, "plan.size"));
    json = program_json("select " DATA " --target 97% --have kept.csv");
    assert_json_int(json, "size", size);

    program_run("select " DATA " --keep 200 --method random -o chance.csv");
    program_run("select " DATA " --target 97% --have chance.csv -o both.csv");
    json = program_json("select " DATA " --keep 100% --method random --exclude both.csv");
    const size_t both = 450 - count_at(json, "size");
    assert_uint_in_range(both, 201, 200 + size);
    assert_json_int(program_json("select " DATA " --target 97% --have both.csv"), "size", both);
}

TEST(an_accuracy_is_planned_on_random_subsets)
{
    make_features(300);
    json_t *json = program_json("plan " DATA " --accuracy 75%");
    assert_json_text(json, "method", "random");
    assert_json_int(json, "more", 0);
    json = program_json("plan " DATA " --accuracy 99.9%");
    assert_true(json_is_null(json_at(json, "size")));
    assert_json_text(json, "outcome", "out_of_reach");
}

TEST(a_networks_pilots_cost_under_half_a_run)
{
    make_features(1000);
    json_t *json = program_json("plan " MLP " --target 95% --method random");
    assert_int_equal(json_array_size(json_at(json, "pilots")), 4);
    size_t work = 0;
    for (size_t i = 0; i < 4; i++)
        work += count_at(json, text("pilots.%zu.size", i));
    assert_true(work < 500);
    assert_int_equal(count_reused(program_json("plan " MLP " --target 90% --method random")), 4);

    make_class_folders("images", 30);
    assert_holds(program_run("plan images --target 90% --width 4 --epochs 1").out,
                 "For resnet9 to reach 90% of the whole set's accuracy, keep 90 of 90");
}

TEST(no_time_for_pilots_keeps_everything)
{
    make_features(300);
    const char *const nets[] = {DATA, MLP};
    for (size_t i = 0; i < 2; i++) {
        json_t *json = program_json(text("plan %s --target 90%% --time 1e-9s", nets[i]));
        assert_json_int(json, "size", 300);
        assert_json_text(json, "doubt", "too few pilots fit in the time");
    }
}

static void judge_after_comparing(const char *test)
{
    program_run(text("compare " MLP " --methods cl --keep 30,100,150,200,300 --runs 1 %s", test));
    json_t *json = program_json("plan " MLP " --subset keep.csv");
    assert_json_int(json, "runs", 10);
    assert_json_text(json, "net", "mlp");
    assert_true(json_is_true(json_at(json, "verdicts.0.reaches")));
    assert_float_equal(real_at(json, "verdicts.0.relative_accuracy.1"), 0.98, 0.05);
}

TEST(a_subset_is_judged_by_runs_of_its_own_network_and_data)
{
    make_features(600);
    program_run("select " DATA " --method random --keep 180 -o keep.csv");
    assert_program_fails("plan " MLP " --subset keep.csv", 1, "the history has 0");
    judge_after_comparing("");
    assert_program_fails("plan " MLP " --subset keep.csv --decay 0.1", 1, "the history has 0");
    assert_holds(program_run("plan " MLP " --subset keep.csv").out, "accuracy with mlp");
    assert_int_equal(count_entries(text("%s/unfinished-runs", getenv("HANDFUL_CACHE"))), 0);
}

TEST(runs_that_had_test_data_serve_too)
{
    make_features(300);
    assert_int_equal(rename("x.npy", "tx.npy") | rename("y.npy", "ty.npy"), 0);
    make_features(600);
    program_run("select " DATA " --method random --keep 180 -o keep.csv");
    judge_after_comparing("--test tx.npy --test-labels ty.npy");
}

/* Error falls as a power of the share, to 10%. Figures are out of `scale`, and end with `sign`. */
static void write_runs(const char *path, double scale, const char *sign, const char *more)
{
    const char *csv = "Net,Run,Share,Accuracy";
    for (int e = 1; e <= 10; e++)
        csv = text("%s,val_%d", csv, e);
    for (int i = 0; i < 15; i++) {
        const double share = pow(0.8, i), accuracy = scale * (0.97 - 0.07 / sqrt(share));
        const char *row = text("vit,r%d,%g%s,%g%s", i, scale * share, sign, accuracy, sign);
        for (int e = 1; e <= 10; e++)
            row = text("%s,%g%s", row, accuracy * e / (e + 2), sign);
        csv = text("%s\n%s", csv, row);
    }
    write_text(path, text("%s\n%s", csv, more));
}

TEST(imported_runs_give_verdicts_and_curves)
{
    make_features(1000);
    /* A share of 0.49 ends at 0.87, or 0.967 of the whole set's; a twentieth at 0.73 of it. */
    write_runs("runs.csv", 1, "",
               "vit,half,0.49,,.29,.435,.522,.58,.621,.653,.677,.696,.712,.725\n"
               "vit,few,5%,,.219,.328,.394,.438,.469,.493,.511,.526,.537,.547\n");
    json_t *json = program_json("plan " DATA " --import runs.csv");
    assert_json_text(json, "net", "vit");
    assert_json_int(json, "runs", 14);
    assert_float_equal(real_at(json, "verdicts.0.relative_accuracy.1"), 0.967, 0.005);
    assert_true(json_is_false(json_at(json, "verdicts.1.reaches")));

    /* 0.855 takes a share of 0.37, and 0.91 one of 1.36. */
    json = program_json("plan " DATA " --import runs.csv --target 95%");
    const size_t likely = count_at(json, "likely_size");
    assert_uint_in_range(likely, 340, 410);
    const char *const signs[] = {"", "%", " %"};
    for (size_t i = 0; i < 3; i++) {
        write_runs("percents.csv", 100, signs[i], "");
        json = program_json("plan " DATA " --import percents.csv --target 95%");
        assert_json_int(json, "likely_size", likely);
        assert_int_equal(count_reused(json), 15);
    }
    json = program_json("plan " DATA " --import runs.csv --accuracy 91%");
    assert_uint_in_range(count_at(json, "likely_size"), 1200, 1600);

    write_text("fix.csv", "net;run;size;accuracy\r\nvit;r0;1000;0,92\r\n");
    json = program_json("plan " DATA " --import fix.csv --target 95%");
    assert_float_equal(real_at(json, "pilots.14.accuracy"), 0.92, 1e-6);
    assert_int_equal(count_reused(json), 15);
    write_text("fix.csv", "net,run,share,accuracy\nvit,r14,,Remove\nvit,never,0.5,remove\n");
    json = program_json("plan " DATA " --import fix.csv --target 95%");
    assert_int_equal(count_reused(json), 14);
    assert_json_int(json, "pilots.0.size", 55);
    assert_json_int(json, "unfinished_runs", 0);
    make_features(999);
    write_text("other.csv", "net,run,share,accuracy\nvit,r0,1,0.9\n");
    assert_int_equal(count_reused(program_json("plan " DATA " --import other.csv --target 95%")),
                     1);
}

TEST(a_faulty_import_names_its_line_and_adds_nothing)
{
    make_features(30);
    const char *const cases[][2] = {
        {"vit,a,0.2,0.9", "line 3: run is \"a\""},
        {"cnn,b,0.2,0.9", "the one network"},
        {"vit,b,0,0.9", "above 0"},
        {"vit,b,0.2,good", "accuracy is \"good\""},
        {"vit,b,0.2,90", "line 2: accuracy is \"0.8\", and must be in percent"},
        {"vit,b,0.2,120%", "at most 100%"}};
    program_run("compare " DATA " --keep 6 --runs 1");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text("runs.csv", text("net,run,share,accuracy\nvit,a,0.1,0.8\n%s\n", cases[i][0]));
        assert_program_fails("plan " DATA " --import runs.csv --target 95%", 1, cases[i][1]);
    }
    write_text("runs.csv", "net,run,accuracy\nvit,a,0.8\n");
    assert_program_fails("plan " DATA " --import runs.csv", 1, "no column \"share\"");
    write_text("runs.csv", "net,run,share,accuracy\nvit,z,0.1,0.8\n");
    assert_int_equal(count_reused(program_json("plan " DATA " --import runs.csv --target 95%")), 1);
}

TEST(questions_that_make_no_sense_are_bad_usage)
{
    make_features(30);
    const char *const cases[][2] = {
        {"plan " DATA, "needs a question"},
        {"plan " DATA " --target 95", "95% or 0.95"},
        {"plan " DATA " --target 95% --accuracy 90%", "one goal"},
        {"plan " DATA " --accuracy 100%", "below 100%"},
        {"plan " DATA " --target 95% --time 10", "a unit"},
        {"plan " DATA " --target 95% --method egdis", "sets its own size"},
        {"plan " DATA " --target 95% --recipe thesis", "drop --recipe"},
        {"plan " DATA " --target 95% --subset keep.csv", "does not go with --subset"},
        {"plan " DATA " --import runs.csv --net mlp", "does not go with --import"},
        {"plan " DATA " --subset keep.csv", "first 10 epochs"},
        {"select " DATA " --target 95% --keep 9", "not both"},
        {"select " DATA " --keep 9 --net mlp", "for the pilots of --target"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_program_fails(cases[i][0], 2, cases[i][1]);
}

TEST(a_small_answer_is_the_subset_that_was_tested)
{
    make_features(999); /* nearly the same rows, but not the training data */
    assert_int_equal(rename("x.npy", "tx.npy") | rename("y.npy", "ty.npy"), 0);
    make_features(1000);
    const char *const ways[] = {"--method auto --for finetune", "--method random --seed 3"};
    for (size_t i = 0; i < 2; i++) {
        json_t *json = program_json(text("plan " DATA " --target 90%% %s", ways[i]));
        const double confirmed = real_at(json, "confirmed");
        const size_t size = count_at(json, "size");
        assert_true(confirmed > 0.9);
        assert_uint_in_range(size, count_at(json, "likely_size"), 100);
        program_run(text("select " DATA " --keep %zu %s -o keep.csv", size, ways[i]));
        const char *train = "train " DATA " --test tx.npy --test-labels ty.npy";
        const double whole = real_at(program_json(train), "test_accuracy");
        const double own =
            real_at(program_json(text("%s --subset keep.csv", train)), "test_accuracy");
        assert_float_equal(own / whole, confirmed, 0.015);
    }
    assert_holds(program_run("plan " DATA " --target 93% --balance equal --seed 1").err,
                 "--for finetune, and the same --balance --seed writes");
}

TEST(a_plan_names_what_it_cannot_judge)
{
    make_features(1000);
    const char *labels = "id,label\n0,rare\n";
    for (size_t row = 1; row < 1000; row++)
        labels = text("%s%zu,%zu\n", labels, row, row % 3);
    write_text("l.csv", labels);
    assert_holds(program_run("plan x.npy --labels l.csv --target 90%").out, "do not count: 1");
    assert_true(real_at(program_json("plan x.npy --labels l.csv --target 90%"), "confirmed") > 0.9);
    write_text("out.csv", "id\n0\n");
    assert_holds(program_run("select x.npy --labels l.csv --keep 9 --exclude out.csv").err,
                 "Classes with none kept: 1, such as rare");
}

TEST(a_few_large_groups_are_named_as_the_cause_of_a_wide_band)
{
    make_features(1000);
    const char *labels = "id,label,camera\n";
    for (size_t row = 0; row < 500; row++)
        labels = text("%s%zu,%zu,c%zu\n", labels, row, row % 3, row / 50);
    write_text("l.csv", labels);
    const char *plan = "plan x.npy --labels l.csv --target 95%";
    assert_null(strstr(program_run(plan).out, "count as only"));
    assert_holds(program_run(text("%s --group camera", plan)).out,
                 "100 held-out samples count as only 2:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_linear_plan_names_its_network_and_select_follows_it),
        scratch_test(an_accuracy_is_planned_on_random_subsets),
        scratch_test(a_networks_pilots_cost_under_half_a_run),
        scratch_test(no_time_for_pilots_keeps_everything),
        scratch_test(a_subset_is_judged_by_runs_of_its_own_network_and_data),
        scratch_test(runs_that_had_test_data_serve_too),
        scratch_test(imported_runs_give_verdicts_and_curves),
        scratch_test(a_faulty_import_names_its_line_and_adds_nothing),
        scratch_test(questions_that_make_no_sense_are_bad_usage),
        scratch_test(a_small_answer_is_the_subset_that_was_tested),
        scratch_test(a_plan_names_what_it_cannot_judge),
        scratch_test(a_few_large_groups_are_named_as_the_cause_of_a_wide_band),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

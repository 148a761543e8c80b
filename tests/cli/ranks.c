/* The program under MPI's launcher, beside one process. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/history.h"
#include "support/clouds.h"
#include "support/program.h"

#ifndef LAUNCHER
#define LAUNCHER ""
#endif

#define FEATURES " x.npy --labels y.npy --threads 1"
#define OWN_MODEL " --model net.safetensors --threads 1"

static void use_ranks(int count)
{
    program_prelude = count > 1 ? text("exec '%s' -n %d", LAUNCHER, count) : "exec";
}

static int enter(void **state)
{
    use_ranks(1);
    return scratch_enter(state);
}

static void make_rows(cloud_kind kind, size_t rows, size_t columns)
{
    handful_arena arena = {0};
    const handful_matrix x = make_cloud(kind, rows, columns, &arena);
    int32_t *y = handful_arena_alloc(&arena, rows, sizeof *y);
    for (size_t i = 0; i < rows; i++)
        y[i] = (x.values[i * columns] > x.values[i * columns + 1]) != (i % 9 == 0);
    save_array("x.npy", "<f4", false, text("%zu, %zu", rows, columns), x.values,
               rows * columns * sizeof(float));
    save_array("y.npy", "<i4", false, text("%zu,", rows), y, rows * sizeof *y);
    handful_arena_release(&arena);
}

static void assert_same_output(const char *arguments, int ranks)
{
    use_ranks(1);
    const char *alone = program_run(arguments).out;
    assert_true(count_lines(alone) > 1);
    use_ranks(ranks);
    const program_result shared = program_run(arguments);
    assert_string_equal(shared.out, alone);
    assert_holds(shared.err, text("Ran on %d ranks", ranks));
}

TEST(all_pairs_work_gives_what_one_process_does)
{
    const cloud_kind kinds[] = {CLOUD_CLUSTERS, CLOUD_COPIES, CLOUD_GRID};
    for (int i = 0; i < 3; i++) {
        make_rows(kinds[i], 5000, 9);
        assert_same_output("select" FEATURES " --method egdis --no-compress", 2 + i);
    }
    make_rows(CLOUD_NEAR_COPIES, 5000, 9);
    assert_same_output("audit" FEATURES, 3);
}

static void make_model(void)
{
    make_class_folders("few", 6);
    program_run("train few --width 16 --epochs 1 --threads 1 -o net.safetensors");
}

TEST(images_get_the_same_features_and_only_rank_0_has_a_cache)
{
    make_model();
    make_class_folders("images", 300);
    write_text("images/red/bad.ppm", "P6\n9 9\n255\n");
    const size_t size = 901 * 128 * sizeof(float);
    program_run("embed images --no-cache -o alone.npy" OWN_MODEL);
    void *alone = load_npy("alone.npy", "(901, 128)", size);

    const char *embed = "embed images --json -o shared.npy" OWN_MODEL;
    program_prelude =
        text("exec '%s' -n 1 '%s' %s : -n 2 env HANDFUL_CACHE=other", LAUNCHER, PROGRAM, embed);
    for (size_t run = 0; run < 2; run++) {
        json_t *result = json_loads(program_run(embed).out, 0, NULL);
        assert_json_int(result, "embedding.computed", run == 0 ? 900 : 0);
        assert_json_text(result, "skipped.0.id", "red/bad.ppm");
        json_decref(result);
        void *shared = load_npy("shared.npy", "(901, 128)", size);
        assert_memory_equal(shared, alone, size);
        free(shared);
    }
    assert_false(exists("other"));
    free(alone);
}

static void assert_same_runs(const char *arguments, int ranks)
{
    use_ranks(1);
    json_t *alone = json_incref(json_at(program_json(arguments), "results"));
    setenv("HANDFUL_HISTORY", text("history-%d", ranks), 1);
    use_ranks(ranks);
    json_t *result = program_json(arguments), *shared = json_at(result, "results");
    assert_json_int(result, "reused", 0);
    assert_int_equal(json_array_size(shared), 3);
    const char *const keys[] = {"runs", "recall"};
    for (size_t i = 0; i < 3 * HANDFUL_COUNT(keys); i++) {
        const char *path = text("%zu.%s", i % 3, keys[i / 3]);
        assert_true(json_equal(json_at(alone, path), json_at(shared, path)));
    }
    json_decref(alone);
    assert_json_int(program_json(arguments), "reused", 6);
}

TEST(a_comparison_has_the_same_runs_and_remembers_them)
{
    make_features(600);
    assert_same_runs("compare" FEATURES " --keep 10% --runs 2", 4);
    make_class_folders("images", 30);
    make_class_folders("other", 9);
    assert_same_runs("compare images --test other --methods kcenter --model pixels --keep 30% "
                     "--runs 2 --net resnet9 --width 16 --epochs 2 --threads 1",
                     2);
}

static void assert_job_fails(const char *arguments, const char *message)
{
    const program_result result = program_wait(program_start(arguments));
    assert_int_not_equal(result.status, 0);
    assert_holds(text("%s%s", result.err, result.out), message);
}

TEST(a_rank_with_other_weights_ends_the_job_and_leaves_no_result)
{
    make_model();
    write_text("elsewhere/nothing", "");
    program_run("train few --width 16 --epochs 1 --seed 1 -o elsewhere/net.safetensors");
    const char *embed = "embed few -o out.npy" OWN_MODEL;
    program_prelude =
        text("exec '%s' -n 1 '%s' %s : -n 1 -wdir elsewhere", LAUNCHER, PROGRAM, embed);
    assert_job_fails(embed, "handful: rank 1: net.safetensors differs from rank 0's");
    assert_false(exists("out.npy"));
}

static bool any_run(const void *user, const handful_history_entry *entry)
{
    (void)user, (void)entry;
    return true;
}

static size_t count_finished_runs(void)
{
    handful_arena arena = {0};
    handful_history *history = NULL;
    handful_past_run *runs = NULL;
    size_t count = 0;
    assert_ok(handful_history_open(&history, &error));
    assert_ok(handful_history_list(history, &(handful_history_query){"resnet9", any_run}, &arena,
                                   &runs, &count, &error));
    handful_history_close(history);
    handful_arena_release(&arena);
    return count;
}

TEST(a_job_that_loses_a_rank_fails_and_a_rerun_resumes)
{
    make_class_folders("images", 60);
    const char *compare = "compare images --methods random --keep 10% --net resnet9 --width 16 "
                          "--epochs 1 --threads 1 --runs 12";
    write_text("rank", "echo $$ >pid; exec \"$@\"\n");
    program_prelude = text("exec '%s' -n 1 '%s' %s : -n 1 sh rank", LAUNCHER, PROGRAM, compare);
    const pid_t job = program_start(compare);
    while (count_finished_runs() == 0 && waitpid(job, NULL, WNOHANG) == 0)
        usleep(2000);
    assert_int_equal(kill((pid_t)strtol(read_text("pid"), NULL, 10), SIGKILL), 0);
    assert_int_not_equal(program_wait(job).status, 0);
    const size_t finished = count_finished_runs();
    assert_true(finished > 0 && finished < 24);
    use_ranks(2);
    assert_json_int(program_json(compare), "reused", finished);
}

TEST(mistakes_are_told_once)
{
    make_features(30);
    use_ranks(3);
    assert_program_fails("select" FEATURES " --kep 3", 2, "--kep");
    assert_program_fails("select absent --keep 3", 1, "absent");
    assert_program_fails("train" FEATURES, 2, "run train as one process");
}

TEST(separate_jobs_under_one_launcher_are_not_taken_for_one)
{
    make_features(30);
    program_prelude =
        text("exec '%s' -n 1 '%s' select" FEATURES " --keep 3 -o a.csv : -n 1", LAUNCHER, PROGRAM);
    assert_job_fails("select" FEATURES " --keep 6 -o b.csv", "HANDFUL_MPI=off");
    program_prelude = text("HANDFUL_MPI=off %s", program_prelude);
    program_run("select" FEATURES " --keep 6 -o b.csv");
    assert_int_equal(count_lines(read_text("a.csv")) + 3, count_lines(read_text("b.csv")));
}

#define ranks_test(name) cmocka_unit_test_setup_teardown(name, enter, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ranks_test(all_pairs_work_gives_what_one_process_does),
        ranks_test(images_get_the_same_features_and_only_rank_0_has_a_cache),
        ranks_test(a_comparison_has_the_same_runs_and_remembers_them),
        ranks_test(a_rank_with_other_weights_ends_the_job_and_leaves_no_result),
        ranks_test(a_job_that_loses_a_rank_fails_and_a_rerun_resumes),
        ranks_test(mistakes_are_told_once),
        ranks_test(separate_jobs_under_one_launcher_are_not_taken_for_one)};
    return *LAUNCHER ? cmocka_run_group_tests(tests, NULL, NULL) : 77;
}

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "handful/handful.h"
#include "support/program.h"

#define TRAIN "train images --width 4 --batch 8 --threads 1 "
#define FEATURES "train x.npy --labels y.npy --threads 1 "

static bool same_bytes(const char *a, const char *b)
{
    handful_mapping left, right;
    assert_ok(handful_file_map(a, &left, &error));
    assert_ok(handful_file_map(b, &right, &error));
    const bool same = left.size == right.size && memcmp(left.bytes, right.bytes, left.size) == 0;
    handful_file_unmap(&left);
    handful_file_unmap(&right);
    return same;
}

TEST(a_network_learns_and_tells_of_each_epoch)
{
    make_class_folders("images", 10);
    /* One batch: a small one may lack a class, and then rounding decides what is learnt. */
    json_t *json = program_json("train images --width 4 --threads 1 --epochs 30");
    assert_json_text(json, "net", "resnet9");
    assert_json_int(json, "size", 24);
    assert_json_int(json, "test_samples", 6);
    assert_json_int(json, "validation_samples", 0);
    assert_true(json_is_null(json_at(json, "model")));
    assert_true(real_at(json, "test_accuracy") > 0.8);
    assert_true(real_at(json, "images_per_second") > 0);
    assert_true(real_at(json, "loss.29") < real_at(json, "loss.0"));
    const char *told = read_text("../stderr");
    assert_holds(told, "Held out 6 of 30 samples for testing");
    for (int epoch = 1; epoch <= 30; epoch++)
        assert_holds(told, text("epoch %d of 30: loss ", epoch));
}

static bool stop_at_step_4(void *user, const char *stage, size_t done, size_t total)
{
    (void)user, (void)total;
    return strcmp(stage, "training") != 0 || done < 4;
}

TEST(an_interrupted_run_resumes_to_the_same_checkpoint)
{
    make_class_folders("images", 10);
    const char *command = TRAIN "--epochs 3 --validation 6";
    assert_null(strstr(program_run(text("%s -o whole", command)).err, "Resuming"));

    const handful_train_options options = {
        {{.width = 4, .batch = 8, .epochs = 3}, .validation.count = 6}, .output = "resumed"};
    handful_data *data = open_or_fail(&(data_arguments){"images"});
    handful_trained *trained = NULL;
    assert_fails(handful_train(data, NULL, &options, &(handful_context){1, 0, stop_at_step_4},
                               &trained, &error),
                 HANDFUL_ERR_INTERRUPTED, "");
    handful_data_close(data);
    assert_false(exists("resumed"));

    assert_null(strstr(program_run(text("%s --seed 1 -o other", command)).err, "Resuming"));
    assert_false(same_bytes("whole", "other"));
    const char *told = program_run(text("%s -o resumed", command)).err;
    assert_holds(told, "Resuming an interrupted run in epoch 2 of 3\nepoch 2 of 3");
    assert_true(same_bytes("whole", "resumed"));
    assert_int_equal(count_entries("../cache/unfinished-runs"), 0);
}

TEST(clearing_the_cache_drops_unfinished_runs_and_nothing_else)
{
    make_class_folders("images", 10);
    const handful_train_options options = {{{.width = 4, .batch = 8, .epochs = 3}}};
    handful_data *data = open_or_fail(&(data_arguments){"images"});
    handful_trained *trained = NULL;
    assert_fails(handful_train(data, NULL, &options, &(handful_context){1, 0, stop_at_step_4},
                               &trained, &error),
                 HANDFUL_ERR_INTERRUPTED, "");
    handful_data_close(data);
    write_text("../cache/unfinished-runs/mine.safetensors", "the user's");
    assert_int_equal(count_entries("../cache/unfinished-runs"), 2);
    program_run("cache clear");
    assert_int_equal(count_entries("../cache/unfinished-runs"), 1);
    assert_true(exists("../cache/unfinished-runs/mine.safetensors"));
}

TEST(a_subset_gives_the_run_that_compare_would)
{
    make_features(30);
    assert_int_equal(rename("x.npy", "test.npy") | rename("y.npy", "test-y.npy"), 0);
    make_features(60);
    const char *options = "x.npy --labels y.npy --test test.npy --test-labels test-y.npy --net mlp "
                          "--epochs 3 --validation 0";
    program_run("select x.npy --labels y.npy --method random --keep 12 -o keep.npy");
    json_t *json = program_json(text("train %s --subset keep.npy", options));
    assert_json_int(json, "size", 12);
    assert_json_int(json, "candidates", 60);
    const double accuracy = real_at(json, "test_accuracy");
    json = program_json(text("compare %s --methods random --keep 12 --runs 1", options));
    assert_json_int(json, "reused", 1);
    assert_true(real_at(json, "results.0.accuracy") == accuracy);
}

TEST(held_out_samples_leave_the_subset)
{
    make_features(60);
    program_run("select x.npy --labels y.npy --method random --keep 100% -o keep.csv");
    json_t *json = program_json(FEATURES "--subset keep.csv");
    assert_json_text(json, "net", "linear");
    assert_json_int(json, "size", 48);
    assert_json_int(json, "left_out", 12);
    assert_holds(read_text("../stderr"), "saw the held-out test samples");
    json = program_json(FEATURES "--net mlp --recipe thesis --epochs 2");
    assert_json_int(json, "validation_samples", 9);
    assert_int_equal(json_array_size(json_at(json, "validation_accuracy")), 2);
}

TEST(other_weights_under_one_name_are_another_run)
{
    make_class_folders("images", 5);
    const char *study = "compare images --width 4 --epochs 1 --methods random --keep 3 --runs 1 "
                        "--threads 1 --net-size 12 --weights start";
    for (int seed = 0; seed < 2; seed++) {
        program_run(text(TRAIN "--epochs 1 --seed %d -o start", seed));
        assert_json_int(program_json(study), "reused", 0);
    }
    assert_json_int(program_json(study), "reused", 2);
}

TEST(images_that_cannot_fit_in_memory_are_refused_with_the_figure)
{
    const size_t count = 2000000;
    uint8_t *zeros = calloc(count, 1);
    assert_non_null(zeros);
    save_array("x.npy", "|u1", false, "2000000, 1, 1", zeros, count);
    save_array("y.npy", "|u1", false, "2000000,", zeros, count);
    free(zeros);
    assert_program_fails(FEATURES "--net-size 1024", 1, "need 8388.6 GB");
}

TEST(mistakes_are_found_before_training)
{
    make_class_folders("images", 5);
    write_text("keep.csv", "id\nred/00.ppm\nred/gone.ppm\n");
    setenv("HF_HUB_CACHE", "../hub", 1);
    setenv("HF_HUB_OFFLINE", "1", 1);
    const struct {
        const char *options;
        int status;
        const char *message;
    } cases[] = {
        {"-o nowhere/model", 1, "nowhere/model"},
        {"-o images/red/00.ppm", 1, "somewhere else"},
        {"--subset keep.csv -o keep.csv", 1, "is an input"},
        {"-o -", 2, "need a file"},
        {"--net linear -o model", 2, "cannot be saved"},
        {"--net linear --epochs 3", 2, "own schedule"},
        {"--net mlp --net-size 8", 2, "--size"},
        {"--subset keep.csv", 1, "that the data lacks"},
        {"--validation 12", 1, "leave none"},
        {"--validation half", 2, "--validation"},
        {"--batch 1", 2, "--batch must be from 2"},
        {"-o model.pt", 2, ".safetensors"},
        {"--rate 0", 2, "--rate"},
        {"--weights imagenet", 2, "resnet9 has no ImageNet weights"},
        {"--weights imagenet --net resnet18", 1, "timm/resnet18.a1_in1k"},
        {"--weights absent", 1, "absent"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_program_fails(text("train images %s", cases[i].options), cases[i].status,
                             cases[i].message);
    assert_program_fails(TRAIN "-q --epochs 5 --rate 1e12 -o model", 1, "diverged");
}

TEST(a_checkpoint_brings_its_side)
{
    make_class_folders("images", 5);
    assert_holds(program_run(TRAIN "--epochs 1 --net-size 8 -o start").err, " 1 epoch, ");
    assert_json_int(program_json(TRAIN "--epochs 1 --weights start"), "net_size", 8);
}

TEST(a_folders_own_training_file_is_no_test_data)
{
    static uint8_t batch[10][3073];
    write_bytes("cifar/data_batch_1.bin", batch, sizeof batch);
    write_bytes("cifar/data_batch_2.bin", batch, sizeof batch);
    assert_program_fails("train cifar --test cifar/data_batch_2.bin", 1, "is the training data");
    write_bytes("idx/train-images-idx3-ubyte", "\0\0\x08\3\0\0\0\1\0\0\0\1\0\0\0\1x", 17);
    pack_files("idx/train-images-idx3-ubyte.gz", PACK_GZIP, "idx/train-images-idx3-ubyte");
    for (int gz = 0; gz < 2; gz++)
        assert_program_fails(
            text("train idx --test idx/train-images-idx3-ubyte%s", gz ? ".gz" : ""), 1,
            "is the training data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_network_learns_and_tells_of_each_epoch),
        scratch_test(an_interrupted_run_resumes_to_the_same_checkpoint),
        scratch_test(clearing_the_cache_drops_unfinished_runs_and_nothing_else),
        scratch_test(a_subset_gives_the_run_that_compare_would),
        scratch_test(held_out_samples_leave_the_subset),
        scratch_test(other_weights_under_one_name_are_another_run),
        scratch_test(images_that_cannot_fit_in_memory_are_refused_with_the_figure),
        scratch_test(mistakes_are_found_before_training),
        scratch_test(a_checkpoint_brings_its_side),
        scratch_test(a_folders_own_training_file_is_no_test_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

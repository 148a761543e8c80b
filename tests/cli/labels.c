#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#include "support/projects.h"

#define P " --project p --model pixels --threads 1 "

static const char *const tints[] = {"red", "green", "blue"};

static void make_flat_folder(size_t count)
{
    for (size_t i = 0; i < count; i++)
        make_picture(text("images/%02zu é.ppm", i), 8, i % 3, i);
}

static const char *text_at(json_t *json, const char *path)
{
    return text("%s", json_string_value(json_at(json, path)));
}

/* From no labels, through one label and one class, to a new class, a correction and a skip. */
TEST(the_loop_offers_each_image_once)
{
    make_flat_folder(12);
    assert_int_equal(link("images/04 é.ppm", "images/40 copy.ppm"), 0);
    bool offered[12] = {0};
    const size_t counts[] = {1, 2, 3, 99};
    for (size_t round = 0; round < 4; round++) {
        json_t *json = program_json(text("next images -n %zu" P, counts[round]));
        assert_int_equal(exists("p"), round > 0);
        const char *rows = "id,label,skip\n";
        for (size_t i = 0; i < json_array_size(json_at(json, "samples")); i++) {
            const char *id = text_at(json, text("samples.%zu.id", i));
            const size_t number = strtoul(id, NULL, 10);
            assert_true(number < 12 && !offered[number]);
            offered[number % 12] = true;
            const char *answer = round == 2 && i == 0 ? ",1" : round < 2 ? "old," : "new,";
            rows = text("%s%s,%s\n", rows, id, answer);
        }
        if (round == 3)
            assert_holds("old new", text_at(json, "samples.0.guess"));
        write_text("answers.csv", rows);
        program_run("labels import images answers.csv" P);
    }
    assert_program_fails("next images" P, 1, "nothing is left to label");
    assert_null(memchr(offered, false, sizeof offered));

    write_text("fix.csv", "id,label\n04 é.ppm,other\n");
    assert_json_int(program_json("labels import images fix.csv" P), "added", 1);
    json_t *json = program_json("labels status images" P);
    assert_json_text(json, "classes.2.name", "other");
    assert_json_int(json, "classes.2.samples", 2);
    assert_true(json_is_null(json_at(json, "estimate")));
    assert_json_int(program_json("labels undo images" P), "project.classes", 2);
}

TEST(an_export_comes_back_as_it_was)
{
    make_flat_folder(4);
    write_text("l.csv", "id,label,skip\n00 é.ppm,=1+1\n01 é.ppm,\"a \"\"b\"\"\"\n02 é.ppm,,1\n");
    program_run("labels import images l.csv" P);
    const char *before = state_of("images");
    program_run("labels export images -o out.csv --export tree" P);
    assert_string_equal(read_text("out.csv"), "index,id,label,skip\n,00 é.ppm,'=1+1,\n"
                                              ",01 é.ppm,\"a \"\"b\"\"\",\n,02 é.ppm,,1\n");
    assert_json_text(program_json("labels export images" P), "samples.0.label", "=1+1");
    assert_json_int(program_json("info images --labels out.csv --model pixels"), "data.labelled",
                    2);
    assert_json_int(program_json("labels import images tree" P), "unchanged", 2);
    unlink("p");
    program_run("labels import images out.csv" P);
    assert_string_equal(state_of("images"), before);
}

TEST(tasks_go_to_label_studio_with_predictions_and_come_back)
{
    make_flat_folder(9);
    write_text("l.csv", "id,label\n00 é,red\n01 é,green\n02 é,blue\n");
    program_run("labels import images l.csv" P);
    program_run("next ./images/ -n 2 -o tasks.json" P);
    json_t *tasks = json_load_file("tasks.json", 0, NULL);
    const char *id = text_at(tasks, "0.data.handful_id");
    const char *tint = tints[strtoul(id, NULL, 10) % 3];
    assert_json_text(tasks, "0.data.image",
                     text("/data/local-files/?d=images/%.2s%%20%%C3%%A9.ppm", id));
    assert_json_text(tasks, "0.predictions.0.result.0.value.choices.0", tint);
    assert_true(real_at(tasks, "0.predictions.0.score") > 1.0 / 3);
    assert_program_fails("labels import images tasks.json" P, 1, "no label for any image");

    json_object_set(json_at(tasks, "0"), "annotations", json_at(tasks, "0.predictions"));
    json_object_del(json_at(tasks, "0.data"), "handful_id");
    assert_int_equal(json_dump_file(tasks, "done.json", 0), 0);
    json_decref(tasks);
    assert_json_int(program_json("labels import images done.json" P), "added", 1);
    assert_holds(state_of("images"), text("%s=%s", id, tint));
}

TEST(class_folders_start_a_project_and_mistakes_harm_nothing)
{
    make_class_folders("images", 8);
    make_features(9);
    assert_program_fails("labels status images" P, 1, "there is no project p");
    assert_json_int(program_json("labels import images" P), "added", 24);
    assert_true(real_at(program_json("labels status images" P), "estimate.accuracy") == 1);
    assert_program_fails("labels export images -o p" P, 1, "p is a project");
    assert_program_fails("select images --keep 6 --method random -o p", 1, "p is a project");
    assert_program_fails("next images --labels y.npy" P, 2, "not both");
    assert_program_fails("next x.npy --labels none -o t.json", 1, "need image files");
    assert_program_fails("labels undo images --by nobody" P, 1, "no import of yours");
    assert_program_fails("labels show images" P, 2, "import, export, status or undo");
    assert_program_fails("labels status images", 2, "--project");
    assert_program_fails("labels status images -o x.csv" P, 2, "labels export");
    assert_json_int(program_json("labels status images --no-estimate" P), "project.labelled", 24);
}

TEST(no_output_replaces_labels_that_are_only_there)
{
    make_flat_folder(6);
    program_run("next images -n 2 -o batch.csv" P);
    program_run("next images -n 2 -o batch.csv" P);
    const char *filled = "index;id;Label\r\n0;00 é.ppm;\r\n1;01 é.ppm;cat\r\n";
    write_text("batch.csv", filled);
    write_text("other.csv", "id,label\n02 é.ppm,dog\n");
    program_run("labels import images other.csv" P);
    const char *const writers[] = {"next images" P, "labels export images" P,
                                   "next images --model pixels --labels other.csv"};
    for (size_t i = 0; i < sizeof writers / sizeof *writers; i++) {
        assert_program_fails(text("%s -o batch.csv", writers[i]), 1, "line 3, has an answer");
        assert_string_equal(read_text("batch.csv"), filled);
    }
    write_text("latin.csv", "id,label\n01 \xe9.ppm,cat\n");
    assert_program_fails("next images -o latin.csv" P, 1, "may hold labels");
    const char *const unsaved[] = {"id,label\n02 é.ppm,fox\n", "image,class\n03 é.ppm,dog\n",
                                   "id,label,skip\n03 é.ppm,,blurry\n"};
    for (size_t i = 0; i < sizeof unsaved / sizeof *unsaved; i++) {
        write_text("sheet.csv", unsaved[i]);
        assert_program_fails("labels export images -o sheet.csv" P, 1, "line 2, has an answer");
    }
    program_run("labels import images batch.csv" P);
    assert_json_int(program_json("next images -o batch.csv" P), "size", 4);
}

TEST(no_other_command_replaces_a_filled_in_batch)
{
    make_class_folders("sorted", 6);
    const char *const filled[] = {
        "index;id;label;notes;guess;confidence\r\n0;blue/00.ppm;red;;blue;0,5\r\n",
        "index,id,label,skip\n0,blue/00.ppm,red,\n"};
    const char *const writers[] = {"select sorted --keep 6", "audit sorted",
                                   "predict sorted --from sorted"};
    for (size_t i = 0; i < sizeof writers / sizeof *writers; i++) {
        const char *command = text("%s --model pixels -o %zu.csv", writers[i], i);
        for (size_t j = 0; j < sizeof filled / sizeof *filled; j++) {
            write_text(text("%zu.csv", i), filled[j]);
            assert_program_fails(command, 1, "line 2, has an answer");
            assert_string_equal(read_text(text("%zu.csv", i)), filled[j]);
        }
        write_text(text("%zu.csv", i), "index,id,label,guess,confidence\n0,blue/00.ppm,,red,1\n");
        program_run(command);
        write_text(text("%zu.csv", i),
                   "index,id,label,score,source_guess\n0,other.ppm,fox,1,cat\n");
        program_run(command);
        write_text(text("%zu.csv", i), "index;id;label;guess\n0;\xe9.ppm;red;\n");
        assert_program_fails(command, 1, "may hold labels");
        write_text(text("%zu.csv", i), "a;b\n\xe9;1\n");
        program_run(command);
        program_run(command);
    }
}

TEST(a_sheet_that_was_corrected_since_may_be_replaced)
{
    make_flat_folder(4);
    write_text("first.csv", "id,label,skip\n00 é.ppm,cat,\n01 é.ppm,,blurry\n");
    write_text("second.csv", "id,label\n00 é.ppm,dog\n02 é.ppm,cat\n");
    assert_json_int(program_json("labels import images first.csv" P), "replaced", 0);
    program_run("labels export images -o labels.csv" P);
    json_t *json = program_json("labels import images second.csv" P);
    assert_json_int(json, "added", 2);
    assert_json_int(json, "replaced", 1);
    program_run("labels export images -o labels.csv" P);
    assert_holds(read_text("labels.csv"), "00 é.ppm,dog");

    /* An edit back to the first answer is news, and so is a batch whose import was undone. */
    write_text("labels.csv", "id,label\n00 é.ppm,cat\n");
    assert_int_equal(utime("labels.csv", &(struct utimbuf){0, time(NULL) + 5}), 0);
    assert_program_fails("labels export images -o labels.csv" P, 1, "would be lost");
    program_run("labels undo images" P);
    assert_program_fails("next images -o second.csv" P, 1, "would be lost");
}

TEST(a_selection_from_a_sheets_labels_is_no_sheet)
{
    make_flat_folder(2);
    for (int label = 1; label <= 2; label++) {
        write_text("l.csv", text("id,label,skip,guess\n00 é.ppm,0,,\n01 é.ppm,%d,,\n", label));
        program_run("select images --labels l.csv --method random --keep 2 -o keep.csv");
    }
    assert_holds(read_text("keep.csv"), "index,id,label,source_skip,source_guess");
    write_text("batch.csv", read_text("l.csv"));
    make_picture("new/a.ppm", 12, 0, 0);
    program_run("predict new --from images --labels l.csv --model pixels -o batch.csv");
}

TEST(an_export_given_as_labels_is_sent_to_import)
{
    make_flat_folder(2);
    write_text("tasks.json", "[{\"image\": \"00 é.ppm\", \"choice\": \"cat\"}]");
    assert_program_fails("next images --model pixels --labels tasks.json", 1, "labels import");
}

TEST(an_exported_skip_holds_without_the_project)
{
    make_flat_folder(3);
    write_text("answers.csv", "id,label,skip\n00 é.ppm,cat,\n01 é.ppm,,x\n");
    program_run("labels import images answers.csv" P);
    program_run("labels export images -o labels.csv" P);
    json_t *json = program_json("next images --model pixels --labels labels.csv");
    assert_json_int(json, "size", 1);
    assert_json_text(json, "samples.0.id", "02 é.ppm");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_loop_offers_each_image_once),
        scratch_test(an_export_comes_back_as_it_was),
        scratch_test(tasks_go_to_label_studio_with_predictions_and_come_back),
        scratch_test(class_folders_start_a_project_and_mistakes_harm_nothing),
        scratch_test(no_output_replaces_labels_that_are_only_there),
        scratch_test(an_exported_skip_holds_without_the_project),
        scratch_test(no_other_command_replaces_a_filled_in_batch),
        scratch_test(a_sheet_that_was_corrected_since_may_be_replaced),
        scratch_test(an_export_given_as_labels_is_sent_to_import),
        scratch_test(a_selection_from_a_sheets_labels_is_no_sheet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

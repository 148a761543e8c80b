#include <string.h>
#include <unistd.h>

#include "support/projects.h"

#define ODD "cafe\xcc\x81 #1+%.jpg" /* decomposed on disk */
#define ODD_URL "/data/local-files/?d=d/caf%C3%A9%20%231%2B%25.jpg"
#define CLEAN "sub/b.jpg=dog a.jpg=cat " ODD "=cat"

static void make_files(void)
{
    touch("d/a.jpg", text("d/%s", ODD), "d/e.jpg", "d/sub/b.jpg");
}

/* JSON with apostrophes for quotes, so that it can be read here. */
static void write_json(const char *path, const char *json)
{
    char *copy = (char *)text("%s", json);
    for (char *c = copy; (c = strchr(c, '\''));)
        *c = '"';
    write_text(path, copy);
}

static const char *annotation(int who, int second, const char *choices)
{
    return text(
        "{'completed_by':%d,'updated_at':'2024-05-01T10:00:%02d.123456Z','was_cancelled':%s,"
        "'result':[{'from_name':'choice','type':'choices','value':{'choices':[%s]}}]}",
        who, second, *choices ? "false" : "true", choices);
}

static void assert_refused(const char *name, const char *content, const char *message)
{
    write_json(name, content);
    assert_fails(try_import("d", name), HANDFUL_ERR_DATA, message);
    assert_false(exists("p"));
}

TEST(every_format_gives_the_same_state_once_or_twice)
{
    make_files();
    write_text("plain.csv",
               "\xef\xbb\xbfMy labels\r\nFile;Class\r\na;cat\r\n\r\nd\\sub\\b.jpg;dog\r\n"
               "caf\xc3\xa9 #1+%.jpg;cat\r\ne.jpg;\r\n");
    write_json("full.json",
               text("[{'id':7,'data':{'image':'/data/upload/3/0a1b2c3d-b.jpg'},'annotations':[%s]},"
                    "{'data':{'image':'%s'},'annotations':[%s,%s]},"
                    "{'data':{'image':'x','handful_id':'a.jpg'},'annotations':[%s]},"
                    "{'data':{'image':'e.jpg'},'annotations':[],'predictions':[%s]}]",
                    annotation(1, 0, "'dog'"), ODD_URL, annotation(1, 9, "'cat'"),
                    annotation(1, 5, "'dog'"), annotation(1, 0, "'cat'"),
                    annotation(1, 0, "'fox'")));
    write_json(
        "min.json",
        "\xef\xbb\xbf[{'id':0,'photo':'s3://bucket/d/sub/b.jpg','animal':'dog','annotator':1},"
        "{'id':1,'photo':'" ODD_URL "','animal':'cat','annotator':1},"
        "{'id':2,'photo':'https://example.org/a.jpg?x=1','animal':'cat'},{'photo':'e.jpg'}]");
    write_json("studio.csv", "'annotation_id','Annotator','Choice ','id','IMAGE','lead_time'\n"
                             "1,'1',' dog ',0,'/data/upload/3/0a1b2c3d-b.jpg',2.5\n"
                             "2,'1','cat',1,'" ODD_URL "',1\n3,'1','cat',2,'a.jpg',1\n"
                             "'','','',3,'e.jpg',''\n");
    write_json(
        "cvat/annotations.xml",
        "<?xml version='1.0' encoding='utf-8'?><annotations><version>1.1</version><meta><job>"
        "<tag label='no'/></job></meta><image id='0' name='sub/b.jpg'><tag label='dog'/>"
        "</image><image id='1' name='e.jpg'><box label='fox'/></image>"
        "<image id='2' name='caf&#233; #1+%.jpg'><tag label='cat' source='manual'></tag>"
        "</image><image id='3' name='a.jpg'><tag label='cat'/></image></annotations>");
    touch("imagenet/dog/sub/b.jpg", "imagenet/cat/a.jpg", text("imagenet/cat/%s", ODD),
          "imagenet/no_label/e.jpg", "imagenet/unlabelled/sub/b.jpg", "imagenet/cat/._a.jpg",
          "imagenet/.hidden/e.jpg");
    write_text("sorted/dog/a.jpg", "d/sub/b.jpg"); /* its bytes count, not its name */
    write_text("sorted/cat/1.jpg", "d/a.jpg");
    assert_int_equal(symlink("../../d/" ODD, "sorted/cat/2.jpg"), 0);

    const char *const sources[] = {"plain.csv", "full.json", "min.json", "studio.csv",
                                   "cvat",      "imagenet",  "sorted",   "cvat/annotations.xml"};
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        unlink("p");
        assert_memory_equal(import_as("d", sources[i], "first"), "3 0 0", 5);
        assert_string_equal(state_of("d"), CLEAN);
        assert_memory_equal(import_as("d", sources[i], "first"), "0 3 0", 5);
        assert_string_equal(state_of("d"), CLEAN);
    }
}

TEST(a_missing_row_deletes_nothing_and_an_old_file_undoes_no_correction)
{
    make_files();
    write_text("one.csv", "id,label\na.jpg,3\ne.jpg,4\ngone.jpg,4\n");
    write_text("two.csv", "id,label\na.jpg,4.0\ne.jpg,\n");
    assert_holds(import_as("d", "one.csv", "first"), "ignored: 1, such as \"gone.jpg\"");
    assert_string_equal(import_as("d", "two.csv", "first"), "1 0 0");
    assert_memory_equal(import_as("d", "one.csv", "first"), "0 1 1", 5);
    assert_string_equal(state_of("d"), "a.jpg=4 e.jpg=4");
    write_text("two.csv", "id,label,skip,retract\na.jpg,3,,\ne.jpg,4,,x\nb.jpg,,TRUE,0\n");
    assert_string_equal(import_as("d", "two.csv", "first"), "3 0 0");
    assert_string_equal(state_of("d"), "sub/b.jpg=(skip) a.jpg=3");
}

TEST(label_studio_tells_people_times_and_skips)
{
    make_files();
    const char *tasks = "[{'data':{'image':'a.jpg'},'annotations':[%s,%s]},"
                        "{'data':{'image':'e.jpg'},'annotations':[%s]}]";
    write_json("new.json", text(tasks, annotation(1, 9, "'cat'"), annotation(2, 5, "'dog'"),
                                annotation(1, 0, "")));
    write_json("old.json", text(tasks, annotation(1, 1, "'fox'"), annotation(2, 5, "'dog'"),
                                annotation(1, 0, "")));
    assert_string_equal(import_as("d", "new.json", "first"), "3 0 0");
    assert_string_equal(import_as("d", "old.json", "first"), "0 2 1");
    assert_string_equal(state_of("d"), "a.jpg=cat e.jpg=(skip)");
    assert_holds(program_run("labels status d --project p").out,
                 "Conflict on a.jpg:\n  dog, by Label Studio 2 at 2024-05-01T10:00:05.123Z\n");
}

TEST(uploads_are_known_by_the_names_that_django_left_them)
{
    touch("d/sub/my cat (2).jpg", "d/caf\xc3\xa9's.jpg", "d/pe\xcc\x81t.jpg");
    const char *task = "{'image':'/data/upload/1/0a1b2c3d-%s','choice':'%s'}";
    write_json("x.json", text("[%s,%s,%s]", text(task, "my_cat_2.jpg", "a"),
                              text(task, "caf%C3%A9s.jpg", "b"), text(task, "pet.jpg", "c")));
    touch("d/my_cat_2.jpg");
    assert_fails(try_import("d", "x.json"), HANDFUL_ERR_DATA, "more than one file");
    unlink("d/my_cat_2.jpg");
    assert_string_equal(import_as("d", "x.json", "first"), "3 0 0");
    const char *labels = state_of("d");
    assert_holds(labels, "sub/my cat (2).jpg=a");
    assert_holds(labels, "'s.jpg=b");
    assert_holds(labels, "t.jpg=c");
}

TEST(copies_share_a_label_and_rows_go_by_their_exported_names)
{
    make_files();
    write_text("d/twin.jpg", "d/a.jpg");
    write_text("l.csv", "id,label\na.jpg,cat\ntwin.jpg,dog\n");
    assert_holds(import_as("d", "l.csv", "first"), "1 0 0 Identical images share one label");
    assert_holds(import_as("d", "l.csv", "first"), "0 1 0");
    assert_string_equal(state_of("d"), "a.jpg=cat twin.jpg=cat");

    unlink("p");
    save_array("x.npy", "|u1", false, "3, 2, 2", "aaaabbbbcccc", 12);
    touch("sorted/cat/2.png", "sorted/_skip/0.png");
    import_as("x.npy", "sorted", "first");
    assert_string_equal(state_of("x.npy"), "0=(skip) 2=cat");
}

TEST(what_cannot_be_right_is_refused_whole)
{
    make_files();
    touch("d/other/b.jpg");
    const char *task = "[{'data':{'image':'%s'},'annotations':[%s]}]";
    const char *cat = annotation(1, 0, "'cat'");
    assert_refused("x.json", text(task, "a.jpg", annotation(1, 0, "'a','b'")), "several labels");
    assert_refused("x.json", text(task, "/data/upload/1/0a1b2c3d-b.jpg", cat),
                   "more than one file");
    assert_refused("x.json", text(task, "z.jpg", cat), "none of its images");
    assert_refused("x.json", text(task, "a.jpg", ""), "no label for any image");
    assert_refused("x.json", "[{'image':'a.jpg','choice':{'choices':['a','b']}}]",
                   "several labels");
    assert_refused("x.json", "[{'image':'a.jpg','kind':'a','size':'b'}]", "--label-column");
    assert_refused("x.json", "[{'image':'a.jpg',\n", "line 2: not JSON");
    assert_refused("x.csv", "annotation_id,image,choice\n1,a.jpg,'{''choices'': [''a'', ''b'']}'\n",
                   "several labels");
    assert_refused("x.csv", "id,label,annotator\na.jpg,cat,1\na.jpg,dog,1\n", "two labels");
    assert_refused("x.csv", "id,label,annotator,updated_at\na,cat,1,9/5/24\na,dog,1,10/5/24\n",
                   "write times as");
    assert_refused("x.csv", "id,label,updated_at\na,cat,2026-03-15 10:00 AM\n", "write times as");
    assert_refused("x.csv", "id,label,updated_at\na,cat,2026-15-03\n", "write times as");
    assert_refused("x.csv", "id,label,retract\na.jpg,,perhaps\n", "line 2");
    assert_refused("x.csv", "id,label,skip\na.jpg,0.5,\n", "real-valued");
    assert_refused("x.xml",
                   "<annotations><image name='a.jpg'><tag label='a'/><tag label='b'/>"
                   "</image></annotations>",
                   "two labels");
    assert_refused("x.xml", "<annotations><image name='a.jpg'><tag label='a'/>", "not XML");
    assert_refused("x.xml", "<annotation/>", "not CVAT's");
    assert_refused("x.xml",
                   "<!DOCTYPE a [<!ENTITY e SYSTEM 'x.csv'>]><annotations>&e;</annotations>",
                   "DOCTYPE");
    assert_refused("x.zip", "PK", "unpack it");
    assert_refused("x.csv", "id,label,updated_at\na,cat,2026-02-31\n", "write times as");
    assert_refused("x.csv",
                   "id,label,updated_at\na,cat,2026-02-01 10:00\na,dog,2026-02-01T10:00:00.0Z\n",
                   "two labels");
    touch("batch/unlabelled/cat/a.jpg", "batch/dog/e.jpg");
    assert_fails(try_import("d", "batch"), HANDFUL_ERR_DATA, "move the classes' folders up");
    touch("splits/train/cat/a.jpg", "splits/val/dog/e.jpg", "wrapped/all/cat/a.jpg");
    assert_fails(try_import("d", "splits"), HANDFUL_ERR_DATA, "splits/train seems to hold");
    assert_fails(try_import("d", "wrapped"), HANDFUL_ERR_DATA, "wrapped/all seems to hold");
}

TEST(a_time_counts_in_any_iso_form)
{
    make_files();
    write_text("new.csv", "id,label,updated_at,split\na.jpg,dog,2026-03-15T12:00:00Z,train\n"
                          "e.jpg,dog,2026-03-15,test\n");
    import_as("d", "new.csv", "first");
    const char *const earlier[] = {"2026-03-15",
                                   "2026-03-15 11:59",
                                   "2026-03-15T11:00:00+0000",
                                   "2026-03-15 12:30:00+01",
                                   "2026-03-16T01:00:00.5+13:30",
                                   "2026-03-15 11:59:59.998 UTC"};
    for (size_t i = 0; i < sizeof earlier / sizeof *earlier; i++) {
        write_text("old.csv", text("id,label,Updated At\na.jpg,cat,%s\n", earlier[i]));
        assert_string_equal(import_as("d", "old.csv", "first"), "0 0 1");
    }
    write_text("later.csv", "id,label,updated_at\na.jpg,fox,2026-03-15T11:00-0130\n"
                            "a.jpg,cat,2026-03-15T12:10Z\n");
    import_as("d", "later.csv", "first");
    assert_string_equal(state_of("d"), "a.jpg=fox");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_format_gives_the_same_state_once_or_twice),
        scratch_test(a_missing_row_deletes_nothing_and_an_old_file_undoes_no_correction),
        scratch_test(label_studio_tells_people_times_and_skips),
        scratch_test(copies_share_a_label_and_rows_go_by_their_exported_names),
        scratch_test(what_cannot_be_right_is_refused_whole),
        scratch_test(a_time_counts_in_any_iso_form),
        scratch_test(uploads_are_known_by_the_names_that_django_left_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/program.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/files.h"
#include "base/random.h"

extern char **environ;

const char *program_prelude = "exec";

pid_t program_start(const char *arguments)
{
    const char *command =
        text("%s '%s' >../stdout 2>../stderr %s", program_prelude, PROGRAM, arguments);
    char *const words[] = {"sh", "-c", (char *)command, NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, words, environ), 0);
    return child;
}

program_result program_wait(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return (program_result){WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text("../stdout"),
                            read_text("../stderr")};
}

static program_result run_expecting(const char *arguments, int status)
{
    const program_result result = program_wait(program_start(arguments));
    if (result.status != status)
        print_error("handful %s\n%s", arguments, result.err);
    assert_int_equal(result.status, status);
    return result;
}

program_result program_run(const char *arguments)
{
    return run_expecting(arguments, 0);
}

json_t *program_json(const char *arguments)
{
    static json_t *last;
    json_decref(last);
    last = json_loads(program_run(text("%s --json", arguments)).out, 0, NULL);
    assert_true(json_is_object(last));
    return last;
}

void assert_program_fails(const char *arguments, int status, const char *message)
{
    const size_t entries = count_entries(".");
    const program_result result = run_expecting(arguments, status);
    assert_holds(result.err, message);
    assert_int_equal(count_lines(result.err), 1);
    assert_string_equal(result.out, "");
    assert_int_equal(count_entries("."), entries);
}

void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

json_t *json_at(json_t *json, const char *path)
{
    for (const char *key = path; json && *key;) {
        const size_t length = strcspn(key, ".");
        json = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10))
                                   : json_object_get(json, text("%.*s", (int)length, key));
        key += length + (key[length] == '.');
    }
    if (!json)
        fail_msg("the JSON has no %s", path);
    return json;
}

double real_at(json_t *json, const char *path)
{
    assert_true(json_is_real(json_at(json, path)));
    return json_real_value(json_at(json, path));
}

void assert_json_int(json_t *json, const char *path, size_t value)
{
    assert_true(json_is_integer(json_at(json, path)));
    assert_int_equal(json_integer_value(json_at(json, path)), value);
}

void assert_json_text(json_t *json, const char *path, const char *value)
{
    assert_true(json_is_string(json_at(json, path)));
    assert_string_equal(json_string_value(json_at(json, path)), value);
}

void make_picture(const char *path, size_t side, size_t tint, uint64_t seed)
{
    uint8_t file[32 + 3 * 64 * 64];
    assert_true(side <= 64);
    const size_t start = (size_t)snprintf((char *)file, 32, "P6\n%zu %zu\n255\n", side, side);
    handful_random random = handful_random_stream(seed, path, tint);
    for (size_t i = 0; i < 3 * side * side; i++)
        file[start + i] = (uint8_t)(handful_random_below(&random, 150) + (i % 3 == tint ? 100 : 0));
    write_bytes(path, file, start + 3 * side * side);
}

void make_class_folders(const char *folder, size_t per_class)
{
    const char *const names[] = {"red", "green", "blue"};
    for (size_t tint = 0; tint < 3; tint++)
        for (size_t i = 0; i < per_class; i++)
            make_picture(text("%s/%s/%02zu.ppm", folder, names[tint], i), 12, tint, 0);
}

void make_features(size_t rows)
{
    float x[1000][8];
    int64_t y[1000];
    assert_true(rows <= 1000);
    handful_random random = handful_random_stream(0, "features", 0);
    for (size_t i = 0; i < rows; i++) {
        y[i] = (int64_t)(i % 3);
        for (size_t j = 0; j < 8; j++)
            x[i][j] = (float)handful_random_normal(&random) + (j == i % 3 ? 2.5f : 0);
    }
    save_array("x.npy", "<f4", false, text("%zu, 8", rows), x, rows * sizeof *x);
    save_array("y.npy", "<i8", false, text("%zu,", rows), y, rows * sizeof *y);
}

void *load_npy(const char *path, const char *header, size_t size)
{
    handful_buffer file = {0};
    assert_ok(handful_file_read(path, SIZE_MAX, &file, &error));
    const size_t start = 10 + file.bytes[8] + 256 * (size_t)file.bytes[9];
    assert_holds(text("%.*s", (int)start - 10, (const char *)file.bytes + 10), header);
    assert_int_equal(file.size, start + size);
    return memmove(file.bytes, file.bytes + start, size);
}

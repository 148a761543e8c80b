/* Runs the `handful` program in the scratch folder, and makes small data sets for it. */
#ifndef TESTS_PROGRAM_H
#define TESTS_PROGRAM_H

#include <jansson.h>
#include <sys/types.h>

#include "support/check.h"
#include "support/datasets.h"
#include "support/scratch.h"

/* The texts are valid until the test ends. */
typedef struct {
    int status;
    const char *out, *err;
} program_result;

/* What the shell reads before the program's path: "exec", or a limit or a launcher as well. */
extern const char *program_prelude;

/* `arguments` go through the shell. */
pid_t program_start(const char *arguments);
program_result program_wait(pid_t child);

/* Fails the test unless the program ends with status 0. */
program_result program_run(const char *arguments);

/* Adds --json. The object is valid until the next call. */
json_t *program_json(const char *arguments);

/* The program ends with this status and one line that holds `message`, and leaves nothing. */
void assert_program_fails(const char *arguments, int status, const char *message);

void assert_holds(const char *text, const char *part);
size_t count_lines(const char *text);

/* Follows a path such as "data.samples" or "results.0.size". */
json_t *json_at(json_t *json, const char *path);
double real_at(json_t *json, const char *path);
void assert_json_int(json_t *json, const char *path, size_t value);
void assert_json_text(json_t *json, const char *path, const char *value);

/* A PPM of seeded noise, brighter in the channel `tint`. */
void make_picture(const char *path, size_t side, size_t tint, uint64_t seed);

/* FOLDER/{red,green,blue}/NN.ppm, all different. */
void make_class_folders(const char *folder, size_t per_class);

/* x.npy and y.npy: rows of 8 features in three overlapping classes, labelled row % 3. */
void make_features(size_t rows);

/* The values of a .npy whose header holds `header`; the caller frees them. */
void *load_npy(const char *path, const char *header, size_t size);

#endif

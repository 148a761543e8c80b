#include "learner.h"

#include "call.h"
#include "next.h"

#define CAPSULE "handful.learner"

typedef struct {
    call call;
    cli_labelled labelled;
    handful_active *active;
    size_t samples;

    /* The answers, unless a project keeps them. */
    int32_t *labels;
    bool *skipped;
    char **names;
    size_t classes;

    const handful_answer *taught;
    size_t count; /* of those, or of the batch */
} learner;

static handful_status fail_memory(handful_error *err)
{
    snprintf(err->message, sizeof err->message, "no memory for the labels");
    return HANDFUL_ERR_MEMORY;
}

static bool add_class(learner *self, const char *name)
{
    char **names = realloc(self->names, (self->classes + 1) * sizeof *names);
    if (!names)
        return false;
    self->names = names;
    names[self->classes] = strdup(name);
    if (!names[self->classes])
        return false;
    self->classes++;
    return true;
}

static handful_status copy_own_answers(learner *self, handful_error *err)
{
    const handful_data_info *info = handful_data_describe(self->labelled.data);
    self->samples = info->samples;
    self->labels = calloc(info->samples, sizeof *self->labels);
    self->skipped = calloc(info->samples, sizeof *self->skipped);
    if (!self->labels || !self->skipped)
        return fail_memory(err);
    memcpy(self->labels, info->labels, info->samples * sizeof *self->labels);
    const bool *skipped = handful_data_answers(self->labelled.data).skipped;
    if (skipped)
        memcpy(self->skipped, skipped, info->samples * sizeof *self->skipped);
    for (size_t c = 0; c < info->classes; c++)
        if (!add_class(self, info->class_names[c]))
            return fail_memory(err);
    return HANDFUL_OK;
}

static handful_status start(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    learner *self = (learner *)arguments->caller;
    handful_active_options options;
    handful_status status = read_learner(arguments, &options, err);
    if (status == HANDFUL_OK)
        status = open_labelled(arguments, arguments->operands[0], arguments->data, true,
                               &self->labelled, err);
    if (status == HANDFUL_OK)
        status = handful_active_open(self->labelled.data, &options, &arguments->context,
                                     &self->active, err);
    if (status != HANDFUL_OK)
        return status;
    summarise_embedding(summary_start(arguments, json), self->labelled.data,
                        &handful_active_describe(self->active)->embedding);
    return copy_own_answers(self, err);
}

/* A project may have been written to since, by this learner or by another process. */
static handful_status read_answers(learner *self, handful_answers *answers, handful_error *err)
{
    *answers = (handful_answers){self->labels, self->classes, (const char *const *)self->names,
                                 self->skipped};
    const handful_status status =
        self->labelled.project ? read_project_again(&self->labelled, err) : HANDFUL_OK;
    if (self->labelled.state)
        *answers = self->labelled.state->answers;
    return status;
}

static handful_status ask(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    learner *self = (learner *)arguments->caller;
    handful_answers answers;
    handful_questions *questions = NULL;
    handful_status status = read_answers(self, &answers, err);
    if (status == HANDFUL_OK)
        status = handful_active_ask(self->active, &answers, self->count, &arguments->context,
                                    &questions, err);
    if (status != HANDFUL_OK)
        return status;
    handful_active_info info = *handful_active_describe(self->active);
    info.embedding.skipped_count = 0; /* they were named at the start */
    summarise_batch(arguments, &self->labelled, answers, &(handful_next_batch){questions, &info},
                    json);
    handful_questions_free(questions);
    return HANDFUL_OK;
}

static handful_status list_answers(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    (void)json;
    learner *self = (learner *)arguments->caller;
    handful_answers answers;
    const handful_status status = read_answers(self, &answers, err);
    if (status == HANDFUL_OK)
        give_samples(arguments, (cli_samples){self->labelled.data, .guesses = answers.labels,
                                              answers.class_names, answers.classes});
    return status;
}

static handful_status teach(const cli_arguments *arguments, json_t *json, handful_error *err)
{
    (void)json;
    learner *self = (learner *)arguments->caller;
    if (self->labelled.project)
        return handful_project_answer(self->labelled.project, self->taught, self->count, err);
    for (const handful_answer *a = self->taught; a < self->taught + self->count; a++) {
        size_t class = 0;
        while (a->label && class < self->classes && strcmp(self->names[class], a->label) != 0)
            class++;
        if (a->label && class == self->classes && !add_class(self, a->label))
            return fail_memory(err);
        self->labels[a->sample] = a->label ? (int32_t)class : HANDFUL_UNLABELLED;
        self->skipped[a->sample] = !a->label;
    }
    return HANDFUL_OK;
}

static void destroy(PyObject *capsule)
{
    learner *self = PyCapsule_GetPointer(capsule, CAPSULE);
    handful_active_close(self->active);
    close_labelled(&self->labelled);
    for (size_t c = 0; c < self->classes; c++)
        free(self->names[c]);
    free(self->names);
    free(self->labels);
    free(self->skipped);
    call_close(&self->call);
    free(self);
}

PyObject *learner_open(PyObject *module, PyObject *request)
{
    (void)module;
    learner *self = calloc(1, sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, CAPSULE, destroy) : PyErr_NoMemory();
    if (!self || !capsule) {
        free(self);
        return NULL;
    }
    PyObject *result = call_open(&self->call, request) ? call_run(&self->call, start) : NULL;
    if (!result)
        Py_CLEAR(capsule);
    Py_XDECREF(result);
    return capsule;
}

PyObject *learner_ask(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule = NULL;
    Py_ssize_t count = 0;
    learner *self = PyArg_ParseTuple(arguments, "On", &capsule, &count)
                        ? PyCapsule_GetPointer(capsule, CAPSULE)
                        : NULL;
    if (!self)
        return NULL;
    if (count < 1)
        return PyErr_Format(PyExc_ValueError, "a batch needs 1 sample or more, not %zd", count);
    self->count = (size_t)count;
    return call_run(&self->call, ask);
}

PyObject *learner_answers(PyObject *module, PyObject *capsule)
{
    (void)module;
    learner *self = PyCapsule_GetPointer(capsule, CAPSULE);
    return self ? call_run(&self->call, list_answers) : NULL;
}

static bool read_taught(const learner *self, PyObject *samples, const char *const *names,
                        handful_answer *taught)
{
    for (size_t i = 0; i < self->count; i++) {
        PyObject *number = PyTuple_GetItem(samples, (Py_ssize_t)i);
        const size_t sample = number ? PyLong_AsSize_t(number) : SIZE_MAX;
        if (sample >= self->samples)
            return PyErr_Format(PyExc_IndexError, "answer %zu is about no sample", i);
        taught[i] = (handful_answer){sample, names[i] ? HANDFUL_ACTION_LABEL : HANDFUL_ACTION_SKIP,
                                     names[i]};
    }
    return true;
}

PyObject *learner_teach(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule = NULL, *samples = NULL, *labels = NULL;
    learner *self = PyArg_ParseTuple(arguments, "OOO", &capsule, &samples, &labels)
                        ? PyCapsule_GetPointer(capsule, CAPSULE)
                        : NULL;
    const char **names = self ? texts_of(labels) : NULL;
    if (!names)
        return NULL;
    self->count = (size_t)PyTuple_Size(labels);
    handful_answer *taught = PyMem_Calloc(self->count, sizeof *taught);
    self->taught = taught;
    PyObject *result = !taught                                     ? PyErr_NoMemory()
                       : read_taught(self, samples, names, taught) ? call_run(&self->call, teach)
                                                                   : NULL;
    PyMem_Free(taught);
    PyMem_Free(names);
    return result;
}

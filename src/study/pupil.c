#include "study/pupil.h"

#include <math.h>

#include "base/fail.h"
#include "nn/ask.h"

#define WORK 2.5 /* it sees at most as many images as in this many epochs of the whole set */
#define MOST_EPOCHS ((size_t)30)
#define LEAST_EPOCHS ((size_t)8)   /* with fewer, its errors say little about what it was taught */
#define LEAST_TAUGHT ((size_t)256) /* two batches */
#define LOGITS_AT_ONCE ((size_t)1 << 24)

static size_t images_to_see(const handful_school *school)
{
    return (size_t)(WORK * (double)HANDFUL_MIN(school->all.count, HANDFUL_MOST_SCHOOL_IMAGES));
}

static float margin_of(const float *logits, size_t classes, size_t label)
{
    float most = -INFINITY, sum = 0;
    for (size_t c = 0; c < classes; c++)
        most = c == label ? most : fmaxf(most, logits[c]);
    for (size_t c = 0; c < classes; c++)
        sum += c == label ? 0 : expf(logits[c] - most);
    return logits[label] - most - logf(sum);
}

static handful_status mark(const handful_network *network, const handful_samples *images,
                           const handful_context *context, handful_arena *scratch, float *margins,
                           handful_error *err)
{
    const size_t classes = network->classes;
    const size_t at_once = HANDFUL_MIN(handful_divide_up(LOGITS_AT_ONCE, classes), images->count);
    float *logits = handful_arena_alloc(scratch, at_once, classes * sizeof *logits);
    if (!logits)
        return handful_fail_memory(err, "the pupil's answers");
    for (size_t first = 0; first < images->count; first += at_once) {
        const handful_samples some = {images->samples, NULL, images->rows + first,
                                      HANDFUL_MIN(at_once, images->count - first)};
        HANDFUL_CHECK(handful_network_logits(network, &some, 0, context, logits, err));
        for (size_t i = 0; i < some.count; i++)
            margins[first + i] =
                margin_of(logits + i * classes, classes, (size_t)images->labels[some.rows[i]]);
    }
    return HANDFUL_OK;
}

static size_t list_marked(const bool *marks, size_t count, size_t *rows)
{
    size_t listed = 0;
    for (size_t row = 0; row < count; row++)
        if (marks[row])
            rows[listed++] = row;
    return listed;
}

static handful_status examine(const void *user, const bool *taught, const bool *asked,
                              const handful_context *context, float *margins, handful_error *err)
{
    const handful_school *school = user;
    const size_t count = school->all.count;
    handful_status status;
    handful_arena scratch = {0};
    size_t *taught_rows = handful_arena_alloc(&scratch, count, sizeof *taught_rows);
    size_t *asked_rows = handful_arena_alloc(&scratch, count, sizeof *asked_rows);
    float *answers = handful_arena_alloc(&scratch, count, sizeof *answers);
    HANDFUL_TRY(scratch.failed ? handful_fail_memory(err, "the pupil's answers") : HANDFUL_OK);
    handful_course course = {"a pupil",
                             0,
                             taught_rows,
                             asked_rows,
                             list_marked(taught, count, taught_rows),
                             list_marked(asked, count, asked_rows),
                             1,
                             mark};
    course.epochs =
        HANDFUL_MIN(images_to_see(school) / HANDFUL_MAX(course.taught_count, 1), MOST_EPOCHS);
    bool cached = false;
    HANDFUL_TRY(handful_school_run(school, &course, context, answers, &cached, err));
    for (size_t i = 0; i < course.asked_count; i++)
        margins[asked_rows[i]] = answers[i];
done:
    handful_arena_release(&scratch);
    return status;
}

handful_pupil handful_pupil_of(const handful_school *school)
{
    return (handful_pupil){examine, school, LEAST_TAUGHT, images_to_see(school) / LEAST_EPOCHS};
}

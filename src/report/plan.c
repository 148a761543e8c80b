#include "report/contents.h"

static json_t *describe_band(handful_band band)
{
    return json_pack("{so so so}", "low", handful_page_figure(band.low), "y",
                     handful_page_figure(band.middle), "high", handful_page_figure(band.high));
}

static json_t *describe_point(const handful_plan_point *point)
{
    return json_pack("{so so so so sb}", "size", handful_page_count(point->size), "accuracy",
                     describe_band(point->accuracy), "relative", describe_band(point->relative),
                     "seconds", handful_page_figure(point->seconds), "extrapolated",
                     point->extrapolated);
}

static json_t *describe_pilot(const handful_pilot *pilot)
{
    return json_pack("{so so so so}", "size", handful_page_count(pilot->size), "accuracy",
                     handful_page_figure(pilot->accuracy), "relative",
                     handful_page_figure(pilot->relative), "seconds",
                     handful_page_figure(pilot->seconds));
}

void handful_contents_add_plan(handful_page *page, const handful_planned *plan)
{
    const handful_planned *p = plan;
    json_t *curve = json_array(), *pilots = json_array();
    for (size_t i = 0; i < p->curve_count; i++)
        handful_page_append(page, curve, describe_point(&p->curve[i]));
    for (size_t i = 0; i < p->pilot_count; i++)
        handful_page_append(page, pilots, describe_pilot(&p->pilots[i]));
    handful_page_merge(
        page, page->model,
        json_pack("{s{so sb ss? so so so sb ss? so so so so so so so so so so}}", "plan", "setup",
                  handful_page_setup(page, &p->setup), "cutShort", p->cut_short, "method",
                  p->method, "target", handful_page_figure(p->target), "accuracy",
                  handful_page_figure(p->accuracy), "samples", handful_page_count(p->samples),
                  "outOfReach", p->outcome == HANDFUL_PLAN_OUT_OF_REACH, "doubt", p->doubt, "least",
                  handful_page_count(p->least), "likely", handful_page_count(p->likely), "size",
                  handful_page_count(p->size), "seconds", handful_page_figure(p->seconds),
                  "wholeSeconds", handful_page_figure(p->whole_seconds), "curve", curve, "pilots",
                  pilots, "confirmed", handful_page_figure(p->confirmed), "fewJudges",
                  handful_page_count(p->few_judges), "unjudged",
                  handful_page_count(p->unjudged_classes)));
}

handful_status handful_contents_planned(handful_page *page, const void *result, handful_error *err)
{
    const handful_planned *plan = result;
    handful_page_introduce(page, "plan", &plan->setup.embedding);
    handful_contents_add_plan(page, plan);
    return handful_pool_status(&page->pool, HANDFUL_OK, err);
}

static json_t *describe_check(handful_predictor_check check)
{
    return json_pack("{so so}", "accuracy", handful_page_figure(check.classifier_accuracy),
                     "rSquared", handful_page_figure(check.r_squared));
}

handful_status handful_contents_verdicts(handful_page *page, const void *result, handful_error *err)
{
    const handful_verdicts *v = result;
    handful_page_introduce_training(page, "verdicts", &v->setup);
    json_t *verdicts = json_array();
    for (const handful_verdict *one = v->verdicts; one < v->verdicts + v->count; one++)
        handful_page_append(page, verdicts,
                            json_pack("{so so so so sb}", "name", handful_page_name(one->name),
                                      "share", handful_page_figure(one->share), "probability",
                                      handful_page_figure(one->probability), "relative",
                                      describe_band(one->relative), "outside", one->outside));
    json_t *runs = json_array();
    for (const handful_hindsight *one = v->hindsight; one < v->hindsight + v->runs; one++)
        handful_page_append(page, runs,
                            json_pack("{so so so}", "early", handful_page_figure(one->early),
                                      "relative", handful_page_figure(one->relative), "predicted",
                                      handful_page_figure(one->predicted)));
    handful_page_merge(page, page->model,
                       json_pack("{sf so so so so so}", "bar", HANDFUL_VERDICT_BAR, "runs", runs,
                                 "reaching", handful_page_count(v->reaching), "check",
                                 describe_check(v->check), "shareAlone",
                                 describe_check(v->share_alone), "verdicts", verdicts));
    return handful_pool_status(&page->pool, HANDFUL_OK, err);
}

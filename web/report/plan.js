// The pages about how much is enough: a plan, and verdicts on subsets.

function planAnswer({ setup, target, accuracy, size, samples, outOfReach }) {
  const goal = `For ${netOf(setup)} to reach ${roundPercent(target + accuracy)} ${target ? "of the whole set's " : ""}${metricOf(setup)}`;
  if (size === 0)
    return `${goal}, ${outOfReach ? "more labels alone are unlikely to do" : "no number of labels can be promised"}.`;
  if (size > samples)
    return `${goal}, label ${whole(size - samples)} more than these ${whole(samples)}.`;
  return `${goal}, keep ${whole(size)} of ${counted(samples, noun)} (${portion(size, samples)}).`;
}

function planFigure(plan) {
  const { curve, pilots } = plan;
  const view = (name, field, y, goal) => {
    const part = (points) => points.map((point) => ({ x: point.size, ...point[field] }));
    const measured = curve.filter((point) => !point.extrapolated);
    const beyond = curve.slice(Math.max(measured.length - 1, 0));
    const runs = pilots.map((pilot) => ({
      x: pilot.size,
      y: pilot[field],
      text: `${whole(pilot.size)}: ${percent(pilot[field])}`,
    }));
    return {
      name,
      x: { title: `Training ${noun}s`, log: true, whole: true, format: whole },
      y,
      height: 400,
      series: [
        {
          name: plan.method ? "Pilot runs" : "Imported runs",
          kind: "dots",
          colour: seriesColour(1),
          shape: 0,
          points: runs,
        },
        measured.length > 0 && { name: "Expected", colour: ACCENT, points: part(measured) },
        beyond.length > 1 && {
          name: "Extrapolated",
          colour: ACCENT,
          dashed: true,
          points: part(beyond),
        },
      ].filter(Boolean),
      rules: [
        goal > 0 && { y: goal, name: `Goal: ${roundPercent(goal)}` },
        plan.size > 0 && { x: plan.size, name: counted(plan.size, noun) },
      ].filter(Boolean),
    };
  };
  const views = [
    view("Accuracy", "accuracy", accuracyAxis(plan.setup), plan.accuracy),
    view(
      "Relative",
      "relative",
      { ...SHARES, top: Infinity, title: "Share of the whole set's accuracy" },
      plan.target,
    ),
  ];
  if (plan.target && curve.length > 0) views.reverse();
  const note =
    curve.length > 0
      ? "The band should hold 8 runs in 10. The answer is where its bottom meets the goal."
      : "The runs give no curve.";
  return figureOfViews({ title: "Accuracy against size", note }, views, drawChart);
}

function planPage() {
  const plan = model.plan;
  // A row for each doubling, and for the answer and the whole set.
  let next = 0;
  const listed = plan.curve.filter(({ size }) => {
    const wanted = size >= next || size === plan.size || size === plan.samples;
    if (wanted) next = 2 * size;
    return wanted;
  });
  const band = ({ low, y, high }) => [
    percent(y),
    html("span", { class: "note" }, ` ${percent(low)} to ${percent(high)}`),
  ];
  const cells = (point) => [
    html(
      point.size === plan.size ? "b" : "span",
      {},
      whole(point.size),
      point.extrapolated && html("span", { class: "note" }, " extrapolated"),
    ),
    portion(point.size, plan.samples),
    band(point.accuracy),
    band(point.relative),
    duration(point.seconds),
  ];
  const headings = [
    "Size",
    "Share",
    capital(metricOf(plan.setup)),
    "Of the whole set's",
    "Training",
  ];
  return {
    answer: planAnswer(plan),
    lead: sentences(
      plan.doubt &&
        (plan.outOfReach
          ? `By the pilots, ${plan.doubt}.`
          : `The pilots cannot tell${plan.size ? ", so this errs toward more" : ""}: ${plan.doubt}.`),
      plan.size > 0 && plan.size === plan.curve[0]?.size && "Nothing smaller was tried.",
      plan.confirmed > 0 &&
        `On samples outside it, that very subset reached ${percent(plan.confirmed)} of the whole set's accuracy.`,
      plan.fewJudges > 0 &&
        `The band is wide, since groups, near-copies or rare classes make the held-out samples count as only ${whole(plan.fewJudges)}.`,
      plan.unjudged > 0 && `Classes that are too small to judge, and so do not count: ${whole(plan.unjudged)}.`,
      plan.cutShort && "The time limit cut the pilots short.",
      plan.method && `The subsets are chosen by ${plan.method}.`,
      plan.setup.regimen === "linear"
        ? "This holds only for a linear head on these features: a network trained from scratch needs far more."
        : `This holds only for ${plan.setup.regimen}.`,
    ),
    facts: [
      plan.size > 0 && ["Enough", whole(plan.size)],
      plan.likely > 0 && ["As likely to do as not", whole(plan.likely)],
      plan.least > 0 && ["Unlikely to do below", whole(plan.least)],
      plan.wholeSeconds - plan.seconds >= 1 &&
        known(plan.seconds) && ["Saved on each run", duration(plan.wholeSeconds - plan.seconds)],
      [plan.method ? "Pilot runs" : "Imported runs", whole(plan.pilots.length)],
    ],
    body: [
      row(planFigure(plan)),
      listed.length > 0 &&
        row(card({ title: "What to expect" }, table(headings, listed.map(cells)))),
    ],
  };
}

const RELATIVE = { format: roundPercent, title: "Share of the whole set's accuracy" };

// A dot for each finished run that has an x.
const runDots = (x) => ({
  kind: "dots",
  colour: ACCENT,
  shape: 0,
  points: model.runs.map((run) => ({ x: x(run), y: run.relative })).filter(({ x }) => known(x)),
});

function earlyFigure() {
  const view = (name, x, transform) => ({
    name,
    x,
    y: RELATIVE,
    series: [runDots((run) => transform(run.early))],
    rules: [{ y: model.bar, name: "Goal" }],
  });
  const title = "validation accuracy after the first epochs";
  const logit = (p) => (p > 0 && p < 1 ? Math.log(p / (1 - p)) : null);
  const views = [
    view("Accuracy", { ...SHARES, title: capital(title) }, (p) => p),
    view("Logit", { format: short, title: `Logit of the ${title}` }, logit),
  ];
  return figureOfViews({ title: "How the finished runs ended" }, views, drawChart);
}

function hindsightFigure() {
  const dots = { ...runDots((run) => run.predicted), name: "Runs that reached the goal" };
  if (dots.points.length === 0) return false;
  const ends = [least, most].map((end) => end(dots.points.map(({ y }) => y)));
  const exact = { name: "Exact", colour: MUTED, dashed: true, points: ends.map((y) => ({ x: y, y })) };
  const about = { title: "Predicted and measured", note: "Each by a fit without its subset." };
  const chart = { x: { ...RELATIVE, title: "Predicted" }, y: RELATIVE, series: [dots, exact] };
  return figure(about, (width) => drawChart(chart, width));
}

function verdictsPage() {
  const { verdicts, check, shareAlone, setup } = model;
  const goal = `${roundPercent(model.bar)} of the whole set's ${metricOf(setup)}`;
  const passing = verdicts.filter((verdict) => verdict.probability >= 0.5);
  const dots = (point) => [
    {
      kind: "dots",
      whiskers: true,
      colour: ACCENT,
      shape: 0,
      points: verdicts.map((v) => ({ x: v.share, text: v.name, ...point(v) })),
    },
  ];
  const x = { ...SHARES, title: "Share kept", zero: true };
  const chart = (title, y, series, rule) =>
    figure({ title }, (width) => drawChart({ x, y, series, rules: [rule] }, width));
  const cells = (v) => [
    v.name,
    percent(v.share) + (v.outside ? " (beyond the runs: a guess)" : ""),
    percent(v.probability),
    known(v.relative.y)
      ? `${percent(v.relative.y)} (${percent(v.relative.low)} to ${percent(v.relative.high)})`
      : "–",
  ];
  const fit = orDash((value) => value.toFixed(2));
  const checks = [
    ["The share and the first epochs", check],
    ["The share alone", shareAlone],
  ];
  return {
    answer:
      verdicts.length === 1
        ? `${verdicts[0].name} is ${passing.length ? "likely" : "unlikely"} to reach ${goal}.`
        : `${whole(passing.length)} of ${counted(verdicts.length, "subset")} ${passing.length === 1 ? "is" : "are"} likely to reach ${goal}.`,
    lead: `Predicted from the first epochs. This holds only for ${setup.regimen}.`,
    facts: [
      verdicts.length === 1 && ["Probability", percent(verdicts[0].probability)],
      ["Finished runs learnt from", whole(model.runs.length)],
      ["Of those, reached the goal", whole(model.reaching)],
    ],
    body: [
      row(
        chart(
          "Chance of reaching the goal",
          { ...SHARES, zero: true, title: "Probability" },
          dots((v) => ({ y: v.probability })),
          { y: 0.5, name: "Even" },
        ),
        verdicts.some((v) => known(v.relative.y)) &&
          chart(
            "Predicted accuracy",
            RELATIVE,
            dots((v) => v.relative),
            { y: model.bar, name: "Goal" },
          ),
      ),
      row(
        card(
          { title: "Verdicts" },
          table(["Subset", "Share kept", "Probability", "Of the whole set's"], verdicts.map(cells)),
        ),
      ),
      row(earlyFigure(), hindsightFigure()),
      row(
        card(
          {
            title: "How good the predictor is",
            note: "On finished runs that it was not fitted on.",
          },
          table(
            ["Inputs", "Verdicts right", "R²"],
            checks.map(([name, one]) => [name, percent(one.accuracy), fit(one.rSquared)]),
          ),
        ),
      ),
    ],
  };
}

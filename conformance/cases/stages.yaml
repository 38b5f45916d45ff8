# Every stage, on every kind of target, so that a failure points to its stage.
#
# A group calls one R function. Each of its cases is named arguments, where "@name" is an input
# from data.yaml and "=id" is what R gave for an earlier case. With `each`, the cases are repeated
# with "$" replaced by each item. The keys `difference` and `ours` are explained in differences.yaml.

- function: boxplot.stats
  each: &all
    - &spread [two, three, three-low-tie, three-high-tie, four, five, six, seven, no-outliers,
       on-the-fences, outliers-both-sides, median-is-minimum, median-is-maximum, right-99,
       right-100, right-101, right-102, left-99, left-100, left-101, left-102, normal, uniform,
       heavy-tails, rounded, counts, ratings, binary, zero-inflated, censored-above, censored-below,
       offset-1e6, offset-1e9, timestamps, tiny-scale, huge-scale, long-right]
    - &tied [one, two-equal, one-spike, mostly-zero, constant-100, constant-101, zero-dominated]
    - [long-ties, long-counts]
  cases:
    default: {x: "@$"}

- function: mc
  each: *all
  cases:
    default: {x: "@$"}

- function: adjboxStats
  each: *all
  cases:
    default: {x: "@$"}

- function: phi.control
  each: *all
  cases:
    both: {y: "@$"}
    high: {y: "@$", extr.type: high}
    low: {y: "@$", extr.type: low}
    standard: {y: "@$", asym: false}

- function: phi
  each: *spread
  cases:
    both: {y: "@$", phi.parms: "=phi.control/both/$"}
    standard: {y: "@$", phi.parms: "=phi.control/standard/$"}

- function: phi
  each: *tied
  cases:
    low: {y: "@$", phi.parms: "=phi.control/low/$"}
    both:
      y: "@$"
      phi.parms: "=phi.control/both/$"
      difference: median-marked-extreme
      ours: {r: "ifelse(y == median(y), 0, iron)", warning: falls on the median}

- function: ser
  each: *spread
  cases:
    half: {trues: "@$", preds: "@$~", ph: "=phi.control/both/$", t: 0.5}

- function: sera
  each: *spread
  cases:
    curve: {trues: "@$", preds: "@$~", phi.trues: "=phi/both/$", step: 0.05, return.err: true}
    both: {trues: "@$", preds: "@$~", ph: "=phi.control/both/$"}
    high: {trues: "@$", preds: "@$~", ph: "=phi.control/high/$"}

- function: eval.stats
  each: *spread
  cases:
    fitted:
      formula: {formula: "y ~ ."}
      train: {frame: {y: "@$"}}
      test: {frame: {x: "@$~", y: "@$"}}
      y_pred: "@$~"

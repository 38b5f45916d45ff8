# Every argument of every function, and the input that R refuses.

- function: mc
  each: [four, right-100, left-102, counts]
  cases:
    reflected: {x: "@$", doReflect: true}
    unreflected: {x: "@$", doReflect: false}
- function: mc
  cases:
    missing-dropped: {x: "@with-missing", na.rm: true}
    scale-just-above-0: {x: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7]}

- function: boxplot.stats
  each: &few [seven, outliers-both-sides, left-101, with-missing]
  cases:
    coef-0: {x: "@$", coef: 0}
    coef-small: {x: "@$", coef: 0.05}
    coef-3: {x: "@$", coef: 3}
- function: adjboxStats
  each: *few
  cases:
    coef-0: {x: "@$", coef: 0}
    coef-3: {x: "@$", coef: 3}
    exponents: {x: "@$", a: -3.5, b: 4}
- function: boxplot.stats
  cases:
    negative-coef: {x: "@seven", coef: -1}
- function: adjboxStats
  cases:
    negative-coef: {x: "@seven", coef: -1}

- function: phi.control
  each: [seven, outliers-both-sides, left-101, counts]
  cases:
    standard-high: {y: "@$", asym: false, extr.type: high}
    standard-low: {y: "@$", asym: false, extr.type: low}
    standard-coef-0: {y: "@$", asym: false, coef: 0}
    standard-coef-3: {y: "@$", asym: false, coef: 3}
    coef-half: {y: "@$", method: extremes, extr.type: both, coef: 0.5}
    settings-in-a-list: {y: "@$", phi.parms: {list: {method: extremes, extr.type: high}}}

- function: phi.control
  shared: {y: "@seven", method: range}
  cases:
    ramp: {control.pts: {matrix: [[3, 0], [7, 1]]}}
    plateau-then-ramp: {control.pts: {matrix: [[3, 0], [6, 0], [7, 1]]}}
    air-quality: {control.pts: {matrix: [[1.1, 0, 0], [3.7, 0, 0], [5, 1, 0]]}}
    unsorted: {control.pts: {matrix: [[9, 1], [1, 0], [4, 0.25]]}}
    falling: {control.pts: {matrix: [[0, 1], [2, 0.6], [5, 0.5], [12, 0]]}}
    steep-inner-slope: {control.pts: {matrix: [[0, 0, 0], [5, 0.5, 4], [10, 1, 0]]}}
    opposed-inner-slope: {control.pts: {matrix: [[0, 0, 0], [5, 0.5, -0.1], [10, 1, 0]]}}
    flat-with-slopes: {control.pts: {matrix: [[0, 0.5, 1], [10, 0.5, -2]]}}
    level-peak: {control.pts: {matrix: [[0, 0.1, 0], [5, 0.9, 0], [7, 0.2, 0]]}}
    single-point: {control.pts: {matrix: [[4, 0.3, 0]]}}
    valley: {control.pts: {matrix: [[0, 1], [10, 0], [11, 1]]}}
    peak: {control.pts: {matrix: [[0, 0], [3, 1], [12, 0]]}}
    zigzag: {control.pts: {matrix: [[0, 0], [1, 1], [3, 0], [4, 1], [9, 0], [10, 1]]}}
    end-slopes: {control.pts: {matrix: [[2, 0, 0.1], [8, 1, 0.2]]}}
    opposed-end-slopes: {control.pts: {matrix: [[2, 1, 0.1], [8, 0, 0.9]]}}
    single-sloped-point: {control.pts: {matrix: [[4, 0.3, 0.1]]}}
    extr-type-unused: {control.pts: {matrix: [[3, 0], [7, 1]]}, extr.type: low}
    points-of-a-control: {control.pts: "=phi.control/unsorted"}
    no-points: {}
    flat-points: {control.pts: [3, 0, 0, 7, 1, 0]}
    one-column: {control.pts: {matrix: [[3], [7]]}}
    four-columns: {control.pts: {matrix: [[3, 0, 0, 0], [7, 1, 0, 0]]}}
    adjacent-duplicates: {control.pts: {matrix: [[3, 0], [3, 1]]}}
    missing-value: {control.pts: {matrix: [[3, 0], [NA, 1]]}}
    missing-relevance: {control.pts: {matrix: [[3, 0], [7, NA]]}}
    relevance-above-1: {control.pts: {matrix: [[3, 0], [7, 1.5]]}}
    relevance-below-0: {control.pts: {matrix: [[3, -0.1], [7, 1]]}}

- function: phi.control
  cases:
    missing-dropped: {y: "@with-missing"}
    scale-of-0: {y: "@almost-constant"}
    range-in-a-list:
      y: "@seven"
      phi.parms: {list: {method: range, control.pts: {matrix: [[3, 0], [7, 1]]}}}
    unknown-method: {y: "@seven", method: histogram}
    unknown-extr-type: {y: "@seven", extr.type: top}
    negative-coef: {y: "@seven", coef: -1}
    text: {y: {text: [a, b, c]}}
    no-target: {}

- function: phi.extremes
  cases:
    default: {y: "@seven"}
    every-argument: {y: "@left-100", extr.type: low, coef: 2, asym: false}
- function: phi.range
  cases:
    two-columns: {y: "@seven", control.pts: {matrix: [[1, 0], [2, 0.1], [6, 1]]}}
    three-columns: {y: "@seven", control.pts: {matrix: [[6, 1, 0], [1, 0, 0]]}}

- function: phi
  each: [ramp, plateau-then-ramp, air-quality, unsorted, falling, steep-inner-slope,
         opposed-inner-slope, flat-with-slopes, level-peak, single-point]
  cases:
    range: {y: "@sweep", phi.parms: "=phi.control/$"}
- function: phi
  cases:
    fitted-on-itself: {y: "@seven"}
    new-values: {y: "@sweep", phi.parms: "=phi.control/both/seven"}
    high-only: {y: "@sweep", phi.parms: "=phi.control/high/seven"}
    low-only: {y: "@sweep", phi.parms: "=phi.control/low/seven"}
    low-point-on-median: {y: "@sweep", phi.parms: "=phi.control/high/median-is-minimum"}
    far-outside: {y: [-1.0e+200, 1.0e+200], phi.parms: "=phi.control/both/seven"}
    scalar: {y: 6.5, phi.parms: "=phi.control/ramp"}
    empty: {y: [], phi.parms: "=phi.control/ramp"}
    missing: {y: [1, NA], phi.parms: "=phi.control/ramp"}
    infinite: {y: [1, Inf], phi.parms: "=phi.control/ramp"}

- function: ser
  shared: &seven {trues: "@seven", preds: "@seven~", ph: "=phi.control/both/seven"}
  cases:
    default: {}
    t-1: {t: 1}
    t-above-1: {t: 1.5}
    t-negative: {t: -1}
    relevance-wins: {phi.trues: [0, 0, 0.3, 0.3, 0.29, 1, 1], t: 0.3}
    infinite-prediction-counted: {preds: [1, 2, 3, 4, 5, 7, Inf], t: 0.9}
    infinite-prediction-left-out: {preds: [1, 2, 3, Inf, 5, 7, 31], t: 0.9}
    scalar-at-0: {preds: 3, difference: recycling, ours: {r: "sum((trues - preds)^2)"}}
    no-relevance: {ph: null}

- function: sera
  shared: *seven
  cases:
    plus-one: {preds: [2, 3, 4, 5, 6, 8, 31]}
    perfect: {preds: "@seven"}
    scalar: {preds: 4.5}
    one-column: {preds: {frame: {only: "@seven~"}}}
    named-models: {preds: &models {frame: {noisy: "@seven~", flat: [4, 4, 4, 4, 4, 4, 4]}}}
    unnamed-models: {preds: {matrix: [[1, 2], [2, 2], [3, 5], [4, 4], [6, 5], [7, 9], [20, 31]]}}
    models-curve: {preds: *models, return.err: true}
    norm: {norm: true}
    models-norm: {preds: *models, norm: true}
    models-norm-curve: {preds: *models, norm: true, return.err: true, step: 0.1}
    name-without-plot: {m.name: tree, pl: false}
    plotted: {pl: true, m.name: tree}
    relevance-wins: {phi.trues: [0, 0, 0.3, 0.3, 0.29, 1, 1]}
    relevance-outside-by-rounding: {phi.trues: [-1.0e-9, -1.0e-17, 0, 0.5, 1, 1.0000001, 1]}
    rounding-and-norm: {phi.trues: [-1.0e-17, 0, 0, 0.5, 1, 1, 1.0000001], norm: true, return.err: true, step: 0.25}
    relevance-outside-unit-range:
      phi.trues: [-0.2, -1.0e-17, 0, 0.5, 1, 1.0001, 7]
      difference: outside-unit-range
      ours: {error: must lie from 0 to 1}
    outside-and-norm:
      phi.trues: [-0.2, 0, 0, 0.5, 1, 1, 7]
      norm: true
      return.err: true
      step: 0.25
      difference: outside-unit-range
      ours: {error: must lie from 0 to 1}
    infinite-prediction: {preds: [1, 2, 3, Inf, 5, 7, 31]}
    infinite-second-model: {preds: {frame: {a: "@seven~", b: [-Inf, 2, 3, 4, 5, 7, 31]}}, norm: true}
    infinite-prediction-curve: {preds: [1, 2, 3, 4, Inf, 7, 31], return.err: true, step: 0.02}
    step-0.0001: {step: 0.0001}
    step-0.003: {step: 0.003}
    step-0.01: {step: 0.01, return.err: true}
    step-0.07: {step: 0.07, return.err: true}
    step-0.3: {step: 0.3, return.err: true}
    step-third: {step: 0.3333333333333333, return.err: true}
    step-overshoots-1: {step: 0.100000000000001, return.err: true}
    step-0.5: {step: 0.5, return.err: true}
    step-too-large: {step: 0.51}
    step-0: {step: 0}
    step-negative: {step: -0.1}
    step-too-small: {step: 1.0e-12}
    no-relevance: {ph: null}
    text-predictions: {preds: {text: [a, b, c, d, e, f, g]}}
    lengths-that-cannot-recycle: {preds: [1, 2, 3]}

- function: sera
  each: [thousandths, thresholds, just-below-thresholds, just-above-thresholds]
  shared: {trues: "@$", preds: "@$~", phi.trues: "@$"}
  cases:
    on-thresholds: {return.err: true}
    on-hundredths: {step: 0.01}
    on-tenths: {step: 0.1, return.err: true}
- function: ser
  each: [thousandths, thresholds, just-below-thresholds, just-above-thresholds]
  cases:
    on-thresholds: {trues: "@$", preds: "@$~", phi.trues: "@$", t: 0.7}
- function: sera
  shared: {trues: [0], preds: [1]}
  cases:
    unit-error-at-0: {phi.trues: [0]}
    unit-error-at-0.5: {phi.trues: [0.5]}
    unit-error-at-0.7: {phi.trues: [0.7]}
    unit-error-just-under-1: {phi.trues: [0.9999999999999999]}
    unit-error-at-1: {phi.trues: [1]}

- function: eval.stats
  shared:
    formula: {formula: "y ~ ."}
    train: {frame: {y: "@right-101"}}
    test: {frame: {y: "@right-99"}}
    y_pred: "@right-99~"
  cases:
    held-out: {}
    cf-3: {cf: 3}
    given-control: {phi.parms: "=phi.control/ramp"}
    given-control-and-cf: {phi.parms: "=phi.control/ramp", cf: 3}
    named-predictors: {formula: {formula: "y ~ x1 + log(x2)"}}
    missing-in-train: {train: {frame: {y: "@with-missing"}}}
    constant-predictions: {test: {frame: {y: "@three"}}, y_pred: [0.1, 0.1, 0.1]}
    infinite-prediction: {test: {frame: {y: "@three"}}, y_pred: [1, Inf, 3]}
    unknown-response: {formula: {formula: "z ~ ."}}

- {function: mae, each: &metric-data [one, seven, offset-1e9, tiny-scale], cases: &pair {pair: {trues: "@$", preds: "@$~"}}}
- {function: mse, each: *metric-data, cases: *pair}
- {function: rmse, each: *metric-data, cases: *pair}
- {function: corr, each: *metric-data, cases: *pair}
- {function: bias, each: *metric-data, cases: *pair}
- {function: variance, each: *metric-data, cases: {noisy: {preds: "@$~"}}}
- {function: mae, cases: {scalar: {trues: "@seven", preds: 3}}}
- {function: corr, cases: {constant-target: {trues: "@constant-100", preds: "@right-100"}}}
- {function: bias, cases: {errors-cancel: {trues: [0, 0, 0, 0], preds: [1024, 0.1, -1024, 0.2]}}}
- {function: variance, cases: {constant: {preds: [0.1, 0.1, 0.1]}}}

# Where iron_py departs from IRon on purpose. IRon's answer is stored as for any case, and `ours`
# says what iron_py must do instead:
#   r        an R expression for the value, which sees the arguments and IRon's answer, `iron`
#   error    words that its error contains
#   warning  words that its RelevanceWarning contains
#   options  further arguments for iron_py

- function: phi
  each: [valley, peak, zigzag, end-slopes, opposed-end-slopes, single-sloped-point]
  cases:
    clipped:
      y: "@sweep"
      phi.parms: "=phi.control/$"
      difference: outside-unit-range
      ours: {r: "pmin(pmax(iron, 0), 1)", warning: clipped}
- function: sera
  each: [valley, zigzag, end-slopes]
  cases:
    clipped:
      trues: "@sweep"
      preds: "@sweep~"
      ph: "=phi.control/$"
      difference: outside-unit-range
      ours: {r: "sera(trues, preds, pmin(pmax(phi(trues, ph), 0), 1))", warning: clipped}

- function: sera
  each: [one-spike, mostly-zero, zero-dominated]
  shared:
    trues: "@$"
    preds: "@$~"
    difference: median-marked-extreme
    ours: {r: "sera(trues, preds, as.numeric(trues != 0))", warning: falls on the median}
  cases:
    both: {ph: "=phi.control/both/$"}
    high: {ph: "=phi.control/high/$"}
    standard: {ph: "=phi.control/standard/$"}
- function: phi
  cases:
    share-of-ties:
      y: "@mostly-zero"
      difference: median-marked-extreme
      ours: {r: "as.numeric(y != 0)", warning: 80.0%}

- function: sera
  shared: &three {trues: [1, 2, 9], preds: [2, 4, 6], phi.trues: [0.2, 0.5, 1], difference: missing-values}
  cases:
    missing-true: {trues: [1, 2, NA], ours: {error: trues has missing}}
    missing-prediction: {preds: [2, 4, NA], ours: {error: preds has missing}}
    missing-relevance: {phi.trues: [0.2, NA, 1], ours: {error: phi_trues has missing}}
    missing-omitted:
      preds: {frame: {a: [2, 4, 6], b: [NA, 3, 9]}}
      ours: {options: {nan_policy: omit}, r: "sera(trues[-1], preds[-1, ], phi.trues[-1])"}
- function: ser
  shared: *three
  cases:
    missing-prediction: {preds: [2, 4, NA], ours: {error: preds has missing}}
    missing-below-cut-off: {preds: [NA, 4, 6], t: 0.9, ours: {error: preds has missing}}
    missing-relevance: {phi.trues: [0.2, NA, 1], ours: {error: phi_trues has missing}}
- function: mc
  cases:
    missing: {x: "@with-missing", difference: missing-values, ours: {error: na_rm=True}}
- function: mse
  cases:
    missing: {trues: [1, 2], preds: [1, NA], difference: missing-values, ours: {error: preds has missing}}

- function: sera
  shared: &recycled {trues: [1, 2, 9], preds: [2, 4, 6], phi.trues: [0.2, 0.5, 1], difference: recycling}
  cases: &lengths
    twice-the-predictions: {preds: [2, 4, 6, 1, 1, 1], ours: {error: 6 rows but the target has 3}}
    one-relevance: {phi.trues: [1], ours: {error: 1 rows but the target has 3}}
- {function: ser, shared: *recycled, cases: *lengths}
- function: mae
  cases:
    recycled: {trues: [1, 2], preds: [1, 2, 3, 4], difference: recycling, ours: {error: 4 rows}}

- function: phi.control
  shared: {y: "@seven", difference: ignored-arguments}
  cases:
    points-without-range: {control.pts: {matrix: [[3, 0], [7, 1]]}, ours: {error: "method='range'"}}
    distant-duplicates:
      method: range
      control.pts: {matrix: [[3, 0, 0], [7, 1, 0], [3, 1, 0]]}
      ours: {error: duplicate values}
- function: phi
  cases:
    factor:
      y: {factor: [10, 20, 30]}
      phi.parms: "=phi.control/ramp"
      difference: ignored-arguments
      ours: {error: must be numeric}
- function: sera
  cases:
    control-as-relevance:
      trues: [1, 2, 3, 4, 5, 6, 7, 8, 30]
      preds: "@no-outliers"
      phi.trues: "=phi.control/both/seven"
      difference: ignored-arguments
      ours: {r: "IRon::sera(trues, preds, ph = phi.trues)"}

- function: phi.control
  shared: {y: "@right-101", difference: refit-forgets-settings}
  cases:
    refit-high: {phi.parms: "=phi.control/high/seven", ours: {r: "phi.control(y, extr.type = 'high')"}}
    refit-low: {phi.parms: "=phi.control/low/seven", ours: {r: "phi.control(y, extr.type = 'low')"}}
    refit-range: {phi.parms: "=phi.control/unsorted", ours: {r: phi.parms}}

- function: mc
  shared: {difference: medcouple-rounding}
  cases:
    near-tie: {x: [0.4, 0.7, 0.7000000000000001, 0.8], ours: {r: "mc(round(x, 10))"}}
    near-ties: {x: [0.1, 0.3, 0.30000000000000004, 0.3, 0.5, 0.9], ours: {r: "mc(round(x, 10))"}}
    far-outlier: {x: [1, 2, 4, 1.0e+15], ours: &unclamped {r: "mc(x, c.huberize = Inf)"}}
    # With 15 of 16 values equal, robustbase's scale is 0, and every other value is past 1e11 of it.
    scale-of-0: {x: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7], ours: *unclamped}
    scale-of-0-long: {x: "@almost-constant", ours: *unclamped}
- function: phi.control
  cases:
    near-tie:
      y: [0.4, 0.7, 0.7000000000000001, 0.8]
      difference: medcouple-rounding
      ours: {options: {as_iron: true}, r: "phi.control(round(y, 10))", warning: cannot be reproduced}

- function: phi.control
  cases:
    infinite-target:
      y: [1, 2, 3, 4, Inf]
      extr.type: low
      difference: out-of-range-numbers
      ours: {error: infinite}
- function: phi
  shared: {difference: out-of-range-numbers, ours: {error: Rescale}}
  cases:
    scale-too-large: {y: [1.0e+120, 2.0e+120, 4.0e+120, 9.0e+120]}
    scale-too-small: {y: [1.0e-120, 2.0e-120, 4.0e-120, 9.0e-120]}
- function: sera
  shared: {phi.trues: [0.5, 1], difference: out-of-range-numbers}
  cases:
    infinite-target: {trues: [1, Inf], preds: [1, 2], ours: {error: trues has infinite}}
    squares-overflow: {trues: [1.0e+200, 2.0e+200], preds: [0, 0], ours: {error: Rescale}}
    squares-underflow: {trues: [1.0e-200, 2.0e-200], preds: [0, 0], ours: {error: Rescale}}
    norm-of-perfect: {trues: [1, 2], preds: [1, 2], norm: true, ours: {error: norm=True}}

# These two are not differences in what is computed: IRon gives nothing usable.
- function: phi.control
  shared: {difference: early-error}
  cases:
    empty: {y: [], ours: {error: empty}}
    coef-0: {y: "@seven", coef: 0, ours: {error: coef=0}}
- function: sera
  cases:
    empty: {trues: [], preds: [], phi.trues: [], difference: early-error, ours: {error: empty}}
- function: eval.stats
  cases:
    transformed-response:
      formula: {formula: "log(y) ~ ."}
      train: {frame: {x: "@seven~", y: "@seven"}}
      test: {frame: {x: "@seven~", y: "@seven"}}
      y_pred: "@seven~"
      difference: early-error
      ours: {error: transformed response}
- function: phi.control
  shared: {difference: needless-failure}
  cases:
    missing-one-sided: {y: "@with-missing", extr.type: high, ours: {r: "phi.control(y[!is.na(y)], extr.type = 'high')"}}
    range-without-target:
      method: range
      control.pts: {matrix: [[3, 0], [7, 1]]}
      ours: {r: "phi.control(0, method = 'range', control.pts = control.pts)"}

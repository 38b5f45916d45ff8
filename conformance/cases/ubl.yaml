# UBL and uba, through the expressions in ubl.py. stages.yaml explains the form, and
# differences.yaml the key `ours`. Here `r` has again(...), the same call with other arguments.

- function: util
  each: [right-101, heavy-tails, normal, rounded, outliers-both-sides, offset-1e6, tiny-scale]
  shared: {y: "@$", ypred: "@$~"}
  cases:
    fitted: {event.thr: 0.7}
    options: {phi.parms: "=phi.control/standard/$", p: 0.8, event.thr: 0.4, beta: 2}

# The grid holds every edge and peak of these controls.
- function: util
  each: [grid, grid~, grid-reversed]
  shared: {y: "@grid", ypred: "@$", p: 0.3, event.thr: 0.6, beta: 0.5}
  cases:
    rising: {phi.parms: &rising {list: {method: range, npts: [2], control.pts: [1, 0, 0, 8, 1, 0]}}}
    valley: {phi.parms: {list: {method: range, npts: [3], control.pts: [0, 1, 0, 3, 0, 0, 10, 1, 0]}}}
    peak: {phi.parms: {list: {method: range, npts: [3], control.pts: [0, 0, 0, 3, 1, 0, 10, 0, 0]}}}
    many: {phi.parms: {list: {method: range, npts: [6], control.pts: [0, 0.7, 0, 1, 0.1, 0, 3, 1, 0, 6, 0.2, 0, 7, 0.9, 0, 11, 0, 0]}}}
    plateaus: {phi.parms: {list: {method: range, npts: [7], control.pts: [0, 0, 0, 1, 0, 0, 3, 1, 0, 4, 1, 0, 6, 0.2, 0, 9, 0.2, 0, 10, 1, 0]}}}
    shelf: {phi.parms: {list: {method: range, npts: [4], control.pts: [0, 0, 0, 3, 0.5, 0, 5, 0.5, 0, 10, 1, 0]}}}
    sloped: {phi.parms: {list: {method: range, npts: [3], control.pts: [0, 0, 0, 4, 0.5, 0.15, 10, 1, 0]}}}
    sloped-peak: {phi.parms: {list: {method: range, npts: [4], control.pts: [0, 0, 0, 4, 0.7, 0.1, 6, 0.6, 0, 10, 1, 0]}}}
    sloped-plateau: {phi.parms: {list: {method: range, npts: [3], control.pts: [0, 0, 0, 4, 1, 0.1, 10, 1, 0.1]}}}
    flat: {phi.parms: &flat {list: {method: range, npts: [2], control.pts: [0, 1, 0, 10, 1, 0]}}}
    flat-tolerance: {phi.parms: *flat, tloss: 1.5}
    unused-tolerance: {phi.parms: *rising, tloss: 0.1}
    only-misses: {phi.parms: *rising, p: 1, event.thr: 1}
    only-alarms: {phi.parms: *rising, p: 0, event.thr: 0}

- function: util
  shared: {y: "@grid", ypred: "@grid~"}
  cases:
    defaults: {phi.parms: *rising}
    all-sloped: {y: [1, 3, 5, 7], ypred: [6, 3.5, 1, 7.5], event.thr: 0.5, phi.parms: {list: {method: range, npts: [2], control.pts: [0, 0, 0.1, 8, 1, 0.2]}}}
    falling:
      phi.parms: {list: {method: range, npts: [2], control.pts: [1, 1, 0, 8, 0, 0]}}
      difference: low-side-utility
      ours: {r: "again(y = -y, ypred = -ypred, phi.parms = list(method = 'range', npts = 2, control.pts = c(-8, 0, 0, -1, 1, 0)))"}
    jump:
      y: [-9, -4, -2, 1, 3, 8, 12]
      ypred: [-9, -4, -2, 1, 3, 8, 12]
      phi.parms: {list: {method: extremes, npts: [3], control.pts: [0, 1, 0, 0, 0, 0, 8, 1, 0]}}
      difference: zero-tolerance
      ours: {r: "again(phi.parms = list(method = 'range', npts = 3, control.pts = c(-1, 1, 0, 0, 0, 0, 8, 1, 0)))"}
    none-predicted:
      {y: [1, 5, 9], ypred: [2, 4, 7], phi.parms: *rising, difference: no-events,
       ours: {r: "replace(again(), c('P', 'Fm'), 0)", warning: precision is 0}}
    none-true:
      {y: [2, 4, 7], ypred: [1, 5, 9], phi.parms: *rising, difference: no-events,
       ours: {r: "replace(again(), c('R', 'Fm'), 0)", warning: recall is 0}}

- function: EvalRegressMetrics
  cases:
    recall:
      {y: "@grid", ypred: "@grid~", phi.parms: *rising, event.thr: 0.5, difference: recall-denominator,
       ours: {r: "do.call(util, arguments)[c('P', 'R')]"}}

- function: distances
  each: &numeric [Euclidean, Manhattan, Chebyshev, Canberra, p-norm, HEOM]
  cases:
    real: {dat: &real {frame: {a: "@real-a", b: "@real-b", c: "@real-c"}}, dist: $, p: 3}
    tied: {dat: &tied {frame: {a: "@whole-a", b: "@whole-b"}}, dist: $}
- function: distances
  cases:
    labels: {dat: &labels {frame: {g: {factor: "@whole-a"}, h: {factor: "@whole-b"}}}, dist: Overlap}
    mixed: {dat: &mixed {frame: {a: "@real-a", g: {factor: "@whole-a"}, b: "@real-b"}}, dist: HEOM}
    constant: {dat: {frame: {a: "@real-a", b: "@constant-14"}}, dist: HEOM}
    fractional-power:
      {dat: *real, dist: p-norm, p: 1.5, difference: whole-power,
       ours: {r: "c(as.matrix(stats::dist(dat, 'minkowski', p = p)))"}}
    zeros:
      {dat: {frame: {a: [0, 0, 2], b: [1, 3, 4]}}, dist: Canberra, difference: needless-failure,
       ours: {r: "again(dat = transform(dat, a = ifelse(a == 0, 1e-300, a)))"}}
- function: neighbours
  each: *numeric
  cases:
    real: {dat: *real, dist: $, p: 3, k: 4}
    tied: {dat: *tied, dist: $, k: 3}
- function: neighbours
  cases:
    labels: {dat: *labels, dist: Overlap, k: 5}
    mixed: {dat: *mixed, dist: HEOM, k: 1}
    all-others: {dat: *tied, dist: Manhattan, k: 13}

- function: sizes
  each: [&both [GaussNoiseRegress, SmoteRegress, SMOGNRegress], RandUnderRegress, RandOverRegress, WERCSRegress]
  shared: {method: $, y: "@spread", thr.rel: 0.5}
  cases:
    fitted-high: {y: "@skewed"}
    fitted-both: {y: "@tails", thr.rel: 0.8}
    two: {rel: &two {matrix: [[4, 0.1, 0], [10, 1, 0]]}}
    three: {rel: &three {matrix: [[0, 1, 0], [3, 0.1, 0], [10, 1, 0]]}, thr.rel: 0.7}
    four: {rel: &four {matrix: [[1, 0.1, 0], [4, 1, 0], [6, 0.1, 0], [10, 1, 0]]}, thr.rel: 0.85}
    five: {rel: &five {matrix: [[0, 1, 0], [2, 0.1, 0], [5, 1, 0], [8, 0.1, 0], [10, 1, 0]]}, thr.rel: 0.8}
    on-threshold: {rel: {matrix: [[4, 0.1, 0], [8, 1, 0]]}, thr.rel: 1}
    extreme-two: {rel: *two, C.perc: extreme}
    extreme-three: {rel: *three, thr.rel: 0.7, C.perc: extreme}
    extreme-five: {rel: *five, thr.rel: 0.8, C.perc: extreme}
- function: sizes
  each: [*both, WERCSRegress]
  shared: {method: $, y: "@spread", thr.rel: 0.8}
  cases:
    list-two: {rel: *two, C.perc: [0.37, 3.3]}
    list-five: {rel: *five, C.perc: [2, 1, 0.6, 1.15, 4.1]}
- function: sizes
  each: [*both, RandUnderRegress]
  cases:
    defaults: {method: $, y: "@skewed"}
    replacing: {method: $, y: "@tails", repl: true}
- function: sizes
  shared: {y: "@spread", rel: *five, thr.rel: 0.8}
  cases:
    under-one: {method: RandUnderRegress, C.perc: [0.35]}
    under-each: {method: RandUnderRegress, C.perc: [0.2, 0.9]}
    over-one: {method: RandOverRegress, C.perc: [2.5]}
    over-each: {method: RandOverRegress, C.perc: [1, 3.7, 1.2]}
    over-not-replacing: {method: RandOverRegress, C.perc: [1], repl: false}
    over-too-many: {method: RandOverRegress, C.perc: [2], repl: false}
    short-list: {method: SmoteRegress, C.perc: [2, 0.5]}
    no-rare-bump: {method: SmoteRegress, rel: {matrix: [[0, 0, 0], [90, 1, 0]]}}
- function: sizes
  shared: {method: WERCSRegress, y: "@skewed"}
  cases:
    one-draw: {O: 0.33, U: 0.005}
    no-draws:
      {O: 0.33, U: 0, difference: needless-failure,
       ours: {r: "list(total = again(U = 1.5 / length(y))[['total']] + 1)"}}

- function: sizes
  shared: {y: "@spread", difference: needless-failure}
  cases:
    below-its-share:
      {method: RandUnderRegress, rel: {matrix: [[0, 0, 0], [4, 1, 0]]}, ours: {r: "again(C.perc = 1)"}}
    no-relevance:
      {method: WERCSRegress, rel: {matrix: [[8, 0, 0], [8.001, 1, 0]]}, thr.rel: 0.5,
       ours: {r: "again(rel = replace(rel, 3, 0.01))"}}
    default-distance:
      {method: SmoteRegress, y: "@target", x: {factor: "@label-a"}, rel: *two,
       ours: {r: "again(dist = 'HEOM')"}}
    text:
      method: GaussNoiseRegress
      y: [1, 2, 3, 4, 5, 6, 8, 9, 10]
      x: {text: [a, b, a, a, c, b, a, c, c]}
      rel: *two
      ours: {r: "again(x = factor(x))"}
- function: sizes
  each: [SmoteRegress, SMOGNRegress]
  shared: {method: $, y: "@spread"}
  cases:
    deleted:
      rel: {matrix: [[9.6, 0, 0], [9.8, 1, 0]]}
      k: 2
      C.perc: extreme
      difference: bump-deleted
      # Unrounded, two bumps swap their sizes, scaled to twice the rounded half of all rows.
      ours: {r: "with(again(), again(C.perc = c(round(before[2] * 2 * round(length(y) / 2) / length(y), 2) / before[1], round(after[2] / before[2], 1))))"}
    few-rows:
      {y: [1, 2, 3, 4, 5, 5.5, 6, 9, 10], rel: *two, difference: tiny-bump, ours: {r: "again(k = 1)"}}
- function: sizes
  each: *both
  cases:
    lone-row:
      {method: $, y: [1, 2, 3, 4, 5, 5.5, 6, 10], rel: *two, C.perc: [1, 4], difference: tiny-bump,
       ours: {r: "again(method = 'RandOverRegress', C.perc = 3)", warning: has one row}}

# The mixed table has one column of numbers, since `last-column-only` applies with more.
- function: rows
  each: [*both, RandUnderRegress, RandOverRegress]
  shared: &runs {method: $, runs: 100, rel: *two}
  cases:
    numeric: {dat: &numbers {frame: {a: "@feature-a", b: "@feature-b", y: "@target"}}}
- function: rows
  each: [GaussNoiseRegress, RandUnderRegress, RandOverRegress]
  shared: *runs
  cases:
    mixed: {dat: &table {frame: {g: {factor: "@label-a"}, a: "@feature-a", h: {factor: "@label-b"}, y: "@target"}}}
- function: rows
  each: [SmoteRegress, SMOGNRegress]
  shared: *runs
  cases:
    many: {dat: *numbers, C.perc: [0.5, 7.5]}
    mixed: {dat: *table, dist: HEOM, C.perc: [0.5, 4.5]}
    options: {dat: *numbers, dist: p-norm, p: 3, k: 2, repl: true, C.perc: [0.8, 4.5]}
- function: rows
  each: [WERCSRegress]
  shared: {method: $, runs: 100, dat: {frame: {a: "@feature-a", b: "@target", y: "@feature-b"}}}
  cases:
    numeric: {}
    mixed: {dat: {frame: {g: {factor: "@label-a"}, a: "@feature-a", y: "@feature-b"}}}
    options: {O: 1.5, U: 0.9}
- function: rows
  shared: {runs: 100, rel: *two, dat: *numbers}
  cases:
    many/GaussNoiseRegress: {method: GaussNoiseRegress, C.perc: [0.5, 7.5]}
    noise-options: {method: GaussNoiseRegress, pert: 0.03, repl: true, C.perc: [0.8, 4.5]}
    under-replacing: {method: RandUnderRegress, repl: true, C.perc: [0.8]}
    over-not-replacing: {method: RandOverRegress, repl: false, C.perc: [1]}
    # These points are the automatic ones.
    weighted-points:
      method: WERCSRegress
      dat: {frame: {a: "@seven~", y: "@seven"}}
      rel: {matrix: [[1, 0, 0], [4, 0, 0], [7, 1, 0]]}
      difference: needless-failure
      ours: {r: "again(rel = 'auto')"}
    weighted-bumps: {method: WERCSRegress, thr.rel: 0.5, C.perc: [0.6, 3]}
    # Neighbours are equal in the last column, so R gives each new row the midpoint of two targets.
    column-order:
      method: SmoteRegress
      dat: {frame: {a: "@feature-a", b: "@far-apart", y: "@target"}}
      k: 2
      C.perc: [1, 4]
      difference: last-column-only
      ours: {r: "again(dat = dat[c('b', 'a', 'y')])"}
    # The rare rows are the corners of a cube, equally far apart, so no neighbour is safe.
    more-noise:
      method: SMOGNRegress
      dat:
        frame:
          a: [1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 9, 9, 9, 9]
          b: [3, 1, 4, 1, 5, 9, 0, 0, 9, 9, 0, 0, 9, 9]
          c: [2, 7, 1, 8, 2, 8, 0, 9, 0, 9, 0, 9, 0, 9]
          y: [0, 1, 2, 3, 4, 5, 8, 8.5, 9, 10, 11, 13, 14, 19]
      dist: Chebyshev
      pert: 0.2
      C.perc: [1, 4]
      difference: pert-ignored
      ours: {r: "rows('GaussNoiseRegress', dat, runs, rel = rel, C.perc = C.perc, pert = pert)"}

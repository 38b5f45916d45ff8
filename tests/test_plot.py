import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

import iron_py as ip
from iron_py import plot, study


def test_phi_plot_draws_the_curve_under_an_aligned_boxplot(skewed):
    y, _, ph = skewed
    ax = ip.phi_plot(np.append(y, np.nan), limits=[2, 3])
    ax.figure.canvas.draw()
    curve, points, *limits = ax.lines
    assert np.array_equal(curve.get_ydata(), ip.phi(curve.get_xdata(), ph))
    assert np.array_equal(points.get_xydata(), ph.points[:, :2])
    assert [line.get_xdata()[0] for line in limits] == [2, 3]
    top = ax.figure.axes[1]
    assert top.get_xlim() == ax.get_xlim()
    assert top.get_position().intervalx == pytest.approx(ax.get_position().intervalx)
    box = ip.adjbox_stats(y)
    assert {x for line in top.lines for x in line.get_xdata()} == {*box.stats, *box.out}


def test_sera_draws_the_true_curves(skewed):
    y, preds, ph = skewed
    result = ip.sera(y, {"a": preds, "b": 1}, ph=ph, pl=True, return_err=True)
    ax = plt.gca()
    assert np.array_equal([line.get_ydata() for line in ax.lines], result.errors)
    assert ax.get_legend().texts[0].get_text() == f"a (SERA {result.sera['a']:.5g})"
    assert ip.sera(y, preds, ph=ph, pl=True, m_name="tree") == result.sera["a"]
    assert plt.gca().get_legend().texts[0].get_text().startswith("tree")


def test_crossings_are_marked():
    found = ip.dominance([1, 2, 9], {"a": [1, 2, 8], "b": [3, 2, 9]}, [0.25, 0.5, 1])
    marks = plot.ser_curves(found).lines[-1]
    assert marks.get_xdata().tolist() == found.crossings["a", "b"]
    assert marks.get_ydata().tolist() == [1]  # where b's curve falls through a's


@pytest.mark.parametrize("name", ["_hidden", r"$\broken{$", "from $5 to $9"])
def test_names_are_drawn_literally_on_the_given_axes(name, skewed):
    y, preds, ph = skewed
    for draw in (
        lambda ax: ip.phi_plot(y, xlab=name, ax=ax),
        lambda ax: plot.relevance(y, {name: ph}, ax=ax),
        lambda ax: plot.ser_curves(ip.dominance(y, {name: preds, "b": 1}, ph=ph), ax=ax),
        lambda ax: plot.predictions(y, preds, ph, name=name, ax=ax),
        lambda ax: study.plot_sign_tests({name: study.bayes_sign_test([-3, 0, 2])}, ax=ax),
    ):
        ax, svg = plt.subplots()[1], io.StringIO()
        assert draw(ax) is ax
        with plt.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg, format="svg")
        assert f">{name}" in svg.getvalue()


def test_many_points_are_thinned_but_keep_the_extremes(rng):
    y = rng.lognormal(size=200_000)
    ph = ip.phi_control(y)
    dots = plot.predictions(y, y + rng.normal(size=len(y)), ph).collections[0]
    x = dots.get_offsets()[:, 0].data
    assert len(x) < 60_000  # this tail is compressed, which spreads the bulk over many cells
    assert x.max() == y.max()
    assert np.array_equal(dots.get_array(), ip.phi(x, ph))


def test_a_crossing_is_marked_where_two_sloping_curves_meet():
    # From the cut-off 0.5 to 1, a falls from 10 to 1 and b from 8 to 4.
    found = ip.dominance([0, 0], {"a": [3, 1], "b": [2, 2]}, [0.6, 1], step=0.5)
    assert plot.ser_curves(found).lines[-1].get_ydata() == pytest.approx([10 - 9 * 2 / 5])


def test_sign_test_bars_are_stacked():
    tests = {"t": study.bayes_sign_test([-5] * 4 + [0] + [5] * 2)}
    ax = study.plot_sign_tests(tests, show="counts")
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 4), (4, 1), (5, 2)]
    assert [text.get_text() for text in ax.texts] == ["4", "1", "2"]


def test_the_drawn_relevance_is_the_curve_between_its_points_too():
    ph = ip.phi_control(method="range", control_pts=[[1000, 0], [1002, 1]])
    x, drawn = ip.phi_plot([990, 1001, 1500], ph).lines[0].get_data()
    s = np.linspace(0, 1, 21)
    assert np.interp(1000 + 2 * s, x, drawn) == pytest.approx(3 * s**2 - 2 * s**3, abs=1e-3)


def test_the_histogram_spans_the_target(skewed):
    y, _, ph = skewed
    edges = plot.relevance(y, {"boxplot": ph}).patches[0].get_data().edges
    assert edges[[0, -1]].tolist() == [y.min(), y.max()]


def test_thinning_works_far_from_zero(skewed):
    y = np.linspace(1000, 1001, 6000)
    drawn = plot.predictions(y, y, skewed[2]).collections[0].get_offsets()[:, 0]
    assert np.diff(np.r_[1000, np.sort(drawn), 1001]).max() < 0.01


def test_resampling_draws_both_histograms_on_the_same_bins():
    before, after = (patch.get_data() for patch in plot.resampling([1, 2, 2], [2, 9, 9, 9]).patches)
    assert (before.values.tolist(), after.values.tolist()) == ([3, 0, 0, 0, 0], [1, 0, 0, 0, 3])
    assert np.array_equal(before.edges, after.edges)


def test_the_utility_surface_has_true_values_across():
    ax = plot.utility_surface([0, 10], ip.phi_range(None, [[0, 0], [10, 1]]), p=0.98)
    surface = ax.collections[0]
    worst = next(path for path in surface.get_paths() if len(path.vertices))
    assert (surface.zmin, surface.zmax) == (pytest.approx(-0.49), 1)
    assert worst.vertices.mean(axis=0) == pytest.approx([10, 0], abs=2)  # a miss, not a false alarm


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def test_of_forty_models_the_best_five_are_named(skewed, rng):
    y, _, ph = skewed
    found = ip.dominance(y, {k: y + rng.normal(size=len(y)) for k in range(40)}, ph=ph)
    ax, best = plot.ser_curves(found), sorted(range(40), key=found.curves.sera.get)[:5]
    assert [text.split()[0] for text in legend_of(ax)[:5]] == list(map(str, best))
    assert legend_of(ax)[5] == "35 others"
    assert [line.get_color() for line in ax.lines].count("0.75") == 35
    assert np.array_equal([line.get_ydata() for line in ax.lines[35:40]], found.curves.errors[best])
    assert len(ax.lines[-1].get_xdata()) <= 12


@pytest.mark.parametrize("baseline", [1000, np.inf])
def test_a_terrible_baseline_does_not_flatten_the_rest(baseline):
    ax = plot.ser_curves(ip.dominance([1, 9], {"good": [2, 8], "bad": baseline}, [0.5, 1]))
    assert 2 < ax.get_ylim()[1] < 3
    assert [text.endswith(", above the plot)") for text in legend_of(ax)] == [False, True]


def test_the_legend_gives_the_share_of_cases_of_no_relevance():
    y, models = [0, 1], {"wild": [100, 2], "tame": [1, 2]}
    share = ip.evaluate(y, models["wild"], lambda y: y).to_dict()["zero_share"][0]
    ax = plot.ser_curves(ip.sera(y, models, y, return_err=True))
    assert legend_of(ax) == [f"wild (SERA 6, {share:.0%} from relevance 0)", "tame (SERA 1.0005)"]
    exact = plot.ser_curves(ip.sera(y, models, y, step=None, return_err=True))
    assert legend_of(exact) == ["wild (SERA 1)", "tame (SERA 1)"]


@pytest.mark.parametrize("offset", [0, -5000])
@pytest.mark.parametrize("heavy", [False, True])
def test_only_a_heavy_tail_is_compressed(heavy, offset, rng):
    y = offset + rng.lognormal(sigma=3 if heavy else 0.5, size=500)
    ph = ip.phi_control(y)
    for ax in (
        plot.phi_plot(y),
        plot.relevance(y, {"boxplot": ph}),
        plot.predictions(y, y, ph),
        plot.resampling(y, y[::2]),
        plot.utility_surface(y, ph),
    ):
        assert ax.get_xlabel().endswith("(compressed axis)") == heavy
        assert (ax.get_xscale() == "linear") != heavy
        place = ax.xaxis.get_transform().transform
        assert np.ptp(place(np.quantile(y, [0.1, 0.9]))) > 0.15 * np.ptp(place(ax.get_xlim()))
        assert len(ax.get_xticks()) >= 4


@pytest.mark.parametrize(("values", "step"), [(29, 1), (130, 1), (100, 0.1)])
def test_a_target_in_steps_fills_its_bins_evenly(values, step):
    y = np.arange(values).repeat(50) * step
    counts = plot.resampling(y, y).patches[0].get_data().values
    assert len(set(counts[:-1])) == 1
    assert counts.sum() == len(y)


def test_any_function_is_drawn_within_the_target():
    y = np.linspace(0, 1, 9)
    for ax in (plot.phi_plot(y, np.sqrt), plot.relevance(y, {"root": np.sqrt})):
        (x, drawn), *points = (line.get_data() for line in ax.lines)
        assert (x[0], x[-1], points) == (0, 1, [])
        assert np.array_equal(drawn, np.sqrt(x))
    assert np.array_equal(plot.predictions(y, y, np.sqrt).collections[0].get_array(), np.sqrt(y))


def test_predictions_computes_relevance_only_for_the_points_it_draws(rng):
    y, asked = rng.lognormal(size=200_000), []

    def ph(values):
        asked.extend(values)
        return values / y.max()

    drawn = plot.predictions(y, 0.8 * y, ph).collections[0].get_offsets()[:, 0]
    assert len(drawn) < len(y) / 100
    assert sorted(asked) == sorted(drawn)

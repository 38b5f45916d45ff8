"""`evaluate`: every score, for each model and group."""

from collections.abc import Mapping

from .._base.docs import shares_docs
from .._base.types import Data, Labels, NanPolicy, Predictions, Table
from .._relevance.control import Relevance
from .columns import OwnScore
from .evaluation import Evaluation
from .leaderboard import Leaderboard
from .options import DEFAULT_STEP, SCORE_DOCS
from .skill import Skills
from .utility import utility_scores


@shares_docs(SCORE_DOCS, utility_scores)
def evaluate(
    trues: Data,
    preds: Predictions,
    ph: Relevance,
    *,
    by: Labels | Table | None = None,
    scores: Mapping[str, OwnScore] | None = None,
    bands: Data | None = None,
    sample_weight: Data | None = None,
    step: float | None = DEFAULT_STEP,
    threshold: float = 1,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> Evaluation:
    r"""Score each model in every way, on all cases or on each group.

    The table is sorted by SERA, which a model can lower by merely predicting higher. So a verdict
    says whether the winner also has more `skill`. Tables by group or band leave both out.

    SERA is a sum, so it grows with a group's size and with its share of rare cases. To compare
    groups, use the errors under SERA's weights $w$:

    $$\text{weighted RMSE} = \sqrt{\frac{\sum w\,(\hat y - y)^2}{\sum w}}, \qquad
    \text{weighted MAE} = \frac{\sum w\,|\hat y - y|}{\sum w}.$$

    Parameters
    ----------
    by
        A label for each case, such as its station or fold, or several columns of labels. Groups
        come in order of first appearance.
    scores
        More columns, by name. Each is the mean of `f(trues, preds)`, which gives a term for each
        case. It is called on a block of rows at a time, so a term must not depend on other cases.
    bands
        Relevance cut-offs, such as `[0.5, 1]`, at which to split each group's cases.
    threshold
        A value is rare, and an event for precision and recall, from this relevance up.

    Returns
    -------
    Evaluation
        A row for each "group", "band" and "model". "n" and "rare" count rows. The scores are
        "sera", "skill", "sera_r2", "tw_mse", "precision", "recall", "f", "mae", "mse", "rmse",
        "corr", "bias" and "variance", as their functions give them; "weighted_rmse" and
        "weighted_mae"; "mean_error", of predictions less targets; "hits", which are rare
        predictions of rare cases on the same side, with the other rare cases as "misses" and the
        other rare predictions as "false_alarms"; "zero_share", SERA's share from cases below the
        first cut-off above 0; and "exact_sera", under `step=None`. A score is NaN where it is
        undefined, or needs control points or a `tolerance` that it lacks. Without events, precision
        and recall are 0.

    Examples
    --------
    >>> from iron_py import evaluate, phi_control
    >>> y = [1, 2, 3, 4, 5, 7, 30]
    >>> table = evaluate(y, [2, 3, 4, 5, 6, 8, 28], phi_control(y), by=list("aabbbbb")).to_dict()
    >>> table["group"], table["n"], table["mse"]
    (['a', 'b'], [2, 5], [1.0, 1.6])
    """
    board = Leaderboard(ph, scores, bands, step, threshold, beta, p, tolerance)
    cases = board.read(trues, preds, by, nan_policy, sample_weight)
    sums = board.sum(cases)
    if cases.groups is not None:
        return board.table(sums)
    return board.table(sums, Skills(cases, board.ph))

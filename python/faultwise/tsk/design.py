"""Drawing the nodes from a sample of the rows: the paper's way, and the default's."""

from dataclasses import replace

import numpy as np

from faultwise import _core
from faultwise.arrays import Floats, as_floats
from faultwise.tsk import metric
from faultwise.tsk.nodes import Nodes
from faultwise.tsk.sample import VALIDATION_ROWS, Sample

LINEAR_NODES = 10  # in each subsystem of a plain BLS

_CLUSTERED_ROWS = 1024
_RULE_SHARPNESS = 2.0  # the rows' overall spread, in rule widths
_RULE_OUTPUT = 0.3  # a small output means a large weight, on which the ridge term bears harder
# The factor on the squared distance in the widest Gaussian. Classes end more abruptly than numbers.
_WIDEST_FOR_CLASSES, _WIDEST_FOR_NUMBERS = 1.0, 0.5
_TANH_RANGE = 0.8
# In overall spreads of the rows. A new class this far out is still told from all the others.
_REACH = 10.0

inner = _core.solve.inner


def sample_size(n_enhancement: int) -> int:
    """Return how many rows to draw the nodes from."""
    return VALIDATION_ROWS + max(2048, n_enhancement)


def draw_rules(
    sample: Sample, n_subsystems: int, n_rules: int, paper: bool, rng: np.random.Generator
) -> Nodes:
    """Return the fuzzy subsystems, with no enhancement nodes yet."""
    offset, scale = metric.standardise(sample)
    if not paper:
        relevance = metric.relevance((sample.inputs - offset) * scale, sample)
        scale = scale * relevance * _RULE_SHARPNESS
    scaled = (sample.inputs - offset) * scale
    if n_rules:
        rows = scaled[: max(_CLUSTERED_ROWS, 4 * n_rules)]
        starts = [np.resize(rng.permutation(len(rows)), n_rules) for _ in range(n_subsystems)]
        centres = _core.tsk.k_means(rows, rows[np.concatenate(starts)], n_rules)
    else:
        centres = np.zeros((n_subsystems * LINEAR_NODES, len(scale)))
    if paper:
        # Eq. 10 has no constant. The enhancement layer reads the unweighted outputs (Eqs. 14-17).
        slopes = projection = rng.random(centres.shape)
        consequents = np.pad(slopes, [(0, 0), (0, 1)])
    else:
        slopes = rng.standard_normal(centres.shape) / _RULE_SHARPNESS
        consequents = _RULE_OUTPUT * np.pad(slopes, [(0, 0), (0, 1)], constant_values=1)
        projection = metric.projection(scaled, sample, rng)
    return Nodes(
        offset=offset,
        scale=scale,
        centres=centres,
        group=n_rules or 1,
        consequents=consequents,
        projection=projection,
        enhancement=np.empty((0, len(projection) + 2)),
        gaussian=not paper,
        intercept=not paper,
        reach=_REACH * (np.sqrt(len(scale)).item() if paper else _RULE_SHARPNESS),
    )


def enhance(nodes: Nodes, sample: Sample, count: int, rng: np.random.Generator) -> Nodes:
    """Return `nodes` with `count` more enhancement nodes."""
    if not count:
        return nodes
    scaled = ((sample.inputs - nodes.offset) * nodes.scale).clip(-nodes.reach, nodes.reach)
    points = inner(scaled, nodes.projection)
    if nodes.gaussian:
        widest = _WIDEST_FOR_NUMBERS if sample.classes is None else _WIDEST_FOR_CLASSES
        added = widest * _gaussian_nodes(points, count, rng)
    else:
        added = _tanh_nodes(points, count, rng)
    return replace(nodes, enhancement=np.vstack([nodes.enhancement, added]))


def _tanh_nodes(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    weights, biases = rng.random((count, points.shape[1])), rng.random(count)
    largest = abs(inner(points, weights) + biases).max()
    return as_floats(np.column_stack([weights, np.zeros(count), biases]) * _TANH_RANGE / largest)


def _gaussian_nodes(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Centre each node on a row, with a width between the whole spread and a neighbourhood."""
    # A row that is a centre looks worse when left out than a new row would, so the rows that will
    # validate the model come last.
    order = np.argsort(rng.random(len(points)) + (np.arange(len(points)) < VALIDATION_ROWS))
    centres = points[np.resize(order, count)]
    repeats = centres[len(points) :]  # moved part of the way to another row
    repeats += rng.uniform(0, 0.5, (len(repeats), 1)) * (rng.choice(points, len(repeats)) - repeats)
    spread = max(float(points.var(axis=0).sum()), 1.0)  # more than 1 if later rows lie further out
    sharpness = max(spread / _neighbourhood(points), 1) ** rng.random((count, 1)) / spread
    squares = (centres**2).sum(axis=1)
    return as_floats(sharpness * np.column_stack([2 * centres, -np.ones(count), -squares]))


def _neighbourhood(points: Floats) -> float:
    """Return the usual squared distance within which about one row in a hundred lies."""
    points = points[:200]  # the sample is in random order
    squares = (points**2).sum(axis=1)
    distances = np.sort(squares[:, None] + squares - 2 * inner(points, points))
    return max(float(np.median(distances[:, min(2, len(points) - 1)])), 1e-6)

//! Finding pairs of columns that complement each other.
//!
//! This is a coarse boosting run on binned columns. Each step takes the pair whose cells best explain
//! what the earlier ones got wrong, and moves part of the way to that pair's fit.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::error::{Result, check_size, require};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};
use crate::{Rows, parallel};

const BINS: usize = 4;
const CELLS: usize = BINS * BINS;
/// How many columns, the best on their own, are tried in pairs at each step.
const CANDIDATES: usize = 16;
const LONGEST_STEP: f64 = 4.0;
/// Rows' worth of evidence for "no effect" in every cell.
const PRIOR: f64 = 2.0;
/// A row whose probabilities are all this near their targets is passed over.
const SETTLED: f64 = 0.03;
/// With fewer rows than this, a step is over before another thread has woken.
const ROWS_FOR_THREADS: usize = 2000;

/// What to search for, and when to stop.
#[derive(Debug, Clone, Copy)]
pub struct PairSearch {
    /// The share of each pair's fit that a step takes.
    pub step: f64,
    /// So many pairs need not beat chance.
    pub fewest: usize,
    /// The most pairs to return.
    pub most: usize,
    /// What the best pair would gain per row on targets that are pure noise.
    pub by_chance: f64,
    /// The least gain per row for which another pair is worth reading.
    pub worthwhile: f64,
}

impl PairSearch {
    /// Returns pairs of columns, the most useful first.
    ///
    /// `cuts` has a row of three bin edges per column, and NaN joins the lowest bin. `targets` has a
    /// probability per class or, in one column, a number of unit variance. The weights average 1.
    pub fn run(
        &self,
        table: Rows,
        cuts: Rows,
        targets: Rows,
        weights: &[f64],
    ) -> Result<Vec<[usize; 2]>> {
        let (rows, width) = (table.count(), table.width());
        require(width >= 2 && rows > 0, "the table", "filled, and at least two columns wide")?;
        require(targets.width() > 0, "the targets", "at least one column wide")?;
        check_size("the number of rows of cuts", cuts.count(), width)?;
        check_size("the number of cuts in a column", cuts.width(), BINS - 1)?;
        check_size("the number of targets", targets.count(), rows)?;
        check_size("the number of row weights", weights.len(), rows)?;
        let bins: Vec<Vec<u8>> = (0..width).map(|at| bin(table, at, cuts.row(at))).collect();
        let mut fit = Fit::new(targets, weights);
        let mut pairs = vec![];
        // A pair may be picked again, which adds no base, so the steps need a bound of their own.
        for _ in 0..self.most.min(width.saturating_mul(width)).saturating_mul(2) {
            let errors = find_errors(&fit);
            let (gain, pair, cells) = errors.best_pair(&bins);
            // Where errors are smaller than the fit allows for, chance explains less.
            let chance = if pairs.len() < self.fewest { 0.0 } else { self.by_chance };
            let bar = self.worthwhile.max(chance * errors.dispersion) * rows as f64;
            if gain < bar && !pairs.is_empty() {
                break;
            }
            if !pairs.contains(&pair) {
                pairs.push(pair);
            }
            if pairs.len() == self.most {
                break;
            }
            advance(&mut fit, &joint(&bins[pair[0]], &bins[pair[1]]), &cells, self.step);
        }
        Ok(pairs)
    }
}

fn bin(table: Rows, column: usize, cuts: &[f64]) -> Vec<u8> {
    let values = table.values()[column..].iter().step_by(table.width());
    values.map(|value| cuts.iter().map(|cut| u8::from(value > cut)).sum()).collect()
}

/// Each row's cell in the grid of two columns' bins.
fn joint(first: &[u8], second: &[u8]) -> Vec<u8> {
    first.iter().zip(second).map(|(first, second)| first * BINS as u8 + second).collect()
}

/// The boosted model's prediction for each row, beside its targets.
///
/// Here and below a row takes `size` vectors: a lane per output, then zeros. In sums of errors, the
/// very last lane holds the loss's curvature.
struct Fit<'a> {
    targets: Vec<Lanes>,
    predictions: Vec<Lanes>,
    weights: &'a [f64],
    outputs: usize,
    size: usize,
}

impl<'a> Fit<'a> {
    fn new(given: Rows, weights: &'a [f64]) -> Self {
        let (outputs, size) = (given.width(), (given.width() + 1).div_ceil(LANES));
        let mut targets = vec![Lanes::default(); given.count() * size];
        let mut means = vec![Lanes::default(); size];
        for (row, own) in targets.chunks_mut(size).enumerate() {
            cast_slice_mut(own)[..outputs].copy_from_slice(given.row(row));
            for (mean, target) in
                cast_slice_mut::<_, f64>(&mut means).iter_mut().zip(given.row(row))
            {
                *mean += weights[row] * target / given.count() as f64;
            }
        }
        Self { targets, predictions: means.repeat(given.count()), weights, outputs, size }
    }
}

/// The weighted errors of the rows that are still in doubt.
struct Errors {
    rows: Vec<usize>,
    values: Vec<Lanes>,
    size: usize,
    /// The squared errors over what the fit expects of them.
    dispersion: f64,
}

#[pulp::with_simd(find_errors = simd::arch())]
#[inline(always)]
fn find_errors_with<S: Simd>(simd: S, fit: &Fit<'_>) -> Errors {
    let (zero, size) = (F64x8::splat(simd, 0.0), fit.size);
    let (mut rows, mut values) = (Vec::with_capacity(fit.weights.len()), fit.targets.clone());
    let (mut squares, mut expected) = (zero, f64::MIN_POSITIVE);
    for (row, &weight) in fit.weights.iter().enumerate() {
        let own = &mut values[rows.len() * size..][..size];
        let (mut worst, mut certainty) = (zero, zero);
        for (index, value) in own.iter_mut().enumerate() {
            let predicted = fit.predictions[row * size + index].load(simd);
            let error = fit.targets[row * size + index].load(simd) - predicted;
            (worst, certainty) = (worst.max(error.abs()), predicted.mul_add(predicted, certainty));
            squares = error.mul_add(error * weight, squares);
            *value = (error * weight).store();
        }
        // All classes share one curvature, the mean of theirs.
        let variance = if fit.outputs > 1 { 1.0 - certainty.sum() } else { 1.0 };
        expected += weight * variance;
        own[size - 1].0[LANES - 1] = weight * variance / fit.outputs as f64;
        if fit.outputs == 1 || worst.largest() > SETTLED {
            rows.push(row);
        }
    }
    values.truncate(rows.len() * size);
    Errors { rows, values, size, dispersion: squares.sum() / expected }
}

/// Moves each row's prediction by `step` times the effect in its cell.
#[pulp::with_simd(advance = simd::arch())]
#[inline(always)]
fn advance_with<S: Simd>(simd: S, fit: &mut Fit<'_>, places: &[u8], cells: &[Lanes], step: f64) {
    let (size, classes) = (fit.size, fit.outputs > 1);
    let mut effects = vec![Lanes::default(); cells.len()];
    for (effects, cell) in effects.chunks_mut(size).zip(cells.chunks(size)) {
        let sums: &[f64] = cast_slice(cell);
        for (effect, sum) in cast_slice_mut::<_, f64>(effects).iter_mut().zip(&sums[..fit.outputs])
        {
            let change =
                step * (sum / (sums[sums.len() - 1] + PRIOR)).clamp(-LONGEST_STEP, LONGEST_STEP);
            *effect = if classes { change.exp() } else { change };
        }
    }
    for (row, &place) in fit.predictions.chunks_exact_mut(size).zip(places) {
        let mut total = F64x8::splat(simd, 0.0);
        for (index, lanes) in row.iter_mut().enumerate() {
            let (old, effect) =
                (lanes.load(simd), effects[usize::from(place) * size + index].load(simd));
            *lanes = if classes { old * effect } else { old + effect }.store();
            total = total + lanes.load(simd);
        }
        let scale = if classes { total.sum().recip() } else { 1.0 };
        for lanes in row {
            *lanes = (lanes.load(simd) * scale).store();
        }
    }
}

/// A pair's gain, its columns, and the sums of errors in its cells.
type Scored = (f64, [usize; 2], Vec<Lanes>);

impl Errors {
    fn best_pair(&self, bins: &[Vec<u8>]) -> Scored {
        let mut chosen: Vec<usize> = (0..bins.len()).collect();
        let doubtful = |&at: &usize| self.rows.iter().map(|&row| bins[at][row]).collect();
        let bins: Vec<Vec<u8>> = chosen.iter().map(doubtful).collect();
        if chosen.len() > CANDIDATES {
            let mut gains = vec![0.0; bins.len()];
            let quartets = chosen.chunks(4).map(|own| [0, 1, 2, 3].map(|at| own[at % own.len()]));
            for (gain, [column, _], _) in self.score(&bins, quartets.collect(), &SINGLES) {
                gains[column] = gain;
            }
            chosen.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
            chosen.truncate(CANDIDATES);
            chosen.sort_unstable();
        }
        // Any two couples of columns make a quartet, and every pair lies within some quartet.
        let couples: Vec<_> = chosen.chunks(2).map(|own| [own[0], own[own.len() - 1]]).collect();
        let later = |at: usize| &couples[(at + 1).min(couples.len() - 1)..];
        let quartets = (couples.iter().enumerate())
            .flat_map(|(at, &[a, b])| later(at).iter().map(move |&[c, d]| [a, b, c, d]));
        let pairs = self.score(&bins, quartets.collect(), &PAIRS).filter(|(_, [a, b], _)| a < b);
        pairs.reduce(|best, next| if next.0 > best.0 { next } else { best }).unwrap_or_default()
    }

    /// Scores the `wanted` pairs within each quartet of columns, from one pass over the rows for each.
    fn score(
        &self,
        bins: &[Vec<u8>],
        quartets: Vec<[usize; 4]>,
        wanted: &[[usize; 2]],
    ) -> impl Iterator<Item = Scored> {
        let share = if self.rows.len() < ROWS_FOR_THREADS { quartets.len() } else { 1 };
        let scored = parallel::map(quartets.chunks(share), |own| -> Vec<Scored> {
            own.iter().flat_map(|&quartet| score_quartet(self, bins, quartet, wanted)).collect()
        });
        scored.into_iter().flatten()
    }
}

const SINGLES: [[usize; 2]; 4] = [[0, 0], [1, 1], [2, 2], [3, 3]];
const PAIRS: [[usize; 2]; 6] = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];

#[pulp::with_simd(score_quartet = simd::arch())]
#[inline(always)]
fn score_quartet_with<S: Simd>(
    simd: S,
    errors: &Errors,
    bins: &[Vec<u8>],
    quartet: [usize; 4],
    wanted: &[[usize; 2]],
) -> Vec<Scored> {
    let (size, mut places) = (errors.size, vec![0u8; errors.rows.len()]);
    for column in quartet {
        places.iter_mut().zip(&bins[column]).for_each(|(place, bin)| *place = *place << 2 | bin);
    }
    let mut margins = vec![vec![Lanes::default(); CELLS * size]; wanted.len()];
    for index in 0..size {
        let mut sums = [Lanes::default(); CELLS * CELLS];
        for (row, &place) in places.iter().enumerate() {
            let sum = &mut sums[usize::from(place)];
            *sum = (sum.load(simd) + errors.values[row * size + index].load(simd)).store();
        }
        for (place, sum) in sums.iter().enumerate() {
            for (cells, [first, second]) in margins.iter_mut().zip(wanted) {
                let cell = (place >> (6 - 2 * first) & 3) * BINS + (place >> (6 - 2 * second) & 3);
                let total = &mut cells[cell * size + index];
                *total = (total.load(simd) + sum.load(simd)).store();
            }
        }
    }
    let scored = margins.into_iter().zip(wanted);
    scored.map(|(cells, pair)| (gain(&cells, size), pair.map(|at| quartet[at]), cells)).collect()
}

/// Twice the loss that a Newton step in each cell would shed.
fn gain(cells: &[Lanes], size: usize) -> f64 {
    let of_cell = |cell: &[f64]| {
        let (slopes, curvature) = cell.split_at(cell.len() - 1);
        slopes.iter().map(|slope| slope * slope).sum::<f64>() / (curvature[0] + PRIOR)
    };
    cast_slice(cells).chunks(size * LANES).map(of_cell).sum()
}

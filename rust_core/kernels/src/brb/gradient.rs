//! The training loss, and the backward pass that gives its exact gradient.

use std::ops::Range;

use super::base::{RuleBase, parameter_lengths};
use super::inference::{Forward, PIECE, pass};
use super::loss::Loss;
use super::set::RuleSet;
use super::slopes::Slopes;
use super::{dempster, fusion};
use crate::error::Result;
use crate::simd::{self, F64x8, LANES, Lanes, Simd};
use crate::{Rows, parallel};

/// Each piece of work sums into a gradient of its own, so there are only so many.
const MOST_PIECES: usize = 64;

impl RuleSet {
    /// The loss, and its gradient in the order of the parameters. A rule of weight 0 gets no slope.
    pub fn loss_and_gradient(&self, loss: Loss) -> Result<(f64, Vec<f64>)> {
        loss.check(self)?;
        let rules: usize = self.bases.iter().map(|base| base.antecedents.rule_count).sum();
        let rows = (PIECE / 4).max(rules).div_ceil(self.bases.len());
        let rows = rows.max(loss.table.count().div_ceil(MOST_PIECES)).next_multiple_of(LANES);
        let starts = (0..loss.table.count().max(1)).step_by(rows);
        let pieces = parallel::map(starts, |start| {
            let mut slopes: Vec<Slopes> = self.bases.iter().map(Slopes::new).collect();
            (run(self, loss, start..loss.table.count().min(start + rows), &mut slopes), slopes)
        });
        let lengths = |base: &RuleBase| parameter_lengths(&base.antecedents, self.grades);
        let mut gradient = vec![0.0; self.bases.iter().flat_map(lengths).sum()];
        for (_, slopes) in &pieces {
            let mut rest = gradient.as_mut_slice();
            for (base, slopes) in self.bases.iter().zip(slopes) {
                let parts = lengths(base).map(|n| rest.split_off_mut(..n).unwrap_or_default());
                slopes.add_to(base, self.grades, parts);
            }
        }
        Ok((pieces.iter().map(|(value, _)| value).sum(), gradient))
    }

    /// The loss for each row of parameters in `population`.
    pub fn losses(&self, population: Rows, loss: Loss) -> Result<Vec<f64>> {
        loss.check(self)?;
        let losses = parallel::map(0..population.count(), |candidate| {
            let set = self.with_parameters(population.row(candidate))?;
            Ok(run(&set, loss, 0..loss.table.count(), &mut []))
        });
        losses.into_iter().collect()
    }
}

/// The loss over `rows`. With `slopes` for the bases, the backward pass adds to them.
#[pulp::with_simd(run = simd::arch())]
#[inline(always)]
fn run_with<S: Simd>(
    simd: S,
    set: &RuleSet,
    loss: Loss<'_>,
    rows: Range<usize>,
    slopes: &mut [Slopes],
) -> f64 {
    match set.utilities.len() {
        1 => run_rows(simd, set, loss, rows, slopes, 1),
        width => run_rows(simd, set, loss, rows, slopes, width),
    }
}

#[inline(always)]
fn run_rows<S: Simd>(
    simd: S,
    set: &RuleSet,
    loss: Loss,
    rows: Range<usize>,
    slopes: &mut [Slopes],
    width: usize,
) -> f64 {
    let mut states = Forward::batch(set, rows.len());
    let size = LANES * width;
    let mut buffer = vec![Lanes::default(); (1 + slopes.len()) * size];
    let (slope, in_products) = buffer.split_at_mut(size);
    let mut scratch = Vec::new();
    let mut total = F64x8::splat(simd, 0.0);
    for first in rows.clone().step_by(LANES * states.len()) {
        let passed = pass(simd, set, loss.table.slice(first..rows.end), &mut states, width);
        for (number, state) in passed.iter().enumerate() {
            let start = first + number * LANES;
            let group = start..rows.end.min(start + LANES);
            total = total + loss.of_group(simd, set, group, state.evidence(size), slope);
            back_to_products(simd, state, slope, in_products);
            for (index, slopes) in slopes.iter_mut().enumerate() {
                let (base, own) = (&set.bases[index], &in_products[index * size..][..size]);
                slopes.add_group(simd, base, &state.firings[index], own, &mut scratch);
            }
        }
    }
    total.sum()
}

/// Turns a group's `slope` in its evidence into the slope in the products of each base that `out`
/// has room for.
#[inline(always)]
fn back_to_products<S: Simd>(simd: S, state: &Forward, slope: &mut [Lanes], out: &mut [Lanes]) {
    let size = slope.len();
    let bases = out.len() / size;
    if bases == 1 {
        out.copy_from_slice(slope);
    } else if bases > 1 {
        fusion::normalise_backward(simd, &state.combined[..size], &state.combined_scales, slope);
        for index in 0..bases {
            let (evidence, own) =
                (&state.witnesses[index * size..][..size], &mut out[index * size..][..size]);
            dempster::backward(simd, evidence, &state.products, slope, own);
        }
    }
    for index in 0..bases {
        let (evidence, own) =
            (&state.witnesses[index * size..][..size], &mut out[index * size..][..size]);
        fusion::normalise_backward(simd, evidence, &state.scales[index], own);
    }
}

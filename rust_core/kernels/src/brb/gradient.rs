//! The training loss, and the backward pass that gives its exact gradient.

use std::ops::Range;

use super::base::{RuleBase, parameter_lengths};
use super::inference::{Forward, PIECE};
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
    let mut forward = Forward::new(set);
    let size = LANES * width;
    let mut buffer = vec![Lanes::default(); 2 * size];
    let (slope, witness_slope) = buffer.split_at_mut(size);
    let witness_slope = &mut witness_slope[..size];
    let mut scratch = Vec::new();
    let mut total = F64x8::splat(simd, 0.0);
    for start in rows.clone().step_by(LANES) {
        let group = start..rows.end.min(start + LANES);
        forward.fire(simd, set, loss.table.slice(group.clone()));
        total = total + loss.of_group(simd, set, group, forward.fuse(simd, set, width), slope);
        let several = slopes.len() > 1;
        if several {
            fusion::normalise_backward(
                simd,
                &forward.combined[..size],
                &forward.combined_scales,
                slope,
            );
        }
        for (index, (slopes, base)) in slopes.iter_mut().zip(&set.bases).enumerate() {
            let evidence = &forward.witnesses[index * size..][..size];
            if several {
                dempster::backward(simd, evidence, &forward.products, slope, witness_slope);
            }
            let slope = if several { &mut *witness_slope } else { &mut *slope };
            fusion::normalise_backward(simd, evidence, &forward.scales[index], slope);
            slopes.add_group(simd, base, &forward.firings[index], slope, &mut scratch);
        }
    }
    total.sum()
}

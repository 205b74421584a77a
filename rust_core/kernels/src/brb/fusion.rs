//! The analytical ER algorithm (Eqs. 5-6).
//!
//! With activation weights w and s_k = sum_n b_nk, it needs the products
//!
//! ```text
//! P_n = prod_k (1 + w_k (b_nk - s_k))    Q = prod_k (1 - w_k s_k)    R = prod_k (1 - w_k)
//! ```
//!
//! All have the form `prod (1 + w * cell)`, so they share a row of vectors: P first, R in the very
//! last lane and Q in every lane between. `|row - Q|` then holds each grade's mass, zeros, and the
//! mass of ignorance; divided by its sum, it is the row's *evidence*.
//!
//! The functions here work on a *group*: eight such rows, one after another.

use std::collections::HashMap;
use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};

use super::activation::Slot;
use crate::Rows;
use crate::error::{Result, require};
use crate::simd::{F64x8, LANES, Lanes, Simd};

/// In the last vector of a row of products, a lane that always holds Q.
pub const Q_LANE: usize = LANES - 2;
/// In the last vector, the lane of R among products and of ignorance in evidence.
pub const LAST_LANE: usize = LANES - 1;

/// How many vectors a row of products or evidence takes.
pub fn width_for(grades: usize) -> usize {
    (grades + 2).div_ceil(LANES)
}

/// Lays out a value per grade, one for the lanes between and one for the last lane.
pub fn lay_out(row: &mut [Lanes], per_grade: impl Iterator<Item = f64>, between: f64, last: f64) {
    let lanes: &mut [f64] = cast_slice_mut(row);
    lanes.fill(between);
    lanes.iter_mut().zip(per_grade).for_each(|(lane, value)| *lane = value);
    lanes[lanes.len() - 1] = last;
}

/// 1 in every lane but the last, which is `last`.
#[inline(always)]
pub fn ones_then<S: Simd>(simd: S, last: f64) -> F64x8<S> {
    F64x8::new(simd, [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, last])
}

/// A vector for each row of a group.
pub type Group<S> = [F64x8<S>; LANES];

/// The THEN parts of rules, as cells.
pub struct Consequents {
    pub(super) cells: Vec<Lanes>,
    /// For each rule, where the cells of the first rule with the same beliefs start.
    first_alike: OnceLock<Vec<u32>>,
}

impl Consequents {
    /// Takes a row of beliefs per rule.
    pub fn new(beliefs: Rows) -> Result<Self> {
        beliefs.check("the beliefs", "between 0 and 1", |belief| (0.0..=1.0).contains(&belief))?;
        let width = width_for(beliefs.width());
        let mut cells = vec![Lanes::default(); beliefs.count() * width];
        for (rule, row) in cells.chunks_mut(width).enumerate() {
            let total: f64 = beliefs.row(rule).iter().sum();
            require(total < 1.0 + 1e-9, "the sum of a rule's beliefs", "at most 1")?;
            let total = total.min(1.0);
            lay_out(row, beliefs.row(rule).iter().map(|belief| belief - total), -total, -1.0);
        }
        Ok(Self { cells, first_alike: OnceLock::new() })
    }

    /// What scales each row's cells in vector `index` when its beliefs shrink to its share.
    #[inline(always)]
    pub fn shrinkage<S: Simd>(
        simd: S,
        shares: Option<&Lanes>,
        index: usize,
        width: usize,
    ) -> Option<Group<S>> {
        let (one, shares) = (F64x8::splat(simd, 1.0), shares?);
        // R does not change.
        let shrinking = ones_then(simd, if index + 1 < width { 1.0 } else { 0.0 });
        let mut scales = [one; LANES];
        for (scale, &share) in scales.iter_mut().zip(&shares.0) {
            *scale = shrinking.mul_add(F64x8::splat(simd, share - 1.0), one);
        }
        Some(scales)
    }

    /// Fills a group of `products` from the fired rules, their beliefs shrunk to any `shares`.
    #[inline(always)]
    pub fn multiply<S: Simd>(
        &self,
        simd: S,
        slots: &[Slot],
        shares: Option<&Lanes>,
        products: &mut [Lanes],
    ) {
        let (one, width) = (F64x8::splat(simd, 1.0), products.len() / LANES);
        for index in 0..width {
            let shrinkage = Self::shrinkage(simd, shares, index, width);
            let mut running = [one; LANES];
            for slot in slots {
                for (lane, product) in running.iter_mut().enumerate() {
                    let cells = self.cells[slot.rules[lane] * width + index].load(simd);
                    let weight = shrunk(simd, slot.weights.0[lane], &shrinkage, lane);
                    *product = *product * cells.mul_add(weight, one);
                }
            }
            for lane in 0..LANES {
                products[lane * width + index] = running[lane].store();
            }
        }
    }

    fn first_alike(&self, width: usize) -> &[u32] {
        self.first_alike.get_or_init(|| {
            let mut seen: HashMap<&[u64], u32> = HashMap::new();
            let rules = self.cells.chunks(width).zip((0..).step_by(width));
            rules.map(|(cells, start)| *seen.entry(cast_slice(cells)).or_insert(start)).collect()
        })
    }

    /// Fills one row of `products`, given what `scale` turns into every rule's activation weight.
    #[inline(always)]
    pub fn multiply_all<S: Simd>(
        &self,
        simd: S,
        weights: &mut [f64],
        scale: f64,
        products: &mut [Lanes],
    ) {
        let (one, width) = (F64x8::splat(simd, 1.0), products.len());
        for weight in weights.iter_mut() {
            *weight *= scale;
        }
        let (whole, rest) = weights.as_chunks::<LANES>();
        // A classifier's many rules have few distinct beliefs, which then stay in the nearest cache.
        let starts = self.first_alike(width).as_chunks::<LANES>().0;
        for (index, product) in products.iter_mut().enumerate() {
            // Several running products, so that none waits for the multiplication before it.
            let mut running = [one; LANES];
            for (number, weights) in whole.iter().enumerate() {
                let starts = &starts[number];
                for lane in 0..LANES {
                    let weight = F64x8::splat(simd, weights[lane]);
                    running[lane] = running[lane]
                        * self.cells[starts[lane] as usize + index].load(simd).mul_add(weight, one);
                }
            }
            let mut all = one;
            for (lane, part) in running.into_iter().enumerate() {
                all = all * part;
                if let Some(&weight) = rest.get(lane) {
                    let cells = self.cells[(whole.len() * LANES + lane) * width + index];
                    all = all * (cells.load(simd) * weight + 1.0);
                }
            }
            *product = all.store();
        }
    }
}

/// One row's activation weight, times its [`Consequents::shrinkage`] if there is any.
#[inline(always)]
pub fn shrunk<S: Simd>(
    simd: S,
    weight: f64,
    shrinkage: &Option<Group<S>>,
    lane: usize,
) -> F64x8<S> {
    match shrinkage {
        Some(scales) => scales[lane] * weight,
        None => F64x8::splat(simd, weight),
    }
}

/// Turns a group of products into evidence, in place, and returns the scales that this took. Where
/// there is no mass (no rule fired, or total conflict) all is ignorance and the scale is 0.
#[inline(always)]
pub fn normalise<S: Simd>(simd: S, group: &mut [Lanes]) -> Lanes {
    let scales = to_masses(simd, group);
    scale_masses(simd, group, &scales);
    scales
}

/// The first half of [`normalise`].
#[inline(always)]
pub fn to_masses<S: Simd>(simd: S, group: &mut [Lanes]) -> Lanes {
    let (zero, width) = (F64x8::splat(simd, 0.0), group.len() / LANES);
    let mut totals = [zero; LANES];
    for lane in 0..LANES {
        let row = &mut group[lane * width..][..width];
        let q = row[width - 1].0[Q_LANE];
        for lanes in row {
            let masses = (lanes.load(simd) - q).abs();
            totals[lane] = totals[lane] + masses;
            *lanes = masses.store();
        }
    }
    let (totals, one) = (F64x8::sums(totals), zero + 1.0);
    totals.if_less(zero + f64::MIN_POSITIVE, zero, one / totals).store()
}

/// The second half of [`normalise`].
#[inline(always)]
pub fn scale_masses<S: Simd>(simd: S, group: &mut [Lanes], scales: &Lanes) {
    let (one, width) = (F64x8::splat(simd, 1.0), group.len() / LANES);
    for (lane, &scale) in scales.0.iter().enumerate() {
        let row = &mut group[lane * width..][..width];
        for lanes in row.iter_mut() {
            *lanes = (lanes.load(simd) * scale).min(one).store();
        }
        if scale == 0.0 {
            row[width - 1].0[LAST_LANE] = 1.0;
        }
    }
}

/// Turns a loss's slope in a group's evidence into its slope in the products, in place.
#[inline(always)]
pub fn normalise_backward<S: Simd>(
    simd: S,
    evidence: &[Lanes],
    scales: &Lanes,
    slope: &mut [Lanes],
) {
    let width = slope.len() / LANES;
    let levels = dots(simd, evidence, slope, width).store();
    let mut totals = [F64x8::splat(simd, 0.0); LANES];
    for (lane, total) in totals.iter_mut().enumerate() {
        for (index, lanes) in slope[lane * width..][..width].iter_mut().enumerate() {
            let sign = ones_then(simd, if index + 1 < width { 1.0 } else { -1.0 });
            let in_products = (lanes.load(simd) - levels.0[lane]) * sign * scales.0[lane];
            *total = *total + in_products;
            *lanes = in_products.store();
        }
    }
    // Q was subtracted from every lane. The copies of Q cancel what they add here.
    add_to_lane(simd, slope, Q_LANE, F64x8::sums(totals) * -1.0);
}

/// Adds an amount for each row of a group to one lane of that row's last vector.
#[inline(always)]
pub fn add_to_lane<S: Simd>(simd: S, group: &mut [Lanes], target: usize, amounts: F64x8<S>) {
    let width = group.len() / LANES;
    let mut only = [0.0; LANES];
    only[target] = 1.0;
    for (lane, amount) in amounts.to_array().into_iter().enumerate() {
        let last = &mut group[lane * width + width - 1];
        *last = F64x8::new(simd, only).mul_add(F64x8::splat(simd, amount), last.load(simd)).store();
    }
}

/// The belief that a row of evidence leaves unassigned.
#[inline(always)]
pub fn ignorance(row: &[Lanes]) -> f64 {
    row[row.len() - 1].0[LAST_LANE]
}

/// The inner product of each row of a group with a row of `others`, whose rows lie `stride` apart.
#[inline(always)]
pub fn dots<S: Simd>(simd: S, group: &[Lanes], others: &[Lanes], stride: usize) -> F64x8<S> {
    let width = group.len() / LANES;
    let mut sums = [F64x8::splat(simd, 0.0); LANES];
    for index in 0..width {
        for lane in 0..LANES {
            let other = others[lane * stride + index].load(simd);
            sums[lane] = group[lane * width + index].load(simd).mul_add(other, sums[lane]);
        }
    }
    F64x8::sums(sums)
}

/// Adds the slope in one rule's beliefs, given the slope in its cells, to `beliefs`.
pub(super) fn add_belief_slopes(cells: &[Lanes], beliefs: &mut [f64]) {
    let lanes: &[f64] = cast_slice(cells);
    let through_total: f64 = lanes[..lanes.len() - 1].iter().sum();
    beliefs.iter_mut().zip(lanes).for_each(|(slope, own)| *slope += own - through_total);
}

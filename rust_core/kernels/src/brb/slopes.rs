//! The backward pass through one rule base: fusion, activation, matching.

use super::activation::{Firing, Graded, Slot};
use super::base::RuleBase;
use super::fusion::{self, Consequents, Group, shrunk};
use crate::simd::{F64x8, LANES, Lanes, Simd};

/// A reference's slope is unbounded at a row that lies on it, so no row counts as nearer than this
/// share of its interval.
const NEAREST_SHARE: f64 = 1e-4;

/// What the backward pass keeps for one slot.
pub(super) struct Scratch<S> {
    /// The slope in the products, times the factors of the earlier slots.
    before: Group<S>,
    /// The slope in the log of each row's activation weight.
    in_log_weights: F64x8<S>,
}

/// One base's share of the gradient, in the terms that the backward pass meets.
pub(super) struct Slopes {
    cells: Vec<Lanes>,
    log_rule_weights: Vec<f64>,
    exponents: Vec<f64>,
    references: Vec<Vec<f64>>,
}

impl Slopes {
    pub fn new(base: &RuleBase) -> Self {
        Self {
            cells: vec![Lanes::default(); base.consequents.cells.len()],
            log_rule_weights: vec![0.0; base.antecedents.rule_count],
            exponents: vec![0.0; base.references.len()],
            references: base.references.iter().map(|values| vec![0.0; values.len()]).collect(),
        }
    }

    /// Adds what a group's slope in the products means for the parameters.
    #[inline(always)]
    pub fn add_group<S: Simd>(
        &mut self,
        simd: S,
        base: &RuleBase,
        firing: &Firing,
        slope: &[Lanes],
        scratch: &mut Vec<Scratch<S>>,
    ) {
        let zero = F64x8::splat(simd, 0.0);
        while scratch.len() < firing.slots.len() {
            scratch.push(Scratch { before: [zero; LANES], in_log_weights: zero });
        }
        let scratch = &mut scratch[..firing.slots.len()];
        if firing.complete {
            self.through_fusion(simd, base, (&firing.slots, None), slope, scratch);
        } else {
            self.through_fusion(
                simd,
                base,
                (&firing.slots, Some(&firing.measured)),
                slope,
                scratch,
            );
        }

        // The weights were divided by their sum.
        let mut level = zero;
        for kept in scratch.iter() {
            level = level + kept.in_log_weights;
        }
        for (slot, kept) in firing.slots.iter().zip(scratch.iter_mut()) {
            kept.in_log_weights = kept.in_log_weights - slot.weights.load(simd) * level;
            for (&rule, slope) in slot.rules.iter().zip(kept.in_log_weights.to_array()) {
                self.log_rule_weights[rule] += slope;
            }
        }
        self.through_matching(simd, base, firing, scratch);
    }

    /// Products from both ends give each factor's cofactor without dividing by a zero.
    #[inline(always)]
    fn through_fusion<S: Simd>(
        &mut self,
        simd: S,
        base: &RuleBase,
        (slots, shares): (&[Slot], Option<&Lanes>),
        slope: &[Lanes],
        scratch: &mut [Scratch<S>],
    ) {
        let (zero, one) = (F64x8::splat(simd, 0.0), F64x8::splat(simd, 1.0));
        let width = slope.len() / LANES;
        let all_cells = base.consequents.cells.as_slice();
        let cell_slopes = &mut self.cells[..all_cells.len()];
        for index in 0..width {
            let shrinkage = Consequents::shrinkage(simd, shares, index, width);
            let mut before = [zero; LANES];
            for lane in 0..LANES {
                before[lane] =
                    slope[lane * width + index].load(simd) * shrunk(simd, 1.0, &shrinkage, lane);
            }
            for (number, slot) in slots.iter().enumerate() {
                scratch[number].before = before;
                for lane in 0..LANES {
                    let cells = all_cells[slot.rules[lane] * width + index].load(simd);
                    let weight = shrunk(simd, slot.weights.0[lane], &shrinkage, lane);
                    before[lane] = before[lane] * cells.mul_add(weight, one);
                }
            }
            let mut after = [one; LANES];
            for (number, slot) in slots.iter().enumerate().rev() {
                let (kept, mut in_log_weights) = (&mut scratch[number], [zero; LANES]);
                for lane in 0..LANES {
                    let (at, weight) = (slot.rules[lane] * width + index, slot.weights.0[lane]);
                    let (cells, in_cells) =
                        (all_cells[at].load(simd), kept.before[lane] * after[lane] * weight);
                    cell_slopes[at] = (cell_slopes[at].load(simd) + in_cells).store();
                    in_log_weights[lane] = cells * in_cells;
                    after[lane] =
                        after[lane] * cells.mul_add(shrunk(simd, weight, &shrinkage, lane), one);
                }
                let so_far = if index == 0 { zero } else { kept.in_log_weights };
                kept.in_log_weights = so_far + F64x8::sums(in_log_weights);
            }
        }
    }

    /// The upper reference's degree over the lower's is `(past_lower / before_upper) ^ exponent`.
    #[inline(always)]
    fn through_matching<S: Simd>(
        &mut self,
        simd: S,
        base: &RuleBase,
        firing: &Firing,
        scratch: &[Scratch<S>],
    ) {
        for (attribute, Graded { matched, ratio, .. }) in firing.attributes.iter().enumerate() {
            let mut in_log_upper = F64x8::splat(simd, 0.0);
            for (slot, kept) in firing.slots.iter().zip(scratch) {
                let mut upper = kept.in_log_weights.to_array();
                for (slope, highs) in upper.iter_mut().zip(&slot.highs) {
                    *slope = if highs >> attribute & 1 == 1 { *slope } else { 0.0 };
                }
                in_log_upper = in_log_upper + F64x8::new(simd, upper);
            }
            let references = &mut self.references[attribute];
            if references.len() == 1 {
                continue;
            }
            let (past, before) = (matched.past_lower.load(simd), matched.before_upper.load(simd));
            let log_odds = ratio.load(simd).ln();
            let log_odds = before.if_less(past, log_odds * -1.0, log_odds);
            self.exponents[attribute] += (in_log_upper * log_odds).sum();
            let nearest = (past + before) * NEAREST_SHARE;
            let pull = in_log_upper * base.exponents.values[attribute];
            let on_lower = (pull / past.max(nearest)).to_array();
            let on_upper = (pull / before.max(nearest)).to_array();
            for (lane, lower) in matched.lower.load(simd).to_indices().into_iter().enumerate() {
                references[lower] -= on_lower[lane];
                references[lower + 1] -= on_upper[lane];
            }
        }
    }

    /// Adds the slopes in the base's own parameters.
    pub fn add_to(&self, base: &RuleBase, grades: usize, parts: [&mut [f64]; 4]) {
        let [beliefs, rule_weights, attribute_weights, references] = parts;
        let cells = self.cells.chunks(fusion::width_for(grades));
        cells.zip(beliefs.chunks_mut(grades)).for_each(|(c, b)| fusion::add_belief_slopes(c, b));
        for (rule, &relative) in base.rule_weights.values.iter().enumerate() {
            if relative > 0.0 {
                rule_weights[rule] +=
                    self.log_rule_weights[rule] / (relative * base.rule_weights.largest);
            }
        }
        // Every exponent is its weight over the largest, which thus moves them all.
        let exponents = &base.exponents;
        if let Some(largest) = exponents.values.iter().position(|&exponent| exponent == 1.0) {
            for (attribute, (slope, exponent)) in
                self.exponents.iter().zip(&exponents.values).enumerate()
            {
                attribute_weights[attribute] += slope / exponents.largest;
                attribute_weights[largest] -= slope * exponent / exponents.largest;
            }
        }
        references
            .iter_mut()
            .zip(self.references.iter().flatten())
            .for_each(|(sum, own)| *sum += own);
    }
}

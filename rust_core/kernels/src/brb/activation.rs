//! Which rules a row fires, and how strongly (Eq. 4).

use std::ops::Range;

use super::antecedents::Corner;
use super::base::RuleBase;
use super::matching::Match;
use crate::Rows;
use crate::simd::{F64x8, LANES, Lanes, Simd};

/// One fired rule for each row of a group. A row that fires fewer rules has weight 0 here.
#[derive(Debug, Clone, Copy, Default)]
pub struct Slot {
    /// The activation weights. Over all slots a row's weights sum to 1, or are all 0.
    pub weights: Lanes,
    /// The rules' numbers.
    pub rules: [usize; LANES],
    /// See [`Corner::highs`].
    pub highs: [u64; LANES],
}

/// Rules that agree with a row so far, during a search of the rule base.
struct Branch {
    positions: Range<usize>,
    degree: f64,
    highs: u64,
}

/// How a group of rows matches one attribute.
#[derive(Clone, Copy, Default)]
pub(super) struct Graded {
    pub matched: Match,
    /// See [`Match::ratio`] and [`Match::degrees`].
    pub ratio: Lanes,
    degrees: [Lanes; 2],
}

impl Graded {
    /// Starts on the power, for an exponent other than 1.
    #[inline(always)]
    pub fn take_log<S: Simd>(&mut self, simd: S, exponent: f64) {
        self.degrees[0] = (self.ratio.load(simd).ln() * exponent).store();
    }

    /// Works out the degrees, from the result of `take_log` if they are `raised`.
    #[inline(always)]
    pub fn grade<S: Simd>(&mut self, simd: S, raised: bool) {
        let smaller = if raised { self.degrees[0].load(simd).exp() } else { self.ratio.load(simd) };
        self.degrees = self.matched.degrees(simd, smaller);
    }
}

/// The activation of one base by a group of up to eight rows; reused from group to group.
///
/// On a whole grid a row fires the corners of its cell, and all eight rows are weighed at once.
/// Other rows, with missing values or in a sparse base, search the rules attribute by attribute.
#[derive(Default)]
pub(super) struct Firing {
    pub attributes: Vec<Graded>,
    /// What makes each row's weights sum to 1.
    scale: Lanes,
    /// NaN for rows in which an attribute does not count, and whether there is no such row.
    unmeasured: Lanes,
    pub complete: bool,
    /// Above zero for rows that lie beyond some attribute's references.
    pub outside: Lanes,
    /// The share of each row's attributes that were measured; the rules' beliefs shrink to it.
    pub measured: Lanes,
    pub slots: Vec<Slot>,
    branches: [Vec<Branch>; 2],
}

impl Firing {
    pub fn new(base: &RuleBase) -> Self {
        Self { attributes: vec![Graded::default(); base.references.len()], ..Self::default() }
    }

    /// Places `rows`, of which there are one to eight, among the references.
    #[inline(always)]
    pub fn locate<S: Simd>(&mut self, simd: S, base: &RuleBase, rows: Rows) {
        let zero = F64x8::splat(simd, 0.0);
        let (mut outside, mut unmeasured) = (zero, zero);
        for (attribute, references) in base.references.iter().enumerate() {
            let values = rows.column(simd, base.antecedents.columns[attribute]);
            let matched = Match::new(simd, references, values);
            let own = &mut self.attributes[attribute];
            (own.matched, own.ratio) = (matched, matched.ratio(simd).store());
            if base.exponents.values[attribute] == 0.0 {
                unmeasured = unmeasured + f64::NAN;
                continue;
            }
            unmeasured = values.mul_add(zero, unmeasured);
            let last = F64x8::splat(simd, references[references.len() - 1]);
            outside = values.if_less(F64x8::splat(simd, references[0]), outside + 1.0, outside);
            outside = last.if_less(values, outside + 1.0, outside);
        }
        (self.outside, self.unmeasured) = (outside.store(), unmeasured.store());
        self.complete = !unmeasured.sum().is_nan();
    }

    /// Fills the slots with the corners of each row's cell, if the base is a whole grid.
    #[inline(always)]
    pub fn weigh<S: Simd>(&mut self, simd: S, base: &RuleBase) {
        match base.antecedents.cells() {
            // A constant count lets the compiler keep a pair's corners in registers.
            Some((strides @ [_, _], corners)) => {
                self.weigh_corners(simd, base, strides, &corners[..4])
            }
            Some((strides, corners)) => self.weigh_corners(simd, base, strides, corners),
            None => self.slots.clear(),
        }
    }

    /// Turns the slots' weights into shares, and searches for the rules of any other rows.
    #[inline(always)]
    pub fn share_out<S: Simd>(&mut self, simd: S, base: &RuleBase, rows: Rows) {
        for slot in &mut self.slots {
            slot.weights = (slot.weights.load(simd) * self.scale.load(simd)).store();
        }
        self.measured = Lanes([1.0; LANES]);
        let cells = base.antecedents.cells();
        if cells.is_none() || !self.complete {
            for lane in 0..rows.count() {
                if cells.is_none() || self.unmeasured.0[lane].is_nan() {
                    self.search(base, rows.row(lane), lane);
                }
            }
        }
    }

    #[inline(always)]
    fn weigh_corners<S: Simd>(
        &mut self,
        simd: S,
        base: &RuleBase,
        strides: &[usize],
        corners: &[Corner],
    ) {
        let zero = F64x8::splat(simd, 0.0);
        if self.slots.len() != corners.len() {
            self.slots.resize(corners.len(), Slot::default());
        }
        let slots = &mut self.slots[..corners.len()];
        slots[0].weights = Lanes([1.0; LANES]);
        let mut first = zero;
        for (attribute, &stride) in strides.iter().enumerate() {
            let Graded { matched, degrees: [low, high], .. } = &self.attributes[attribute];
            for at in 0..1 << attribute {
                let weights = slots[at].weights.load(simd);
                slots[at + (1 << attribute)].weights = (weights * high.load(simd)).store();
                slots[at].weights = (weights * low.load(simd)).store();
            }
            first = first + matched.lower.load(simd) * stride as f64;
        }
        let mut total = zero;
        for (at, corner) in corners.iter().enumerate() {
            let (slot, rules) = (&mut slots[at], first + corner.offset as f64);
            slot.rules = rules.to_indices();
            slot.highs = [corner.highs; LANES];
            let weights = slot.weights.load(simd) * rules.pick(&base.weight_table, slot.rules);
            total = total + weights;
            slot.weights = weights.store();
        }
        self.scale = total.if_less(zero + f64::MIN_POSITIVE, zero, (zero + 1.0) / total).store();
    }

    /// An attribute that is missing, or has no weight, matches all its references equally.
    fn search(&mut self, base: &RuleBase, row: &[f64], lane: usize) {
        let antecedents = &base.antecedents;
        let [branches, next] = &mut self.branches;
        branches.clear();
        branches.push(Branch { positions: 0..antecedents.rule_count, degree: 1.0, highs: 0 });
        let (mut counted, mut missing) = (0u32, 0u32);
        for (attribute, &count) in antecedents.reference_counts.iter().enumerate() {
            let counts = base.exponents.values[attribute] > 0.0;
            let measured = counts && !row[antecedents.columns[attribute]].is_nan();
            counted += u32::from(counts);
            missing += u32::from(counts && !measured);
            let lower = self.attributes[attribute].matched.lower.0[lane] as usize;
            let references = if measured { lower..count.min(lower + 2) } else { 0..count };
            for branch in branches.drain(..) {
                for reference in references.clone() {
                    let high = measured && reference > lower;
                    let factor = self.attributes[attribute].degrees[usize::from(high)].0[lane];
                    let degree = if measured { branch.degree * factor } else { branch.degree };
                    let positions = antecedents.narrow(&branch.positions, attribute, reference);
                    if degree > 0.0 && !positions.is_empty() {
                        let highs = branch.highs | u64::from(high) << attribute;
                        next.push(Branch { positions, degree, highs });
                    }
                }
            }
            std::mem::swap(branches, next);
        }

        self.measured.0[lane] = 1.0 - f64::from(missing) / f64::from(counted.max(1));
        let (mut used, mut total) = (0, 0.0);
        for Branch { positions, degree, highs } in branches.drain(..) {
            for rule in positions.map(|position| antecedents.rule_at(position)) {
                if used == self.slots.len() {
                    self.slots.push(Slot::default());
                }
                let (slot, weight) =
                    (&mut self.slots[used], degree * base.rule_weights.values[rule]);
                (slot.weights.0[lane], slot.rules[lane], slot.highs[lane]) = (weight, rule, highs);
                (used, total) = (used + 1, total + weight);
            }
        }
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let weight = &mut slot.weights.0[lane];
            *weight = if index < used && total > 0.0 { *weight / total } else { 0.0 };
        }
    }
}

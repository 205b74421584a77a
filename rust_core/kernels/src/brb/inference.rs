//! The forward pass: from rows to evidence.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::activation::Firing;
use super::set::RuleSet;
use super::{dempster, fusion};
use crate::error::{Result, check_size};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};
use crate::{Rows, parallel};

/// About how many rows of one base make a piece of work worth a thread's while.
pub(super) const PIECE: usize = 4096;
/// About how many fired rules go through each stage together.
const SLOTS_AT_ONCE: usize = 32;

/// Where inference writes: a row of beliefs, and one of each other value, per input row.
pub struct Inferred<'a> {
    /// The belief in each grade.
    pub beliefs: &'a mut [f64],
    /// The belief left unassigned.
    pub ignorance: &'a mut [f64],
    /// The midpoint of the utilities that ignorance allows.
    pub utility: &'a mut [f64],
    /// Whether a value lay beyond its references.
    pub outside: &'a mut [bool],
}

impl Inferred<'_> {
    /// Has `work` fill in the results for `input`, in parallel pieces of about so many rows.
    pub(super) fn fill(
        self,
        input: Rows,
        grades: usize,
        rows: usize,
        work: impl Fn(Rows, Inferred) + Sync,
    ) -> Result<()> {
        check_size("the number of beliefs", self.beliefs.len(), input.count() * grades)?;
        for length in [self.ignorance.len(), self.utility.len(), self.outside.len()] {
            check_size("the number of results", length, input.count())?;
        }
        let rows = rows.next_multiple_of(LANES);
        let pieces = (self.beliefs.chunks_mut(rows * grades))
            .zip(self.ignorance.chunks_mut(rows))
            .zip(self.utility.chunks_mut(rows))
            .zip(self.outside.chunks_mut(rows));
        parallel::for_each(
            pieces.enumerate(),
            |(at, (((beliefs, ignorance), utility), outside))| {
                let piece = input.slice(at * rows..(at + 1) * rows);
                work(piece, Inferred { beliefs, ignorance, utility, outside });
            },
        );
        Ok(())
    }

    /// Starts to fetch the memory that the results for `rows` will go to.
    #[inline(always)]
    fn prefetch(&self, rows: Range<usize>, grades: usize) {
        for row in rows.step_by(LANES) {
            simd::prefetch(self.utility.as_ptr().wrapping_add(row));
            simd::prefetch(self.ignorance.as_ptr().wrapping_add(row));
            for line in 0..grades {
                simd::prefetch(self.beliefs.as_ptr().wrapping_add(row * grades + line * LANES));
            }
        }
    }

    /// Writes what a group's evidence says about `rows`.
    #[inline(always)]
    pub(super) fn write<S: Simd>(
        &mut self,
        simd: S,
        set: &RuleSet,
        rows: Range<usize>,
        evidence: &[Lanes],
        outside: Lanes,
    ) {
        let width = evidence.len() / LANES;
        let utilities = fusion::dots(simd, evidence, &set.utilities[..width], 0);
        utilities.store_partial(&mut self.utility[rows.clone()]);
        let mut ignorance = [0.0; LANES];
        for lane in 0..LANES {
            ignorance[lane] = fusion::ignorance(&evidence[lane * width..][..width]);
        }
        F64x8::new(simd, ignorance).store_partial(&mut self.ignorance[rows.clone()]);
        let flags = outside.0.map(|count| count > 0.0);
        match <&mut [bool; LANES]>::try_from(&mut self.outside[rows.clone()]) {
            Ok(all) => *all = flags,
            Err(_) => self.outside[rows.clone()].copy_from_slice(&flags[..rows.len()]),
        }
        let (beliefs, grades) = (&mut self.beliefs[rows.start * set.grades..], set.grades);
        // Whole vectors are quicker to store, and the next row overwrites the excess.
        let roomy = rows.len() == LANES && beliefs.len() >= LANES * (grades + width);
        if roomy {
            for lane in 0..LANES {
                for index in 0..width {
                    beliefs[lane * grades + index * LANES..][..LANES]
                        .copy_from_slice(&evidence[lane * width + index].0);
                }
            }
        } else {
            for lane in 0..rows.len() {
                beliefs[lane * grades..][..grades]
                    .copy_from_slice(&bytemuck::cast_slice(&evidence[lane * width..])[..grades]);
            }
        }
    }
}

/// Activation weights as a compressed sparse matrix: a row per input row, a column per rule.
pub struct Activations {
    /// The weights of the rules that fired, row after row.
    pub weights: Vec<f64>,
    /// Their numbers, counting through all the bases.
    pub rules: Vec<i64>,
    /// Where each row starts in the above, and where the last ends.
    pub row_starts: Vec<i64>,
}

/// The state of the forward pass, which the backward pass reads.
pub(super) struct Forward {
    pub firings: Vec<Firing>,
    /// Each base's group of evidence, and the scales that normalised it.
    pub witnesses: Vec<Lanes>,
    pub scales: Vec<Lanes>,
    /// With several bases: their products, the evidence from those, and its scales.
    pub products: Vec<Lanes>,
    pub combined: Vec<Lanes>,
    pub combined_scales: Lanes,
}

impl Forward {
    pub fn new(set: &RuleSet) -> Self {
        let (bases, size) = (set.bases.len(), LANES * set.utilities.len());
        let combined = vec![Lanes::default(); if bases > 1 { size } else { 0 }];
        Self {
            firings: set.bases.iter().map(Firing::new).collect(),
            witnesses: vec![Lanes::default(); bases * size],
            scales: vec![Lanes::default(); bases],
            products: combined.clone(),
            combined,
            combined_scales: Lanes::default(),
        }
    }

    /// As many states as keep the CPU busy on `rows` rows; see [`pass`].
    pub fn batch(set: &RuleSet, rows: usize) -> Vec<Self> {
        let slots: usize = set.bases.iter().map(|base| 1 << base.references.len().min(8)).sum();
        (0..SLOTS_AT_ONCE.div_ceil(slots).min(rows.div_ceil(LANES)).max(1))
            .map(|_| Self::new(set))
            .collect()
    }

    /// The evidence for the group, `size` vectors in all.
    #[inline(always)]
    pub fn evidence(&self, size: usize) -> &[Lanes] {
        if self.firings.len() > 1 { &self.combined[..size] } else { &self.witnesses[..size] }
    }

    /// Above zero for rows that lie beyond some references.
    #[inline(always)]
    fn outside<S: Simd>(&self, simd: S) -> Lanes {
        let mut outside = F64x8::splat(simd, 0.0);
        for firing in &self.firings {
            outside = outside + firing.outside.load(simd);
        }
        outside.store()
    }
}

/// Runs `$body` for each base, numbered `$index`, in each of `$states`, numbered `$group`.
macro_rules! each_base {
    ($states:ident, $set:ident, |$group:pat_param, $state:ident, $index:ident, $base:pat_param| $body:expr) => {
        for ($index, $base) in $set.bases.iter().enumerate() {
            for ($group, $state) in $states.iter_mut().enumerate() {
                $body;
            }
        }
    };
}

/// Activates every base with `rows`, eight for each of `states`.
#[inline(always)]
fn fire<S: Simd>(simd: S, set: &RuleSet, rows: Rows, states: &mut [Forward]) {
    each_base!(states, set, |group, state, index, base| {
        state.firings[index].locate(simd, base, rows.slice(group * LANES..(group + 1) * LANES))
    });
    for (index, base) in set.bases.iter().enumerate() {
        for (attribute, &exponent) in base.exponents.values.iter().enumerate() {
            for state in states.iter_mut().filter(|_| exponent != 1.0) {
                state.firings[index].attributes[attribute].take_log(simd, exponent);
            }
        }
    }
    for (index, base) in set.bases.iter().enumerate() {
        for (attribute, &exponent) in base.exponents.values.iter().enumerate() {
            for state in states.iter_mut() {
                state.firings[index].attributes[attribute].grade(simd, exponent != 1.0);
            }
        }
    }
    each_base!(states, set, |_, state, index, base| state.firings[index].weigh(simd, base));
    each_base!(states, set, |group, state, index, base| {
        state.firings[index].share_out(simd, base, rows.slice(group * LANES..(group + 1) * LANES))
    });
}

/// Takes the first rows of `table` to their evidence, and returns the states that they filled.
///
/// Each stage is one long chain of dependent steps. So it is run for all groups and bases before the
/// next begins, which lets the CPU overlap them.
#[inline(always)]
pub(super) fn pass<'a, S: Simd>(
    simd: S,
    set: &RuleSet,
    table: Rows,
    states: &'a mut [Forward],
    width: usize,
) -> &'a [Forward] {
    let (used, size) = (states.len().min(table.count().div_ceil(LANES)), LANES * width);
    let states = &mut states[..used];
    fire(simd, set, table, states);
    each_base!(states, set, |_, state, index, base| {
        let (firing, group) = (&state.firings[index], &mut state.witnesses[index * size..][..size]);
        if firing.complete {
            base.consequents.multiply(simd, &firing.slots, None, group)
        } else {
            base.consequents.multiply(simd, &firing.slots, Some(&firing.measured), group)
        }
    });
    each_base!(states, set, |_, state, index, _| {
        state.scales[index] = fusion::to_masses(simd, &mut state.witnesses[index * size..][..size])
    });
    each_base!(states, set, |_, state, index, _| {
        fusion::scale_masses(
            simd,
            &mut state.witnesses[index * size..][..size],
            &state.scales[index],
        )
    });
    if set.bases.len() > 1 {
        for state in states.iter_mut() {
            let (products, combined) = (&mut state.products[..size], &mut state.combined[..size]);
            dempster::multiply(simd, &state.witnesses, products);
            combined.copy_from_slice(products);
            state.combined_scales = fusion::normalise(simd, combined);
        }
    }
    states
}

impl RuleSet {
    /// Infers every row of `table`.
    pub fn infer(&self, table: Rows, out: Inferred) -> Result<()> {
        let refused = AtomicBool::new(table.count() == 0);
        out.fill(table, self.grades, PIECE.div_ceil(self.bases.len()), |piece, out| {
            refused.fetch_or(infer_piece(self, piece, out).is_err(), Ordering::Relaxed);
        })?;
        // Each piece checks itself, but only the whole table can number the row at fault.
        if refused.into_inner() { self.check_table(table) } else { Ok(()) }
    }

    /// The activation weight of every rule that a row of `table` fires.
    pub fn activations(&self, table: Rows) -> Result<Activations> {
        self.check_table(table)?;
        Ok(list_activations(self, table))
    }
}

#[pulp::with_simd(list_activations = simd::arch())]
#[inline(always)]
fn list_activations_with<S: Simd>(simd: S, set: &RuleSet, table: Rows<'_>) -> Activations {
    let mut forward = [Forward::new(set)];
    let mut listed = Activations { weights: vec![], rules: vec![], row_starts: vec![0] };
    for start in (0..table.count()).step_by(LANES) {
        let group = table.slice(start..start + LANES);
        fire(simd, set, group, &mut forward);
        for lane in 0..group.count() {
            let mut earlier_rules = 0;
            for (firing, base) in forward[0].firings.iter().zip(&set.bases) {
                for slot in firing.slots.iter().filter(|slot| slot.weights.0[lane] > 0.0) {
                    listed.weights.push(slot.weights.0[lane]);
                    listed.rules.push((earlier_rules + slot.rules[lane]) as i64);
                }
                earlier_rules += base.antecedents.rule_count;
            }
            listed.row_starts.push(listed.rules.len() as i64);
        }
    }
    listed
}

#[pulp::with_simd(infer_piece = simd::arch())]
#[inline(always)]
fn infer_piece_with<S: Simd>(
    simd: S,
    set: &RuleSet,
    table: Rows<'_>,
    out: Inferred<'_>,
) -> Result<()> {
    set.check_table(table)?;
    // A constant width lets the compiler drop the loops over vectors.
    match set.utilities.len() {
        1 => infer_rows(simd, set, table, out, 1),
        width => infer_rows(simd, set, table, out, width),
    }
    Ok(())
}

#[inline(always)]
fn infer_rows<S: Simd>(simd: S, set: &RuleSet, table: Rows, mut out: Inferred, width: usize) {
    let mut states = Forward::batch(set, table.count());
    for first in (0..table.count()).step_by(LANES * states.len()) {
        out.prefetch(first..first + LANES * states.len(), set.grades);
        let passed = pass(simd, set, table.slice(first..table.count()), &mut states, width);
        for (group, state) in passed.iter().enumerate() {
            let start = first + group * LANES;
            let rows = start..table.count().min(start + LANES);
            out.write(simd, set, rows, state.evidence(LANES * width), state.outside(simd));
        }
    }
}

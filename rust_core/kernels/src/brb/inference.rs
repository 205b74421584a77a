//! The forward pass: from rows to evidence.

use super::activation::Firing;
use super::set::RuleSet;
use super::{dempster, fusion};
use crate::error::{Result, check_size};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};
use crate::{Rows, parallel};

/// About how many rows of one base make a piece of work worth a thread's while.
pub(super) const PIECE: usize = 4096;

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

    /// Writes what a group's evidence says about the rows from `start` on.
    #[inline(always)]
    pub(super) fn write<S: Simd>(
        &mut self,
        simd: S,
        set: &RuleSet,
        start: usize,
        evidence: &[Lanes],
        outside: Lanes,
    ) {
        let width = evidence.len() / LANES;
        let utilities = fusion::dots(simd, evidence, &set.utilities[..width], 0).store();
        for lane in 0..LANES.min(self.utility.len() - start) {
            let (row, own) = (start + lane, &evidence[lane * width..][..width]);
            for (index, lanes) in own.iter().enumerate() {
                // Whole vectors are quicker to store, and the next row overwrites the excess.
                let rest =
                    self.beliefs.get_mut(row * set.grades + index * LANES..).unwrap_or_default();
                match rest.first_chunk_mut() {
                    Some(chunk) => *chunk = lanes.0,
                    None => lanes.load(simd).store_partial(rest),
                }
            }
            self.ignorance[row] = fusion::ignorance(own);
            self.utility[row] = utilities.0[lane];
            self.outside[row] = outside.0[lane] > 0.0;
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
            firings: set.bases.iter().map(|_| Firing::default()).collect(),
            witnesses: vec![Lanes::default(); bases * size],
            scales: vec![Lanes::default(); bases],
            products: combined.clone(),
            combined,
            combined_scales: Lanes::default(),
        }
    }

    /// Activates every base with a group of up to eight rows, and flags those beyond the references.
    #[inline(always)]
    pub fn fire<S: Simd>(&mut self, simd: S, set: &RuleSet, rows: Rows) -> Lanes {
        let mut outside = F64x8::splat(simd, 0.0);
        for (firing, base) in self.firings.iter_mut().zip(&set.bases) {
            firing.fire(simd, base, rows);
            outside = outside + firing.outside.load(simd);
        }
        outside.store()
    }

    /// The evidence for the group that was fired.
    #[inline(always)]
    pub fn fuse<S: Simd>(&mut self, simd: S, set: &RuleSet, width: usize) -> &[Lanes] {
        let size = LANES * width;
        for (index, (base, firing)) in set.bases.iter().zip(&self.firings).enumerate() {
            let group = &mut self.witnesses[index * size..][..size];
            base.consequents.multiply(simd, &firing.slots, &firing.measured, group);
            self.scales[index] = fusion::normalise(simd, group);
        }
        if set.bases.len() == 1 {
            return &self.witnesses[..size];
        }
        let (products, combined) = (&mut self.products[..size], &mut self.combined[..size]);
        dempster::multiply(simd, &self.witnesses, products);
        combined.copy_from_slice(products);
        self.combined_scales = fusion::normalise(simd, combined);
        combined
    }
}

impl RuleSet {
    /// Infers every row of `table`.
    pub fn infer(&self, table: Rows, out: Inferred) -> Result<()> {
        self.check_table(table)?;
        out.fill(table, self.grades, PIECE.div_ceil(self.bases.len()), |piece, out| {
            infer_piece(self, piece, out);
        })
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
    let mut forward = Forward::new(set);
    let mut listed = Activations { weights: vec![], rules: vec![], row_starts: vec![0] };
    for start in (0..table.count()).step_by(LANES) {
        let group = table.slice(start..start + LANES);
        forward.fire(simd, set, group);
        for lane in 0..group.count() {
            let mut earlier_rules = 0;
            for (firing, base) in forward.firings.iter().zip(&set.bases) {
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
fn infer_piece_with<S: Simd>(simd: S, set: &RuleSet, table: Rows<'_>, out: Inferred<'_>) {
    // A constant width lets the compiler drop the loops over vectors.
    match set.utilities.len() {
        1 => infer_rows(simd, set, table, out, 1),
        width => infer_rows(simd, set, table, out, width),
    }
}

#[inline(always)]
fn infer_rows<S: Simd>(simd: S, set: &RuleSet, table: Rows, mut out: Inferred, width: usize) {
    let mut forward = Forward::new(set);
    for start in (0..table.count()).step_by(LANES) {
        let outside = forward.fire(simd, set, table.slice(start..start + LANES));
        out.write(simd, set, start, forward.fuse(simd, set, width), outside);
    }
}

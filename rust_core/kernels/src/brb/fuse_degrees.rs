//! Fusion of rules whose matching degrees the caller has worked out.

use super::activation::Slot;
use super::fusion;
use super::inference::{Inferred, PIECE};
use super::set::RuleSet;
use crate::Rows;
use crate::error::{Result, check_size};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};

impl RuleSet {
    /// Infers from a matching degree per rule in each row. The set must be a single base.
    pub fn fuse(&self, degrees: Rows, out: Inferred) -> Result<()> {
        check_size("the number of rule bases", self.bases.len(), 1)?;
        let rules = self.bases[0].antecedents.rule_count;
        check_size("the number of matching degrees in a row", degrees.width(), rules)?;
        let usable = |degree| (0.0..=1e300).contains(&degree);
        degrees.check("the matching degrees", "finite and not negative", usable)?;
        out.fill(degrees, self.grades, (16 * PIECE).div_ceil(rules.max(1)), |piece, out| {
            fuse_piece(self, piece, out);
        })
    }
}

#[pulp::with_simd(fuse_piece = simd::arch())]
#[inline(always)]
fn fuse_piece_with<S: Simd>(simd: S, set: &RuleSet, degrees: Rows<'_>, out: Inferred<'_>) {
    let (base, mut out) = (&set.bases[0], out);
    let mut evidence = vec![Lanes::default(); LANES * set.utilities.len()];
    let mut slots: Vec<Slot> = Vec::new();
    for start in (0..degrees.count()).step_by(LANES) {
        let group = degrees.slice(start..start + LANES);
        let mut totals = [f64::MIN_POSITIVE; LANES];
        slots.clear();
        for (lane, total) in totals.iter_mut().enumerate().take(group.count()) {
            let mut used = 0;
            for (rule, (degree, weight)) in
                group.row(lane).iter().zip(&base.rule_weights.values).enumerate()
            {
                if degree * weight > 0.0 {
                    if used == slots.len() {
                        slots.push(Slot::default());
                    }
                    (slots[used].rules[lane], slots[used].weights.0[lane]) =
                        (rule, degree * weight);
                    *total += degree * weight;
                    used += 1;
                }
            }
        }
        for slot in &mut slots {
            slot.weights = (slot.weights.load(simd) / F64x8::new(simd, totals)).store();
        }
        base.consequents.multiply(simd, &slots, &Lanes([1.0; LANES]), &mut evidence);
        fusion::normalise(simd, &mut evidence);
        out.write(simd, set, start, &evidence, Lanes::default());
    }
}

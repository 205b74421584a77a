//! The THEN parts of a base, behind any other way of matching.

use super::fusion;
use super::inference::{Inferred, PIECE};
use super::set::RuleSet;
use crate::Rows;
use crate::error::{Result, check_size};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};

impl RuleSet {
    /// Infers from a matching degree per rule in each row. The set must be a single base.
    pub fn fuse(&self, degrees: Rows, out: Inferred) -> Result<()> {
        self.check_degrees(degrees.width())?;
        let usable = |degree| (0.0..=1e300).contains(&degree);
        degrees.check("the matching degrees", "finite and not negative", usable)?;
        let rows = (16 * PIECE).div_ceil(degrees.width().max(1));
        out.fill(degrees, self.grades, rows, |piece, mut out| {
            (0..piece.count())
                .for_each(|row| self.fuse_row(&mut piece.row(row).to_vec(), row, &mut out));
        })
    }

    pub(super) fn check_degrees(&self, count: usize) -> Result<()> {
        check_size("the number of rule bases", self.bases.len(), 1)?;
        check_size(
            "the number of matching degrees in a row",
            count,
            self.bases[0].antecedents.rule_count,
        )
    }

    /// Writes what one row's degrees say, using them as scratch space.
    pub(super) fn fuse_row(&self, degrees: &mut [f64], row: usize, out: &mut Inferred) {
        fuse_row(self, degrees, row, out);
    }
}

#[pulp::with_simd(fuse_row = simd::arch())]
#[inline(always)]
fn fuse_row_with<S: Simd>(
    simd: S,
    set: &RuleSet,
    weights: &mut [f64],
    row: usize,
    out: &mut Inferred<'_>,
) {
    let (base, width) = (&set.bases[0], set.utilities.len());
    let (whole, rest) = weights.as_chunks_mut::<LANES>();
    let mut total = F64x8::splat(simd, 0.0);
    for (chunk, own) in whole.iter_mut().zip(&base.weight_table) {
        let weighted = F64x8::new(simd, *chunk) * own.load(simd);
        (*chunk, total) = (weighted.to_array(), total + weighted);
    }
    let last = F64x8::load_partial(simd, rest)
        * base.weight_table.get(whole.len()).copied().unwrap_or_default().load(simd);
    last.store_partial(rest);
    let scale = (total + last).sum().max(f64::MIN_POSITIVE).recip();
    let mut evidence = vec![Lanes::default(); LANES * width];
    // A constant width lets the compiler drop the loop over vectors.
    match width {
        1 => base.consequents.multiply_all(simd, weights, scale, &mut evidence[..1]),
        _ => base.consequents.multiply_all(simd, weights, scale, &mut evidence[..width]),
    }
    fusion::normalise(simd, &mut evidence);
    out.write(simd, set, row..row + 1, &evidence, Lanes::default());
}

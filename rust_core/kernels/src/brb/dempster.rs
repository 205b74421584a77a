//! Dempster's rule: the ER rule for independent witnesses that are fully reliable.
//!
//! Its products have the layout of [`fusion`], and are normalised in the same way.

use super::fusion::{self, LAST_LANE};
use crate::simd::{F64x8, LANES, Lanes, Simd};

/// A witness's factors: belief plus ignorance for P, ignorance for Q, and 0 for R.
#[inline(always)]
fn factors<S: Simd>(simd: S, row: &[Lanes], index: usize) -> F64x8<S> {
    let factors = row[index].load(simd) + fusion::ignorance(row);
    if index + 1 < row.len() { factors } else { factors * fusion::ones_then(simd, 0.0) }
}

/// Fills a group of `products` from one group of evidence per witness.
#[inline(always)]
pub fn multiply<S: Simd>(simd: S, witnesses: &[Lanes], products: &mut [Lanes]) {
    let (size, width) = (products.len(), products.len() / LANES);
    for lanes in products.iter_mut() {
        *lanes = Lanes([1.0; LANES]);
    }
    // A factor is 0 or above 1e-17, so rescaling after every eight prevents underflow.
    for batch in witnesses.chunks(8 * size) {
        for lane in 0..LANES {
            let row = &mut products[lane * width..][..width];
            let mut largest = F64x8::splat(simd, f64::MIN_POSITIVE);
            for (index, stored) in row.iter_mut().enumerate() {
                let mut product = stored.load(simd);
                for evidence in batch.chunks_exact(size) {
                    product = product * factors(simd, &evidence[lane * width..][..width], index);
                }
                largest = largest.max(product);
                *stored = product.store();
            }
            let scale = largest.largest().recip();
            for stored in row {
                *stored = (stored.load(simd) * scale).store();
            }
        }
    }
}

/// Turns the slope in a group's products into the slope in one witness's evidence. A factor of
/// exactly 0 gets none.
#[inline(always)]
pub fn backward<S: Simd>(
    simd: S,
    evidence: &[Lanes],
    products: &[Lanes],
    slope: &[Lanes],
    witness_slope: &mut [Lanes],
) {
    let (zero, width) = (F64x8::splat(simd, 0.0), evidence.len() / LANES);
    let mut totals = [zero; LANES];
    for (lane, total) in totals.iter_mut().enumerate() {
        for index in 0..width {
            let at = lane * width + index;
            let factors = factors(simd, &evidence[lane * width..][..width], index);
            let in_factors = slope[at].load(simd) * products[at].load(simd)
                / factors.max(zero + f64::MIN_POSITIVE);
            *total = *total + in_factors;
            witness_slope[at] = in_factors.store();
        }
    }
    fusion::add_to_lane(simd, witness_slope, LAST_LANE, F64x8::sums(totals));
}

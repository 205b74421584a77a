//! How well values match an attribute's references (Eq. 2).

use crate::error::{Result, require};
use crate::simd::{F64x8, LANES, Lanes, Simd};

/// Up to this many references, comparing with all of them beats a binary search per row.
const SCANNED_REFERENCES: usize = 24;

/// Refuses references that are not finite and strictly increasing.
pub fn check_references(references: &[f64]) -> Result<()> {
    let increasing = references.is_sorted_by(|low, high| low < high);
    let span = references.last().zip(references.first()).map(|(last, first)| last - first);
    let usable = increasing && span.is_some_and(f64::is_finite);
    require(usable, "an attribute's references", "finite and strictly increasing")
}

/// Where eight values lie among an attribute's references.
#[derive(Debug, Clone, Copy, Default)]
pub struct Match {
    /// The index of the reference below each value.
    pub lower: Lanes,
    /// The distance from that reference.
    pub past_lower: Lanes,
    /// The distance to the next one.
    pub before_upper: Lanes,
}

impl Match {
    /// Locates `values`. One beyond the references, or NaN, lands on an outermost reference.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, references: &[f64], values: F64x8<S>) -> Self {
        let last = references.len() - 1;
        let (first, end) =
            (F64x8::splat(simd, references[0]), F64x8::splat(simd, references[last]));
        let values = first.if_less(values, values.min(end), first);
        let mut lower = F64x8::splat(simd, 0.0);
        let (mut below, mut above) = (first, F64x8::splat(simd, references[last.min(1)]));
        if references.len() <= SCANNED_REFERENCES {
            for pair in references[1..].windows(2) {
                let reference = F64x8::splat(simd, pair[0]);
                lower = values.if_less(reference, lower, lower + 1.0);
                below = values.if_less(reference, below, reference);
                above = values.if_less(reference, above, F64x8::splat(simd, pair[1]));
            }
        } else {
            let mut found = [[0.0; LANES]; 3];
            for (lane, value) in values.to_array().into_iter().enumerate() {
                let index = references[1..last].partition_point(|&reference| reference <= value);
                found[0][lane] = index as f64;
                (found[1][lane], found[2][lane]) = (references[index], references[index + 1]);
            }
            (lower, below, above) = (
                F64x8::new(simd, found[0]),
                F64x8::new(simd, found[1]),
                F64x8::new(simd, found[2]),
            );
        }
        Self {
            lower: lower.store(),
            past_lower: (values - below).store(),
            before_upper: (above - values).store(),
        }
    }

    /// The plain degree of the upper reference: the share of the way to it.
    #[inline(always)]
    pub fn upper_degree<S: Simd>(&self, simd: S) -> F64x8<S> {
        let (past, before) = (self.past_lower.load(simd), self.before_upper.load(simd));
        past / (past + before).max(F64x8::splat(simd, f64::MIN_POSITIVE))
    }

    /// The lesser of the two plain degrees over the greater.
    #[inline(always)]
    pub fn ratio<S: Simd>(&self, simd: S) -> F64x8<S> {
        let (past, before) = (self.past_lower.load(simd), self.before_upper.load(simd));
        past.min(before) / past.max(before)
    }

    /// The degrees of the lower and the upper reference, scaled so that the larger is 1 and the
    /// other is `smaller`. Activation cancels the scale, and only one power is left to take.
    #[inline(always)]
    pub fn degrees<S: Simd>(&self, simd: S, smaller: F64x8<S>) -> [Lanes; 2] {
        let (past, before) = (self.past_lower.load(simd), self.before_upper.load(simd));
        let (zero, one) = (F64x8::splat(simd, 0.0), F64x8::splat(simd, 1.0));
        let smaller = zero.if_less(past.min(before), smaller, zero);
        [before.if_less(past, smaller, one).store(), before.if_less(past, one, smaller).store()]
    }
}

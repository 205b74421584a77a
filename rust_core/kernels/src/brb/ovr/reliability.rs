//! How typical of a class each value is, and what that does to inference (Eqs. 11-14 and 19).

use super::store_column;
use crate::Rows;
use crate::brb::matching::{Match, check_references};
use crate::error::{Result, check_size, require};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};

/// Beyond this, `exp(-beta * r)` underflows.
const LARGEST_BETA: f64 = 700.0;
/// Keeps the logarithm of a reliability finite however far out a value lies.
const FARTHEST: f64 = 1e300;

/// A class's distribution in each attribute of its submodel.
#[derive(Debug, Clone)]
pub struct Typical {
    means: Vec<f64>,
    /// The root of psi over the spread.
    scales: Vec<f64>,
}

impl Typical {
    /// `psi` says how fast reliability falls with the distance from the mean.
    pub fn new(means: &[f64], spreads: &[f64], psi: f64) -> Result<Self> {
        check_size("the number of spreads", spreads.len(), means.len())?;
        require(!means.is_empty(), "a submodel", "made of at least one attribute")?;
        Rows::from(means).check("the means", "finite", f64::is_finite)?;
        Rows::from(spreads).check("the spreads", "above 0", |spread| spread > 0.0)?;
        require(psi.is_finite() && psi >= 0.0, "psi", "a finite number from 0 up")?;
        let scales = spreads.iter().map(|spread| (psi.sqrt() / spread).min(FARTHEST)).collect();
        Ok(Self { means: means.to_vec(), scales })
    }

    /// The number of attributes.
    pub fn width(&self) -> usize {
        self.means.len()
    }

    /// The logarithm of Eq. 11. NaN is as unreliable as can be.
    #[inline(always)]
    pub(super) fn log<S: Simd>(&self, simd: S, attribute: usize, values: F64x8<S>) -> F64x8<S> {
        let distance = (values - self.means[attribute]) * self.scales[attribute];
        let (square, farthest) = (distance * distance, F64x8::splat(simd, FARTHEST));
        square.if_less(farthest, square, farthest) * -1.0
    }

    /// Fills `reliabilities` (Eq. 11), and `shares` with each row's attribute weights, which sum to
    /// 1. These follow the reliabilities if `reweigh` is set (Eq. 13), and always pass over NaN.
    pub fn assess(
        &self,
        table: Rows,
        weights: &[f64],
        reweigh: bool,
        [reliabilities, shares]: [&mut [f64]; 2],
    ) -> Result<()> {
        check_size("the number of columns", table.width(), self.width())?;
        check_size("the number of attribute weights", weights.len(), self.width())?;
        let usable = weights.iter().all(|weight| (0.0..FARTHEST).contains(weight));
        let some = weights.iter().any(|weight| weight.is_normal());
        require(usable && some, "the attribute weights", "finite, from 0 up and not all 0")?;
        check_size("the number of reliabilities", reliabilities.len(), table.values().len())?;
        check_size("the number of shares", shares.len(), table.values().len())?;
        assess_rows(self, table, weights, reweigh, reliabilities, shares);
        Ok(())
    }
}

#[pulp::with_simd(assess_rows = simd::arch())]
#[inline(always)]
fn assess_rows_with<S: Simd>(
    simd: S,
    typical: &Typical,
    table: Rows<'_>,
    weights: &[f64],
    reweigh: bool,
    reliabilities: &mut [f64],
    shares: &mut [f64],
) {
    let (width, zero) = (table.width(), F64x8::splat(simd, 0.0));
    let mut terms = vec![Lanes::default(); width];
    for start in (0..table.count()).step_by(LANES) {
        let group = table.slice(start..start + LANES);
        // Every reliability can underflow, so the weights are worked in logarithms.
        let mut largest = zero + f64::MIN;
        for (attribute, term) in terms.iter_mut().enumerate() {
            let values = group.column(simd, attribute);
            let log = typical.log(simd, attribute, values);
            store_column(log.exp(), &mut reliabilities[start * width..], width, attribute);
            let measured = if reweigh { log } else { zero };
            let log = (values * 0.0).if_less(zero + 1.0, measured, zero - 2.0 * FARTHEST);
            let log = if weights[attribute] > 0.0 { log } else { zero + f64::MIN };
            largest = largest.max(log);
            *term = log.store();
        }
        let mut total = zero;
        for (term, &weight) in terms.iter_mut().zip(weights) {
            let weighted = (term.load(simd) - largest).exp() * weight;
            total = total + weighted;
            *term = weighted.store();
        }
        for (attribute, term) in terms.iter().enumerate() {
            store_column(term.load(simd) / total, &mut shares[start * width..], width, attribute);
        }
    }
}

/// Eq. 14 with each row's own `exponents`, from 0 to 1: moves each value to where its plain matching
/// degrees stand in the ratio of its own degrees raised to the exponent. A rule base whose attribute
/// weights are all 1 then activates as Eq. 15 says.
pub fn temper(
    table: Rows,
    references: &[Vec<f64>],
    exponents: Rows,
    out: &mut [f64],
) -> Result<()> {
    check_size("the number of columns", table.width(), references.len())?;
    check_size("the number of exponents in a row", exponents.width(), table.width())?;
    check_size("the number of rows of exponents", exponents.count(), table.count())?;
    check_size("the number of results", out.len(), table.values().len())?;
    references.iter().try_for_each(|own| check_references(own))?;
    temper_rows(table, references, exponents, out);
    Ok(())
}

#[pulp::with_simd(temper_rows = simd::arch())]
#[inline(always)]
fn temper_rows_with<S: Simd>(
    simd: S,
    table: Rows<'_>,
    references: &[Vec<f64>],
    exponents: Rows<'_>,
    out: &mut [f64],
) {
    let (width, zero) = (table.width(), F64x8::splat(simd, 0.0));
    for (attribute, own) in references.iter().enumerate() {
        for start in (0..table.count()).step_by(LANES) {
            let values = table.slice(start..start + LANES).column(simd, attribute);
            let exponent = exponents.slice(start..start + LANES).column(simd, attribute);
            let matched = Match::new(simd, own, values);
            let (past, before) = (matched.past_lower.load(simd), matched.before_upper.load(simd));
            let nearer = past.min(before);
            let ratio = (matched.ratio(simd).ln() * exponent).exp();
            let shift = (past + before) * (ratio / (ratio + 1.0)) - nearer;
            let moved = before.if_less(past, values - shift, values + shift);
            let moved = zero.if_less(nearer, moved, values);
            store_column(moved, &mut out[start * width..], width, attribute);
        }
    }
}

/// The two halves of Eq. 19, on either side of its weighted sum.
#[derive(Debug, Clone, Copy)]
pub(super) struct SoftMin(f64);

impl SoftMin {
    pub fn new(beta: f64) -> Result<Self> {
        require(beta > 0.0 && beta <= LARGEST_BETA, "beta", "above 0 and at most 700")?;
        Ok(Self(beta))
    }

    #[inline(always)]
    pub fn term<S: Simd>(self, reliability: F64x8<S>) -> F64x8<S> {
        (reliability * -self.0).exp()
    }

    #[inline(always)]
    pub fn finish<S: Simd>(self, simd: S, sum: F64x8<S>) -> F64x8<S> {
        (sum.ln() * -self.0.recip()).max(F64x8::splat(simd, 0.0)).min(F64x8::splat(simd, 1.0))
    }
}

/// Eq. 19 for each row of reliabilities, with its row of weights that sum to 1.
pub fn soft_min(reliabilities: Rows, weights: Rows, beta: f64, out: &mut [f64]) -> Result<()> {
    check_size("the number of weights in a row", weights.width(), reliabilities.width())?;
    check_size("the number of rows of weights", weights.count(), reliabilities.count())?;
    check_size("the number of results", out.len(), reliabilities.count())?;
    soft_min_rows(reliabilities, weights, SoftMin::new(beta)?, out);
    Ok(())
}

#[pulp::with_simd(soft_min_rows = simd::arch())]
#[inline(always)]
fn soft_min_rows_with<S: Simd>(
    simd: S,
    reliabilities: Rows<'_>,
    weights: Rows<'_>,
    soft_min: SoftMin,
    out: &mut [f64],
) {
    for (group, results) in out.chunks_mut(LANES).enumerate() {
        let rows = group * LANES..(group + 1) * LANES;
        let (reliabilities, weights) = (reliabilities.slice(rows.clone()), weights.slice(rows));
        let mut sum = F64x8::splat(simd, 0.0);
        for attribute in 0..weights.width() {
            let term = soft_min.term(reliabilities.column(simd, attribute));
            sum = term.mul_add(weights.column(simd, attribute), sum);
        }
        soft_min.finish(simd, sum).store_partial(results);
    }
}

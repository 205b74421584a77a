//! One rule base, with its parameters laid out for inference.

use std::sync::Arc;

use super::antecedents::{Antecedents, MAX_BELIEFS};
use super::fusion::Consequents;
use crate::Rows;
use crate::error::{Result, check_limit, require};
use crate::simd::{LANES, Lanes};

/// The lengths of a base's parameters, in the order in which they are stored: beliefs, rule weights,
/// attribute weights, references.
pub(super) fn parameter_lengths(antecedents: &Antecedents, grades: usize) -> [usize; 4] {
    let Antecedents { rule_count, columns, reference_counts, .. } = antecedents;
    [rule_count * grades, *rule_count, columns.len(), reference_counts.iter().sum()]
}

/// Weights divided by the largest of them.
pub(super) struct Relative {
    pub values: Vec<f64>,
    pub largest: f64,
}

impl Relative {
    fn new(what: &'static str, weights: &[f64]) -> Result<Self> {
        Rows::from(weights)
            .check(what, "finite and not negative", |w| w.is_finite() && w >= 0.0)?;
        let largest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        Ok(Self { values: weights.iter().map(|weight| weight / largest).collect(), largest })
    }
}

pub(super) struct RuleBase {
    pub antecedents: Arc<Antecedents>,
    pub consequents: Consequents,
    pub rule_weights: Relative,
    /// The same in an even number of vectors, to be looked up.
    pub weight_table: Vec<Lanes>,
    /// The attribute weights, as the exponents of the matching degrees.
    pub exponents: Relative,
    pub references: Vec<Vec<f64>>,
}

impl RuleBase {
    /// Takes this base's parameters off the front of `parameters`.
    pub fn new(
        antecedents: Arc<Antecedents>,
        grades: usize,
        parameters: &mut &[f64],
    ) -> Result<Self> {
        let belief_count = antecedents.rule_count.saturating_mul(grades);
        check_limit("the number of beliefs", belief_count, MAX_BELIEFS)?;
        let lengths = parameter_lengths(&antecedents, grades);
        let enough = parameters.len() >= lengths.iter().sum();
        require(enough, "the parameters", "enough for every rule base")?;
        let mut take = |length| parameters.split_off(..length).unwrap_or_default();
        let beliefs = Rows::new(take(lengths[0]), antecedents.rule_count, grades)?;
        let rule_weights = Relative::new("the rule weights", take(lengths[1]))?;
        let exponents = Relative::new("the attribute weights", take(lengths[2]))?;
        let references: Vec<Vec<f64>> =
            antecedents.reference_counts.iter().map(|&count| take(count).to_vec()).collect();
        for values in &references {
            super::matching::check_references(values)?;
        }
        let consequents = Consequents::new(beliefs)?;
        let mut weight_table = vec![Lanes::default(); 2 * lengths[1].div_ceil(2 * LANES)];
        bytemuck::cast_slice_mut(&mut weight_table)[..lengths[1]]
            .copy_from_slice(&rule_weights.values);
        Ok(Self { antecedents, consequents, rule_weights, weight_table, exponents, references })
    }
}

//! The two hidden layers. Equation numbers are those of the TSK-BLS paper.

use faer::MatMut;

use crate::error::{Result, check_limit, check_size, require};
use crate::rows::Rows;
use crate::simd::{self, F64x8, LANES, Simd};
use crate::solve::{MAX_UNKNOWNS, dense};

/// The longest reach, so that no square of a square overflows.
const FARTHEST: f64 = 1e50;
/// Exponents are cut off here, so that no product of two nodes is subnormal, and therefore slow.
const LEAST_EXPONENT: f64 = -200.0;

/// The fixed part of a model. A row of node values is an optional 1, the rules' firing-weighted
/// outputs, then the enhancement nodes.
#[derive(Debug, Clone, Copy)]
pub struct Nodes<'a> {
    /// Subtracted from the inputs.
    pub offset: &'a [f64],
    /// Then multiplied into them, after which every membership function has width 1.
    pub scale: &'a [f64],
    /// A row for each rule, subsystem after subsystem.
    pub centres: Rows<'a>,
    /// The number of rules in a subsystem.
    pub group: usize,
    /// Each rule's slopes, then its constant.
    pub consequents: Rows<'a>,
    /// Maps the scaled inputs to the vector `v` that the enhancement nodes read.
    pub projection: Rows<'a>,
    /// Each enhancement node's weights on `v`, on `|v|²` and on 1.
    pub enhancement: Rows<'a>,
    /// Whether the activation is `exp`, which makes a node a Gaussian, or `tanh`.
    pub gaussian: bool,
    /// Whether a row of node values starts with a 1.
    pub intercept: bool,
    /// Scaled inputs are cut off this far from 0.
    pub reach: f64,
}

impl Nodes<'_> {
    /// The number of values in a row of nodes.
    pub fn width(&self) -> usize {
        usize::from(self.intercept) + self.centres.count() + self.enhancement.count()
    }

    /// Refuses parts that do not fit each other, and inputs that do not fit them.
    pub fn check(&self, inputs: Rows) -> Result<()> {
        let (count, rules) = (self.offset.len(), self.centres.count());
        require(count > 0 && rules > 0, "the number of inputs and of rules", "at least 1")?;
        require(self.group > 0 && rules % self.group == 0, "the subsystems", "of equal size")?;
        require(self.reach > 0.0, "the reach", "above 0")?;
        check_size("the number of scales", self.scale.len(), count)?;
        check_size("the width of the centres", self.centres.width(), count)?;
        check_size("the number of consequents", self.consequents.count(), rules)?;
        check_size("the width of the consequents", self.consequents.width(), count + 1)?;
        check_size("the width of the projection", self.projection.width(), count)?;
        let reads = self.projection.count() + 2;
        check_size("the width of the enhancement layer", self.enhancement.width(), reads)?;
        check_limit("the number of nodes", self.width(), MAX_UNKNOWNS)?;
        check_size("the number of inputs", inputs.width(), count)?;
        inputs.check("X", "finite", f64::is_finite)
    }

    /// Writes the node values of each input at the start of its row of `out`.
    pub(super) fn fill(&self, inputs: Rows, out: &mut [f64]) {
        let (count, rules) = (inputs.count(), self.centres.count());
        let (stride, first) = (out.len() / count, usize::from(self.intercept));
        let scaled = self.scaled(inputs);
        let mut firing = vec![0.0; count * rules];
        self.fire(&scaled, &mut firing);
        let reads = self.enhancement_inputs(&scaled, count);
        let nodes = dense::view_mut(out, count).get_mut(.., first..self.width());
        let (outputs, enhancement) = nodes.split_at_col_mut(rules);
        apply(self.consequents, &scaled, outputs); // Eq. 10
        apply(self.enhancement, &reads, enhancement); // Eq. 17
        for (row, firing) in out.chunks_mut(stride).zip(firing.chunks(rules)) {
            row[..first].fill(1.0);
            let (outputs, enhancement) = row[first..self.width()].split_at_mut(rules);
            outputs.iter_mut().zip(firing).for_each(|(output, weight)| *output *= weight); // Eq. 22
            activate(enhancement, self.gaussian);
        }
    }

    /// The inputs in units of the rules' widths, each followed by a 1.
    pub(super) fn scaled(&self, inputs: Rows) -> Vec<f64> {
        let reach = self.reach.min(FARTHEST);
        let mut scaled = vec![1.0; inputs.count() * (inputs.width() + 1)];
        for (index, row) in scaled.chunks_mut(inputs.width() + 1).enumerate() {
            let settings = self.offset.iter().zip(self.scale);
            for ((out, x), (offset, scale)) in row.iter_mut().zip(inputs.row(index)).zip(settings) {
                *out = ((x - offset) * scale).clamp(-reach, reach);
            }
        }
        scaled
    }

    /// Eqs. 11-13 as a softmax of logs, since a product of many Gaussians underflows.
    pub(super) fn fire(&self, scaled: &[f64], firing: &mut [f64]) {
        let rules = self.centres.count();
        let squares: Vec<f64> = (0..rules).map(|rule| square(self.centres.row(rule))).collect();
        apply(self.centres, scaled, dense::view_mut(firing, firing.len() / rules));
        for row in firing.chunks_mut(rules) {
            // -|x - c|², less the |x|² that all rules share.
            row.iter_mut().zip(&squares).for_each(|(log, square)| *log = 2.0 * *log - square);
            for logs in row.chunks_mut(self.group) {
                let largest = logs.iter().fold(f64::MIN, |a, &b| if b > a { b } else { a });
                logs.iter_mut().for_each(|log| *log -= largest);
            }
        }
        activate(firing, true);
        for strengths in firing.chunks_mut(self.group) {
            let share = strengths.iter().sum::<f64>().recip();
            strengths.iter_mut().for_each(|strength| *strength *= share);
        }
    }

    /// For each row, `v`, `|v|²` and 1.
    fn enhancement_inputs(&self, scaled: &[f64], count: usize) -> Vec<f64> {
        let size = self.projection.count();
        let mut reads = vec![1.0; count * (size + 2)];
        apply(self.projection, scaled, dense::view_mut(&mut reads, count).get_mut(.., ..size));
        reads.chunks_mut(size + 2).for_each(|row| row[size] = square(&row[..size]));
        reads
    }
}

/// Writes each row of `weights` times the start of each row of `inputs`.
fn apply(weights: Rows, inputs: &[f64], out: MatMut<f64>) {
    let inputs =
        faer::MatRef::from_row_major_slice(inputs, out.nrows(), inputs.len() / out.nrows());
    let inputs = inputs.get(.., ..weights.width());
    dense::multiply(out.transpose_mut(), dense::view(weights), inputs.transpose());
}

#[pulp::with_simd(square = simd::arch())]
#[inline(always)]
fn square_with<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let mut sum = F64x8::splat(simd, 0.0);
    for chunk in values.chunks(LANES) {
        let lanes = F64x8::load_partial(simd, chunk);
        sum = lanes.mul_add(lanes, sum);
    }
    sum.sum()
}

#[pulp::with_simd(activate = simd::arch())]
#[inline(always)]
fn activate_with<S: Simd>(simd: S, values: &mut [f64], gaussian: bool) {
    let (whole, rest) = values.as_chunks_mut::<LANES>();
    for chunk in whole {
        *chunk = activation(simd, F64x8::new(simd, *chunk), gaussian).to_array();
    }
    activation(simd, F64x8::load_partial(simd, rest), gaussian).store_partial(rest);
}

#[inline(always)]
fn activation<S: Simd>(simd: S, x: F64x8<S>, gaussian: bool) -> F64x8<S> {
    if gaussian {
        // Rounding can leave the exponent of a narrow Gaussian just above zero.
        x.max(F64x8::splat(simd, LEAST_EXPONENT)).min(F64x8::splat(simd, 0.0)).exp()
    } else {
        let grown = (x * 2.0).exp();
        (grown - 1.0) / (grown + 1.0)
    }
}

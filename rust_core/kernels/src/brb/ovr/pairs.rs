//! Evidential reasoning for the commonest submodel, eight rows at a time.
//!
//! [`fusion`](crate::brb::fusion) spends a vector on a row's grades, which wastes most of it when
//! there are two. Here every base is a whole grid on a pair of attributes, all weights are equal,
//! and a rule that believes `b` in the class believes `1 - b` in the rest. With activation weights
//! w, a base's masses are then
//!
//! ```text
//! for: prod (1 - w + w b) - prod (1 - w)      against: prod (1 - w b) - prod (1 - w)
//! ```
//!
//! and Dempster's rule multiplies them over the bases.

use crate::brb::MAX_RULES;
use crate::brb::matching::check_references;
use crate::error::{Result, check_limit, check_size, require};
use crate::simd::{self, F64x8, LANES, Lanes, Simd};
use crate::{Rows, parallel};

/// The rows in a piece of work.
const PIECE: usize = 2048;

#[derive(Debug, Clone)]
struct Base {
    number: usize,
    attributes: [usize; 2],
    first_rule: usize,
    /// The rules between one reference of the first attribute and the next.
    stride: usize,
    /// How far each corner of a cell is from the first.
    corners: [usize; 4],
}

/// The IF parts of a submodel's bases.
#[derive(Debug, Clone)]
pub struct Pairs {
    /// Each attribute's column.
    pub(super) columns: Vec<usize>,
    /// For each attribute, where each interval between its references starts, and 1 over its length.
    intervals: Vec<Vec<[f64; 2]>>,
    bases: Vec<Base>,
    rule_count: usize,
}

/// The THEN parts: the beliefs at the four corners of the cell that starts at each rule.
pub(super) struct Cells {
    by_rule: Vec<[f64; 4]>,
    /// If every base is small enough: the same by base and corner, to be looked up in registers.
    small: Vec<[[Lanes; 2]; 4]>,
}

/// For eight values: the reference below each, and its share of the way to the next.
pub(super) type Place = [Lanes; 2];

/// One base's four fired rules for eight rows.
struct Cell<S> {
    /// The first of them, counting within the base.
    first: F64x8<S>,
    weights: [F64x8<S>; 4],
    /// Each rule's factor in the products for and against the class.
    factors: [[F64x8<S>; 4]; 2],
    masses: [F64x8<S>; 2],
}

impl Pairs {
    /// Each of `pairs` names two of the `attributes`, which are a column and its references.
    pub fn new(attributes: Vec<(usize, Vec<f64>)>, pairs: &[[usize; 2]]) -> Result<Self> {
        attributes.iter().try_for_each(|(_, references)| check_references(references))?;
        let known = pairs.as_flattened().iter().all(|&at| at < attributes.len());
        require(known, "each pair", "made of the submodel's attributes")?;
        let (mut bases, mut rule_count) = (vec![], 0);
        for (number, &pair) in pairs.iter().enumerate() {
            let [rows, stride] = pair.map(|at| attributes[at].1.len());
            let (down, right) = (stride * usize::from(rows > 1), usize::from(stride > 1));
            let corners = [0, right, down, down + right];
            bases.push(Base { number, attributes: pair, first_rule: rule_count, stride, corners });
            rule_count += rows * stride;
            check_limit("the number of rules", rule_count, MAX_RULES)?;
        }
        let between = |references: &[f64]| match references {
            [only] => vec![[*only, 0.0]],
            _ => references.windows(2).map(|ends| [ends[0], (ends[1] - ends[0]).recip()]).collect(),
        };
        let (columns, intervals) =
            attributes.iter().map(|(column, own)| (*column, between(own))).unzip();
        Ok(Self { columns, intervals, bases, rule_count })
    }

    /// Lays out a belief per rule.
    pub(super) fn cells(&self, beliefs: &[f64]) -> Result<Cells> {
        check_size("the number of beliefs", beliefs.len(), self.rule_count)?;
        Rows::from(beliefs).check("the beliefs", "from 0 to 1", |b| (0.0..=1.0).contains(&b))?;
        let mut by_rule = vec![[0.0; 4]; self.rule_count];
        let mut small = vec![];
        for (base, rules) in self.rules_by_base() {
            let mut tables = [[Lanes::default(); 2]; 4];
            for (at, rule) in rules.clone().enumerate() {
                by_rule[rule] = base.corners.map(|corner| beliefs[rule + corner]);
                for (table, belief) in tables.iter_mut().zip(by_rule[rule]) {
                    table[at / LANES % 2].0[at % LANES] = belief;
                }
            }
            small.push((rules.len() <= 2 * LANES).then_some(tables));
        }
        Ok(Cells { by_rule, small: small.into_iter().collect::<Option<_>>().unwrap_or_default() })
    }

    /// Each base, with those of its rules that have a whole cell after them.
    fn rules_by_base(&self) -> impl Iterator<Item = (&Base, std::ops::Range<usize>)> {
        let ends = self.bases.iter().skip(1).map(|base| base.first_rule).chain([self.rule_count]);
        self.bases
            .iter()
            .zip(ends)
            .map(|(base, end)| (base, base.first_rule..end - base.corners[3]))
    }

    fn check_table(&self, table: Rows) -> Result<()> {
        let inside = self.columns.iter().all(|&column| column < table.width());
        require(inside, "each attribute", "a column of the table")
    }

    /// Fills `out` with each row's belief in the class, given every rule's. The table has no NaN.
    pub fn supports(&self, table: Rows, beliefs: &[f64], out: &mut [f64]) -> Result<()> {
        self.check_table(table)?;
        check_size("the number of results", out.len(), table.count())?;
        let cells = self.cells(beliefs)?;
        parallel::for_each(out.chunks_mut(PIECE).enumerate(), |(at, out)| {
            support_rows(self, &cells, table.slice(at * PIECE..(at + 1) * PIECE), out);
        });
        Ok(())
    }

    /// A loss's slope in each rule's belief, given its slope in the log odds of each row's support.
    pub fn gradient(&self, table: Rows, beliefs: &[f64], slopes: &[f64]) -> Result<Vec<f64>> {
        self.check_table(table)?;
        check_size("the number of slopes", slopes.len(), table.count())?;
        let cells = self.cells(beliefs)?;
        let pieces = parallel::map(slopes.chunks(PIECE).enumerate(), |(at, slopes)| {
            cell_slopes(self, &cells, table.slice(at * PIECE..(at + 1) * PIECE), slopes)
        });
        let mut gradient = vec![0.0; self.rule_count];
        for piece in pieces {
            for (base, rules) in self.rules_by_base() {
                for rule in rules {
                    for (corner, slope) in base.corners.iter().zip(piece[rule]) {
                        gradient[rule + corner] += slope;
                    }
                }
            }
        }
        Ok(gradient)
    }

    /// Locates `N` groups of one attribute's values. It needs no division, unlike a general match.
    #[inline(always)]
    pub(super) fn place<S: Simd, const N: usize>(
        &self,
        simd: S,
        attribute: usize,
        values: &[Lanes; N],
    ) -> [Place; N] {
        let (zero, intervals) = (F64x8::splat(simd, 0.0), &self.intervals[attribute]);
        let mut found =
            [[zero, F64x8::splat(simd, intervals[0][0]), F64x8::splat(simd, intervals[0][1])]; N];
        for &[start, scale] in &intervals[1..] {
            let (start, scale) = (F64x8::splat(simd, start), F64x8::splat(simd, scale));
            for group in 0..N {
                let (value, [lower, below, rate]) = (values[group].load(simd), found[group]);
                found[group] = [
                    value.if_less(start, lower, lower + 1.0),
                    value.if_less(start, below, start),
                    value.if_less(start, rate, scale),
                ];
            }
        }
        let mut places = [Place::default(); N];
        for group in 0..N {
            let [lower, below, rate] = found[group];
            let share = (values[group].load(simd) - below) * rate;
            places[group] =
                [lower.store(), zero.if_less(share, share.min(zero + 1.0), zero).store()];
        }
        places
    }

    #[inline(always)]
    fn place_rows<S: Simd>(&self, simd: S, rows: Rows, places: &mut [[Place; 1]]) {
        for (attribute, place) in places.iter_mut().enumerate() {
            *place =
                self.place(simd, attribute, &[rows.column(simd, self.columns[attribute]).store()]);
        }
    }

    /// The belief in the class for `N` groups of placed rows; 0 where the bases are in total conflict.
    #[inline(always)]
    pub(super) fn support<S: Simd, const N: usize>(
        &self,
        simd: S,
        cells: &Cells,
        places: &[[Place; N]],
    ) -> [F64x8<S>; N] {
        let (mut belief, mut doubt) = ([F64x8::splat(simd, 1.0); N], [F64x8::splat(simd, 1.0); N]);
        // A mass is 0 or above 1e-17, so rescaling after every sixteen prevents underflow.
        for batch in self.bases.chunks(16) {
            for base in batch {
                let (first, second) = (&places[base.attributes[0]], &places[base.attributes[1]]);
                for group in 0..N {
                    let [pro, contra] =
                        base.fire(simd, cells, [&first[group], &second[group]]).masses;
                    (belief[group], doubt[group]) = (belief[group] * pro, doubt[group] * contra);
                }
            }
            for group in 0..N {
                let total =
                    (belief[group] + doubt[group]).max(F64x8::splat(simd, f64::MIN_POSITIVE));
                (belief[group], doubt[group]) = (belief[group] / total, doubt[group] / total);
            }
        }
        belief
    }
}

impl Base {
    #[inline(always)]
    fn fire<S: Simd>(
        &self,
        simd: S,
        cells: &Cells,
        [[row, down], [column, right]]: [&Place; 2],
    ) -> Cell<S> {
        let one = F64x8::splat(simd, 1.0);
        let first = row.load(simd) * self.stride as f64 + column.load(simd);
        let (down, right) = (down.load(simd), right.load(simd));
        let (up, left) = (one - down, one - right);
        let weights = [up * left, up * right, down * left, down * right];

        let mut beliefs = [[0.0; LANES]; 4];
        if F64x8::<S>::LOOKS_UP && !cells.small.is_empty() {
            for (corner, table) in cells.small[self.number].iter().enumerate() {
                beliefs[corner] = first.look_up(table).to_array();
            }
        } else {
            for (lane, rule) in (first + self.first_rule as f64).to_indices().iter().enumerate() {
                let cell = &cells.by_rule[*rule];
                for corner in 0..4 {
                    beliefs[corner][lane] = cell[corner];
                }
            }
        }
        let (mut factors, mut products) = ([[one; 4]; 2], [one; 3]);
        for corner in 0..4 {
            let (weight, belief) = (weights[corner], F64x8::new(simd, beliefs[corner]));
            let unassigned = one - weight;
            (factors[0][corner], factors[1][corner]) =
                (weight.mul_add(belief, unassigned), one.less_product(weight, belief));
            products[0] = products[0] * factors[0][corner];
            products[1] = products[1] * factors[1][corner];
            products[2] = products[2] * unassigned;
        }
        // Rounding keeps the order of the factors, so neither mass is negative.
        let masses = [products[0] - products[2], products[1] - products[2]];
        Cell { first, weights, factors, masses }
    }
}

#[pulp::with_simd(support_rows = simd::arch())]
#[inline(always)]
fn support_rows_with<S: Simd>(
    simd: S,
    pairs: &Pairs,
    cells: &Cells,
    table: Rows<'_>,
    out: &mut [f64],
) {
    let mut places = vec![[Place::default()]; pairs.columns.len()];
    for (at, out) in out.chunks_mut(LANES).enumerate() {
        pairs.place_rows(simd, table.slice(at * LANES..(at + 1) * LANES), &mut places);
        pairs.support(simd, cells, &places)[0].store_partial(out);
    }
}

#[pulp::with_simd(cell_slopes = simd::arch())]
#[inline(always)]
fn cell_slopes_with<S: Simd>(
    simd: S,
    pairs: &Pairs,
    cells: &Cells,
    table: Rows<'_>,
    slopes: &[f64],
) -> Vec<[f64; 4]> {
    let mut places = vec![[Place::default()]; pairs.columns.len()];
    let mut sums = vec![[0.0; 4]; pairs.rule_count];
    let least = F64x8::splat(simd, 1e-100);
    for (at, slopes) in slopes.chunks(LANES).enumerate() {
        pairs.place_rows(simd, table.slice(at * LANES..(at + 1) * LANES), &mut places);
        let slope = F64x8::load_partial(simd, slopes);
        for base in &pairs.bases {
            let own = [&places[base.attributes[0]][0], &places[base.attributes[1]][0]];
            let Cell { first, weights, factors, masses } = base.fire(simd, cells, own);
            let pro = cofactors(factors[0], slope / masses[0].max(least));
            let contra = cofactors(factors[1], slope / masses[1].max(least));
            let mut in_beliefs = [[0.0; LANES]; 4];
            for corner in 0..4 {
                in_beliefs[corner] = ((pro[corner] + contra[corner]) * weights[corner]).to_array();
            }
            for (lane, rule) in first.to_indices().iter().enumerate() {
                let sum = &mut sums[base.first_rule + rule];
                for corner in 0..4 {
                    sum[corner] += in_beliefs[corner][lane];
                }
            }
        }
    }
    sums
}

/// For each factor, `scale` times the product of the other three.
#[inline(always)]
fn cofactors<S: Simd>([a, b, c, d]: [F64x8<S>; 4], scale: F64x8<S>) -> [F64x8<S>; 4] {
    let (front, back) = (a * b * scale, c * d * scale);
    [b * back, a * back, d * front, c * front]
}

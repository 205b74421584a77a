//! Extended belief rules, whose IF parts are the matching degrees of training rows.
//!
//! A rule's similarity to a row is the product, over the measured attributes, of `1 - d`, where
//! `d^2` is half the squared distance between their degrees. For a row that lies `h` of the way
//! through an interval, `d^2 = (h - centre)^2 + rest`, with two constants per rule and interval.
//!
//! Every rule fires a little, so none can be skipped. All are compared in single precision, and those
//! that carry weight are compared again in double. Beliefs end within about 1e-7 of a plain scan.

use bytemuck::cast_slice_mut;

use super::matching::{Match, check_references};
use super::{Inferred, MAX_BELIEFS, RuleSet};
use crate::error::{Result, check_limit, check_size, require};
use crate::simd::{self, F32x16, F64x8, LANES, Lanes, Simd, Singles};
use crate::{Rows, parallel};

/// A similarity of 0 counts as this, so that a row unlike every rule fires the least unlike.
const LEAST_SIMILARITY: f64 = 1e-9;
/// Rules with more than this share of a row's activation are compared in double precision.
const WEIGHTY: f64 = 1e-2;
/// The rules in a vector of singles.
const BLOCK: usize = 16;
/// The rows that are compared with a block of rules while it is in the cache.
const TILE: usize = 64;
/// Products in single precision run down from the first of these, and stop near the second, short of
/// the slow subnormal numbers. A row whose total ends under the third is too near that floor.
const SINGLE_RANGE: [f32; 3] = [1e30, 1e-28, 1e-12];

/// Eight attributes of a rule or of a row.
#[derive(Clone, Copy, Default)]
struct Places {
    /// The index of the reference below each value; NaN if it was not measured.
    lower: Lanes,
    /// The value's degree for the next reference.
    high: Lanes,
}

/// The IF parts of an extended rule base.
pub struct ExtendedRules {
    references: Vec<Vec<f64>>,
    /// For each attribute, the degree of NaN for every reference.
    even: Vec<Lanes>,
    /// Rule after rule.
    places: Vec<Places>,
    /// Where each attribute's intervals start within a block, and where the last ends.
    starts: Vec<usize>,
    /// For each block and interval, half the centres and a quarter of the rests. A block's first
    /// entry is for attributes that were not measured, and gives a similarity of 1.
    blocks: Vec<[Singles; 2]>,
    count: usize,
}

impl ExtendedRules {
    /// Makes a rule of each row of `table`. NaN matches all its attribute's references equally.
    pub fn new(references: Vec<Vec<f64>>, table: Rows) -> Result<Self> {
        check_size("the number of columns", table.width(), references.len())?;
        require(!table.values().is_empty(), "an extended rule base", "made of at least one rule")?;
        references.iter().try_for_each(|own| check_references(own))?;
        let degrees = references.iter().map(Vec::len).sum::<usize>().saturating_mul(table.count());
        check_limit("the number of matching degrees in the rules", degrees, 4 * MAX_BELIEFS)?;
        let mut even = vec![Lanes::default(); references.len().div_ceil(LANES)];
        let mut starts = vec![1];
        for (at, own) in references.iter().enumerate() {
            cast_slice_mut(&mut even)[at] = (own.len() as f64).recip();
            starts.push(starts[at] + own.len().max(2) - 1);
        }
        let places = locate(&references, table);
        let mut rules =
            Self { references, even, places, starts, blocks: vec![], count: table.count() };
        rules.blocks = lay_out_blocks(&rules);
        Ok(rules)
    }

    /// The number of rules.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Fills a row of `out` per row of `table` with numbers proportional to each rule's similarity.
    pub fn similarities(&self, table: Rows, out: &mut [f64]) -> Result<()> {
        self.check_table(table)?;
        check_size("the number of results", out.len(), table.count() * self.count)?;
        parallel::for_each(out.chunks_mut(TILE * self.count).enumerate(), |(at, out)| {
            self.compare(table.slice(at * TILE..(at + 1) * TILE), |row, degrees| {
                out[row * self.count..][..self.count].copy_from_slice(degrees);
            });
        });
        Ok(())
    }

    /// Infers every row of `table`, with the THEN parts of `consequents`.
    pub fn infer(&self, table: Rows, consequents: &RuleSet, out: Inferred) -> Result<()> {
        self.check_table(table)?;
        consequents.check_degrees(self.count)?;
        let rows = TILE.max((1 << 18) / (self.count * self.references.len()));
        out.fill(table, consequents.grades(), rows, |piece, mut out| {
            self.compare(piece, |row, degrees| consequents.fuse_row(degrees, row, &mut out));
        })
    }

    fn check_table(&self, table: Rows) -> Result<()> {
        check_size("the number of columns", table.width(), self.references.len())?;
        table.check("the input", "finite, or NaN if not measured", |value| !value.is_infinite())
    }

    /// Gives `take` the number of each row, and its similarities.
    fn compare(&self, table: Rows, mut take: impl FnMut(usize, &mut [f64])) {
        let blocks = self.count.div_ceil(BLOCK);
        let mut rough =
            vec![Singles::default(); TILE.min(table.count().next_multiple_of(LANES)) * blocks];
        let mut degrees = vec![0.0; self.count];
        for start in (0..table.count()).step_by(TILE) {
            let tile = locate(&self.references, table.slice(start..start + TILE));
            compare_roughly(self, &tile, &mut rough);
            for (row, places) in tile.chunks(self.even.len()).enumerate() {
                refine(self, places, &rough[row * blocks..][..blocks], &mut degrees);
                take(start + row, &mut degrees);
            }
        }
    }

    /// A rule's centres and rests in the intervals above `lower`, for one vector of attributes.
    #[inline(always)]
    fn constants<S: Simd>(
        &self,
        simd: S,
        rule: usize,
        at: usize,
        lower: F64x8<S>,
    ) -> [F64x8<S>; 2] {
        let (zero, even) = (F64x8::splat(simd, 0.0), self.even[at].load(simd));
        let own = &self.places[rule * self.even.len() + at];
        let (shift, high) = (own.lower.load(simd) - lower, own.high.load(simd));
        let (low, distance, half) = (zero + 1.0 - high, shift.abs(), zero + 0.5);
        // The rule's degrees for the interval's two ends, and the sum of all its squared degrees.
        let below = distance.if_less(half, low, (shift + 1.0).abs().if_less(half, high, zero));
        let above = distance.if_less(half, high, (shift - 1.0).abs().if_less(half, low, zero));
        let (measured, any) = (own.lower.load(simd), zero + f64::MAX);
        let (below, above) =
            (measured.if_less(any, below, even), measured.if_less(any, above, even));
        let norm = measured.if_less(any, low * low + high * high, even);
        let (beyond, lacking) =
            (norm - (below * below + above * above), zero + 1.0 - below - above);
        [above + lacking * 0.5, (lacking * lacking * 0.25 + beyond * 0.5).max(zero)]
    }

    /// The logarithm of a rule's similarity to a row, in double precision.
    #[inline(always)]
    fn log_similarity<S: Simd>(&self, simd: S, rule: usize, row: &[Places]) -> f64 {
        let one = F64x8::splat(simd, 1.0);
        let (mut product, mut logs) = (one, one * 0.0);
        for (at, place) in row.iter().enumerate() {
            let lower = place.lower.load(simd);
            let [centre, rest] = self.constants(simd, rule, at, lower);
            let gap = place.high.load(simd) - centre;
            let similarity = (one - gap.mul_add(gap, rest).sqrt()).max(one * LEAST_SIMILARITY);
            product = product * lower.if_less(one * f64::MAX, similarity, one);
            // No product of 32 similarities underflows.
            if at % 32 == 31 {
                (product, logs) = (one, logs + product.ln());
            }
        }
        (logs + product.ln()).sum()
    }
}

/// The places of each row's values. The lanes past its last attribute count as not measured.
#[pulp::with_simd(locate = simd::arch())]
#[inline(always)]
fn locate_with<S: Simd>(simd: S, references: &[Vec<f64>], table: Rows<'_>) -> Vec<Places> {
    let size = references.len().div_ceil(LANES);
    let blank = Places { lower: Lanes([f64::NAN; LANES]), high: Lanes::default() };
    let mut places = vec![blank; table.count() * size];
    for start in (0..table.count()).step_by(LANES) {
        let group = table.slice(start..start + LANES);
        for (at, own) in references.iter().enumerate() {
            let values = group.column(simd, at);
            let matched = Match::new(simd, own, values);
            let (values, high) = (values.to_array(), matched.upper_degree(simd).to_array());
            for lane in (0..group.count()).filter(|&lane| !values[lane].is_nan()) {
                let place = &mut places[(start + lane) * size + at / LANES];
                (place.lower.0[at % LANES], place.high.0[at % LANES]) =
                    (matched.lower.0[lane], high[lane]);
            }
        }
    }
    places
}

#[pulp::with_simd(lay_out_blocks = simd::arch())]
#[inline(always)]
fn lay_out_blocks_with<S: Simd>(simd: S, rules: &ExtendedRules) -> Vec<[Singles; 2]> {
    let (width, starts) = (rules.references.len(), &rules.starts);
    let longest = starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
    // A rest is never quite 0, whose inverse root would be infinite.
    let blank = [Singles::default(), Singles([1e-30; BLOCK])];
    let mut blocks = vec![blank; rules.count.div_ceil(BLOCK) * starts[width]];
    for rule in 0..rules.count {
        let block = &mut blocks[rule / BLOCK * starts[width]..];
        for first in (0..width).step_by(LANES) {
            for interval in 0..longest {
                let [centres, rests] =
                    rules.constants(simd, rule, first / LANES, F64x8::splat(simd, interval as f64));
                for at in (first..width.min(first + LANES))
                    .filter(|&at| starts[at] + interval < starts[at + 1])
                {
                    let [centre, rest] = &mut block[starts[at] + interval];
                    centre.0[rule % BLOCK] = centres.to_array()[at - first] as f32 / 2.0;
                    rest.0[rule % BLOCK] += rests.to_array()[at - first] as f32 / 4.0;
                }
            }
        }
    }
    blocks
}

/// Fills `out` with a row of blocks of similarities for each row of `tile`.
#[pulp::with_simd(compare_roughly = simd::arch())]
#[inline(always)]
fn compare_roughly_with<S: Simd>(
    simd: S,
    rules: &ExtendedRules,
    tile: &[Places],
    out: &mut [Singles],
) {
    let (width, size) = (rules.references.len(), rules.even.len());
    // For each group of rows and each attribute: the rows' intervals, and half their degrees.
    let mut entries = vec![([0; LANES], [0.0; LANES]); (tile.len() / size).div_ceil(LANES) * width];
    for (row, places) in tile.chunks(size).enumerate() {
        for (at, (intervals, halves)) in
            entries[row / LANES * width..][..width].iter_mut().enumerate()
        {
            let Places { lower, high } = &places[at / LANES];
            if !lower.0[at % LANES].is_nan() {
                intervals[row % LANES] = (rules.starts[at] + lower.0[at % LANES] as usize) as u32;
                halves[row % LANES] = high.0[at % LANES] as f32 / 2.0;
            }
        }
    }
    let least = F32x16::splat(simd, LEAST_SIMILARITY as f32);
    let (blocks, length) = (rules.count.div_ceil(BLOCK), rules.starts[width]);
    for (number, block) in rules.blocks.chunks_exact(length).enumerate() {
        let mut ahead = block.as_ptr_range().end.cast::<f64>();
        for (group, entries) in entries.chunks_exact(width).enumerate() {
            let mut products = [F32x16::splat(simd, SINGLE_RANGE[0]); LANES];
            for (at, (intervals, halves)) in entries.iter().enumerate() {
                // Over a whole tile, this fetches about all of the next block.
                simd::prefetch(ahead);
                ahead = ahead.wrapping_add(LANES);
                let mut squares = [least; LANES];
                for row in 0..LANES {
                    let [centre, rest] = &block[intervals[row] as usize];
                    let gap = F32x16::splat(simd, halves[row]) - centre.load(simd);
                    squares[row] = gap.mul_add(gap, rest.load(simd));
                }
                let similarities = F32x16::one_less_twice_root(simd, squares);
                for row in 0..LANES {
                    products[row] = products[row] * similarities[row].max(least);
                }
                if at % 4 == 3 {
                    for product in &mut products {
                        *product = product.max(F32x16::splat(simd, SINGLE_RANGE[1]));
                    }
                }
            }
            for (row, product) in products.into_iter().enumerate() {
                out[(LANES * group + row) * blocks + number] = product.store();
            }
        }
    }
}

/// Fills `out` with a row's `rough` similarities, of which those that matter are made exact.
#[pulp::with_simd(refine = simd::arch())]
#[inline(always)]
fn refine_with<S: Simd>(
    simd: S,
    rules: &ExtendedRules,
    row: &[Places],
    rough: &[Singles],
    out: &mut [f64],
) {
    if row.iter().all(|place| place.lower.0.iter().all(|lower| lower.is_nan())) {
        return out.fill(0.0);
    }
    let mut sums = [0.0; BLOCK];
    let (whole, rest) = out.as_chunks_mut::<BLOCK>();
    for (number, chunk) in whole.iter_mut().enumerate() {
        for at in 0..BLOCK {
            chunk[at] = f64::from(rough[number].0[at]);
            sums[at] += chunk[at];
        }
    }
    for (at, degree) in rest.iter_mut().enumerate() {
        *degree = f64::from(rough[whole.len()].0[at]);
        sums[at] += *degree;
    }
    let total: f64 = sums.iter().sum();
    if total < f64::from(SINGLE_RANGE[2]) {
        for (rule, log) in out.iter_mut().enumerate() {
            *log = rules.log_similarity(simd, rule, row);
        }
        let largest = out.iter().copied().fold(f64::MIN, f64::max);
        return out.iter_mut().for_each(|log| *log = (*log - largest).exp());
    }
    let (bar, start) = (total * WEIGHTY, f64::from(SINGLE_RANGE[0]).ln());
    for (number, block) in rough.iter().enumerate() {
        if block.load(simd).largest() > bar as f32 {
            for rule in number * BLOCK..out.len().min((number + 1) * BLOCK) {
                if out[rule] > bar {
                    out[rule] = (rules.log_similarity(simd, rule, row) + start).exp();
                }
            }
        }
    }
}

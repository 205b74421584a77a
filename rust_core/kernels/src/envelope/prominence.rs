//! How far each line of the envelope spectrum stands above the lines around it, in many bands.
//!
//! Impacts may ring in any part of the spectrum, so it is cut into up to eight bands, and
//! neighbours are joined pairwise up to the whole. A band's envelope spectrum is close to the sum
//! of its halves', so the joined bands cost no transform. Each band is one lane of a vector.

use std::ops::Range;

use super::decibels::{NOISE_BIAS, WIDTH, decibels, larger, power_of, smaller};
use super::demodulation::{EnvelopePair, OVERSAMPLING};
use super::spectrum::Spectrum;

/// The frequencies that are demodulated: above the shaft's own tones, below the recorder's filter.
const SPAN: [f64; 2] = [0.02, 0.46];
/// The prominence of a line that equals the floor.
pub const LEVEL_WITH_FLOOR: f32 = 3.0;
/// A line counts towards the floor only up to this many decibels above the first estimate.
const PEAK_LIMIT: f32 = 9.0;
/// The decibels that a band gives away for each halving, since more bands mean more chance peaks.
const HALVING_COST: f32 = 1.0;

/// A value for each band. Band 0 is the whole span, and band `n` has halves `2n + 1` and `2n + 2`.
pub type Bands = [f32; WIDTH];

/// `10 log10(1 + power / floor)` for each line and band.
pub struct Prominence {
    lines: Vec<Bands>,
    bands: usize,
    /// The level of each line of the whole span, relative to the mean envelope.
    depths: Vec<f32>,
}

impl Prominence {
    /// The most steps of resolution that the envelope spectrum of this spectrum can hold.
    pub fn greatest_reach(spectrum: &Spectrum) -> usize {
        ((SPAN[1] - SPAN[0]) * spectrum.length() as f64) as usize
    }

    /// Demodulates up to `reach` steps of resolution, and takes the floor over blocks of `block`.
    #[inline(always)]
    pub fn of(spectrum: &Spectrum, reach: usize, block: usize) -> Self {
        let span = Self::greatest_reach(spectrum);
        let reach = reach.min(span);
        // A band must be wide enough to hold a carrier's sidebands out to the reach.
        let leaves = 1 << (2 * span / (3 * reach)).clamp(1, WIDTH / 2).ilog2();
        let (first, width) = ((SPAN[0] * spectrum.length() as f64) as usize, span / leaves);
        let starts: Vec<usize> = (0..leaves).map(|leaf| first + leaf * width).collect();
        let count = OVERSAMPLING * reach;
        let mut spectra = Vec::new();
        for starts in starts.chunks(2) {
            spectra.extend(EnvelopePair::of(spectrum, starts, width, reach).separate(count));
        }
        let holders: Vec<Bands> = (0..leaves).map(|leaf| holders_of(leaf, leaves)).collect();

        let mut lines = vec![[0.0; WIDTH]; count];
        for (index, levels) in lines.iter_mut().enumerate() {
            let (mut re, mut im) = ([0.0; WIDTH], [0.0; WIDTH]);
            for (spectrum, holds) in spectra.iter().zip(&holders) {
                let line = spectrum[index];
                for band in 0..WIDTH {
                    re[band] += holds[band] * line.re;
                    im[band] += holds[band] * line.im;
                }
            }
            for band in 0..WIDTH {
                levels[band] = decibels(re[band] * re[band] + im[band] * im[band] + 1e-20);
            }
        }
        let joined = 2.0 * decibels(leaves as f32);
        let depths = lines.iter().map(|levels| levels[0] - joined).collect();
        subtract_floor(&mut lines, OVERSAMPLING * block, NOISE_BIAS);
        Self { lines, bands: 2 * leaves - 1, depths }
    }

    /// The number of lines.
    pub fn count(&self) -> usize {
        self.lines.len()
    }

    /// The frequencies between which a band lies.
    pub fn edges(band: usize) -> [f64; 2] {
        let parts = 1 << (band + 1).ilog2();
        let width = (SPAN[1] - SPAN[0]) / parts as f64;
        [band + 1 - parts, band + 2 - parts].map(|part| SPAN[0] + width * part as f64)
    }

    /// What each band must give away to be compared with the others; infinite for unused lanes.
    pub fn handicaps(&self) -> Bands {
        let cost = |band: usize| HALVING_COST * (band + 1).ilog2() as f32;
        std::array::from_fn(|band| if band < self.bands { cost(band) } else { f32::INFINITY })
    }

    /// The prominences at a position between lines. Past the last line nothing stands out.
    #[inline(always)]
    pub fn at(&self, position: f32) -> Bands {
        let mut values = [LEVEL_WITH_FLOOR; WIDTH];
        let line = position as usize;
        if let Some([below, above, ..]) = self.lines.get(line..) {
            let share = position - line as f32;
            for band in 0..WIDTH {
                values[band] = below[band] + share * (above[band] - below[band]);
            }
        }
        values
    }

    /// The squared depth of the strongest modulation within `tolerance` of `position`. Unlike a
    /// prominence, it does not grow with the length of the window.
    pub fn squared_depth(&self, position: f32, tolerance: f32) -> f32 {
        let near = self.lines_near(position, tolerance);
        power_of(near.map(|line| self.depths[line]).fold(f32::MIN, larger))
    }

    /// The exact position and the height of a band's peak within `tolerance` of `position`.
    #[inline(always)]
    pub fn peak_near(&self, band: usize, position: f32, tolerance: f32) -> Option<(f32, f32)> {
        let height = |line: usize| self.lines[line][band];
        let near = self.lines_near(position, tolerance);
        let top = near.max_by(|&a, &b| height(a).total_cmp(&height(b)))?;
        let (rise, fall) = (height(top) - height(top - 1), height(top) - height(top + 1));
        let summit = top as f32 + 0.5 * (rise - fall) / (rise + fall);
        (rise > 0.0 && fall >= 0.0).then_some((summit, height(top)))
    }

    /// Levels the peak within `tolerance` of `position`, in every band that has one.
    #[inline(always)]
    pub fn remove_peak(&mut self, position: f32, tolerance: f32) {
        // The taper spreads a tone over this many lines on each side.
        const LOBE: usize = 2 * OVERSAMPLING - 1;
        for top in self.lines_near(position, tolerance) {
            let (below, here, above) = (self.lines[top - 1], self.lines[top], self.lines[top + 1]);
            let mut limits = [f32::MAX; WIDTH];
            for band in 0..WIDTH {
                if here[band] > larger(larger(below[band], above[band]), LEVEL_WITH_FLOOR) {
                    limits[band] = LEVEL_WITH_FLOOR;
                }
            }
            let end = (top + LOBE + 1).min(self.lines.len());
            for line in &mut self.lines[top.saturating_sub(LOBE)..end] {
                for band in 0..WIDTH {
                    line[band] = smaller(line[band], limits[band]);
                }
            }
        }
    }

    /// The lines within `tolerance` of `position` that have a neighbour on each side.
    #[inline(always)]
    fn lines_near(&self, position: f32, tolerance: f32) -> Range<usize> {
        let first = ((position - tolerance + 0.5) as usize).max(1);
        first..((position + tolerance + 1.5) as usize).min(self.lines.len() - 1)
    }
}

/// 1 for each band that holds this one of the narrowest bands, else 0.
fn holders_of(leaf: usize, leaves: usize) -> Bands {
    let mut holders = [0.0; WIDTH];
    (0..=leaves.ilog2()).for_each(|joins| holders[((leaves + leaf) >> joins) - 1] = 1.0);
    holders
}

/// Turns levels into prominences. The floor lies `bias` above the mean level of noise.
#[inline(always)]
pub fn subtract_floor(lines: &mut [Bands], block: usize, bias: f32) {
    let block = lines.len().div_ceil((lines.len() / block).max(1));
    let mut floors = Vec::new();
    for levels in lines.chunks(block) {
        let rough = mean_level(levels, &[f32::MAX; WIDTH]);
        floors.push(mean_level(levels, &rough));
    }
    let mut start = floor_between(&floors, 0, bias);
    for (index, levels) in lines.chunks_mut(block).enumerate() {
        let end = floor_between(&floors, index + 1, bias);
        for (at, line) in levels.iter_mut().enumerate() {
            let share = at as i32 as f32 * (block as f32).recip();
            for band in 0..WIDTH {
                let height = line[band] - (start[band] + share * (end[band] - start[band]));
                // Within 0.2 dB of adding the floor's power to the line's.
                let nearness = larger(1.0 - height.abs() * (1.0 / 14.0), 0.0);
                line[band] = larger(height, 0.0) + LEVEL_WITH_FLOOR * nearness * nearness;
            }
        }
        start = end;
    }
}

/// The floor where block `edge` begins, from the four blocks around that point.
#[inline(always)]
fn floor_between(floors: &[Bands], edge: usize, bias: f32) -> Bands {
    let mut floor = [bias; WIDTH];
    for (step, weight) in [0.125, 0.375, 0.375, 0.125].into_iter().enumerate() {
        let levels = &floors[(edge + step).saturating_sub(2).min(floors.len() - 1)];
        for band in 0..WIDTH {
            floor[band] += weight * levels[band];
        }
    }
    floor
}

/// The mean level of each band, in which peaks far above the `rough` mean count only in part.
#[inline(always)]
fn mean_level(levels: &[Bands], rough: &Bands) -> Bands {
    let (mut means, weight) = ([0.0; WIDTH], (levels.len() as f32).recip());
    for line in levels {
        for band in 0..WIDTH {
            means[band] += weight * smaller(line[band], rough[band] + PEAK_LIMIT);
        }
    }
    means
}

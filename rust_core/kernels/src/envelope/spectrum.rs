//! A window's spectrum, and the same with its resonances and tones levelled.

use rustfft::num_complex::Complex32;

use super::decibels::{NOISE_BIAS, decibels, larger, mean, power_of};
use super::transforms;
use crate::simd::{F64x8, LANES, Simd};

/// The share of the window that is faded at each end, so that strong tones do not leak.
pub const FADE: usize = 20;
/// Power that is added to every line: rounding errors lie below it, 100 dB under the mean.
const SILENCE: f32 = 1e-10;
/// Whitening follows the spectrum's floor in this many pieces.
const FLOOR_PIECES: usize = 32;
/// Whitening cuts a line down to this many times the floor's power. Gear and mains tones would
/// otherwise beat with their neighbours, and a lower cap would cut into the impacts themselves.
pub const TONE_CAP: f32 = 8.0;

/// The spectrum of a window that was scaled to unit variance.
pub struct Spectrum {
    /// The lines from zero up to half the rate, scaled to a mean power of about 1.
    pub lines: Vec<Complex32>,
    /// The power of each line.
    pub powers: Vec<f32>,
    /// The power of each line, in decibels.
    pub levels: Vec<f32>,
    /// The power of the floor at the edges of its pieces.
    floors: [f32; FLOOR_PIECES + 1],
    /// The variance of the samples, in decibels.
    pub variance: f64,
    /// Pearson's kurtosis of the samples.
    pub kurtosis: f64,
}

impl Spectrum {
    /// Transforms the samples, padded to a quick length. None if they are flat or not finite.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, samples: &[f64]) -> Option<Self> {
        let (centre, variance) = moments(simd, samples);
        if !(variance.is_normal() && variance > 0.0) {
            return None;
        }
        let count = samples.len();
        let gain = variance.sqrt().recip() / (count as f64).sqrt();
        let mut values = vec![0.0; transforms::fast_length_from(count)];
        let mut fourths = vec![0.0; count];
        for at in 0..count {
            let value = ((samples[at] - centre) * gain) as f32;
            (values[..count][at], fourths[at]) = (value, (value * value) * (value * value));
        }
        let kurtosis = f64::from(mean(&fourths)) * (count as f64).powi(2);
        // A short list of lengths keeps the cache of tapers small.
        let fade = values.len() / FADE;
        transforms::taper(&mut values[..count], fade);
        let mut lines = transforms::real(&mut values);
        lines.pop();

        let (mut powers, mut levels, count) = (values, fourths, lines.len());
        powers.truncate(count);
        levels.truncate(count);
        for at in 0..count {
            let Complex32 { re, im } = lines[at];
            powers[at] = re * re + im * im + SILENCE;
            levels[at] = decibels(powers[at]);
        }
        let floors = floors(&levels);
        Some(Self { lines, powers, levels, floors, variance: 10.0 * variance.log10(), kurtosis })
    }

    /// The length of the transform.
    pub fn length(&self) -> usize {
        2 * self.lines.len()
    }

    /// The power of the floor near a line.
    pub fn floor_near(&self, line: usize) -> f32 {
        let piece = self.lines.len().div_ceil(FLOOR_PIECES);
        self.floors[(line + piece / 2) / piece]
    }

    /// Writes the lines from `first` on, divided by the floor so that every band counts alike.
    /// None keeps more than `cap` times the floor's power.
    #[inline(always)]
    pub fn whiten(&self, first: usize, cap: f32, white: &mut [Complex32]) {
        let (piece, last) = (self.lines.len().div_ceil(FLOOR_PIECES), first + white.len());
        for index in first / piece..last.div_ceil(piece) {
            let (start, end) = (first.max(index * piece), last.min((index + 1) * piece));
            let step = (self.floors[index + 1] - self.floors[index]) / piece as f32;
            let floor = self.floors[index] + step * (start - index * piece) as f32;
            let count = end - start;
            let (lines, powers) = (&self.lines[start..][..count], &self.powers[start..][..count]);
            let white = &mut white[start - first..][..count];
            for at in 0..count {
                let divisor = larger(floor + step * at as i32 as f32, powers[at] / cap);
                let gain = divisor.sqrt().recip();
                white[at] = Complex32 { re: lines[at].re * gain, im: lines[at].im * gain };
            }
        }
    }
}

/// The power of the floor at the edges of its pieces, from the pieces on both sides.
#[inline(always)]
fn floors(levels: &[f32]) -> [f32; FLOOR_PIECES + 1] {
    let mut floors = [0.0; FLOOR_PIECES + 1];
    let mut before = None;
    for (index, piece) in levels.chunks(levels.len().div_ceil(FLOOR_PIECES)).enumerate() {
        let level = mean(piece) + NOISE_BIAS;
        floors[index] = power_of(0.5 * (before.unwrap_or(level) + level));
        floors[index + 1] = power_of(level);
        before = Some(level);
    }
    floors
}

/// The mean and variance. Measuring from the first sample keeps them exact on any offset.
#[inline(always)]
pub fn moments<S: Simd>(simd: S, samples: &[f64]) -> (f64, f64) {
    let (first, count) = (samples[0], samples.len() as f64);
    let (chunks, rest) = samples.as_chunks::<LANES>();
    let (mut sums, mut squares) = (F64x8::splat(simd, 0.0), F64x8::splat(simd, 0.0));
    for &chunk in chunks {
        let offsets = F64x8::new(simd, chunk) - first;
        (sums, squares) = (sums + offsets, squares + offsets * offsets);
    }
    let (mut sum, mut square) = (sums.sum(), squares.sum());
    for sample in rest {
        (sum, square) = (sum + (sample - first), square + (sample - first).powi(2));
    }
    (first + sum / count, square / count - (sum / count).powi(2))
}

//! What a window says about a machine: the signature of its spectrum, and the fault patterns in
//! its envelope.
//!
//! Frequencies are in cycles per sample throughout. The work is in single precision, on samples
//! scaled to unit variance, since every result is a level in decibels.

pub(crate) mod decibels;
mod demodulation;
mod distances;
mod patterns;
pub(crate) mod prominence;
mod signature;
pub(crate) mod spectrum;
pub(crate) mod transforms;

use crate::error::{Result, check_limit, check_size, require};
use crate::parallel;
use crate::simd::{self, Simd};
use demodulation::{EnvelopePair, OVERSAMPLING};
pub use distances::squared_distances;
pub use patterns::{FAULTS, FEWEST_TURNS, PATTERN_WIDTH};
pub use signature::{LINE_EDGES, SHAPE_BANDS, SHAPE_SPAN, SIGNATURE_WIDTH, signatures};
use spectrum::Spectrum;

/// The fewest samples in a window: three spectral lines to a band of the signature.
pub const SHORTEST_WINDOW: usize = 1024;
/// The most samples in a window.
pub const LONGEST_WINDOW: usize = 1 << 23;

/// One channel's samples, and the kinematics of the machine while they were taken.
#[derive(Debug, Clone, Copy)]
pub struct Window<'a> {
    /// The samples, in any unit.
    pub samples: &'a [f64],
    /// Samples per second.
    pub rate: f64,
    /// Shaft turns per sample.
    pub shaft: f64,
    /// Impacts per shaft turn for an inner race, outer race, ball and cage fault, if known.
    pub orders: Option<[f64; FAULTS]>,
}

/// Fills in each window's depth of modulation once a turn, in decibels, and its row of `patterns`.
///
/// Whatever cannot be measured is NaN: everything for a window that is flat or not finite, and the
/// patterns for one that has no fault orders or too few turns.
pub fn measure(windows: &[Window], modulations: &mut [f64], patterns: &mut [f64]) -> Result<()> {
    check_size("the number of modulations", modulations.len(), windows.len())?;
    check_size("the size of the patterns", patterns.len(), windows.len() * FAULTS * PATTERN_WIDTH)?;
    for window in windows {
        check_length(window.samples.len())?;
        let orders = window.orders.unwrap_or([1.0; FAULTS]);
        let plausible = orders.iter().all(|order| (0.01..=1000.0).contains(order));
        require(plausible, "each fault order", "between 0.01 and 1000")?;
        require(window.rate > 0.0, "the sampling rate", "positive")?;
        let turning = window.shaft > 0.0 && window.shaft < 0.5;
        require(turning, "the shaft speed", "positive and under half the sampling rate")?;
    }
    let rows = modulations.iter_mut().zip(patterns.chunks_exact_mut(FAULTS * PATTERN_WIDTH));
    parallel::for_each(windows.iter().zip(rows), |(window, (modulation, patterns))| {
        *modulation = measure_window(window, patterns);
    });
    Ok(())
}

#[pulp::with_simd(measure_window = simd::arch())]
#[inline(always)]
fn measure_window_with<S: Simd>(simd: S, window: &Window<'_>, patterns: &mut [f64]) -> f64 {
    patterns.fill(f64::NAN);
    match Spectrum::of(simd, window.samples) {
        Some(spectrum) => patterns::search(&spectrum, window, patterns),
        None => f64::NAN,
    }
}

/// The envelope spectrum of the whitened signal between two frequencies, up to `top`.
///
/// Returns the spacing of the lines and their amplitudes as a share of the mean envelope; the
/// amplitudes are empty if the samples are flat or not finite.
pub fn envelope_spectrum(samples: &[f64], band: [f64; 2], top: f64) -> Result<(f64, Vec<f64>)> {
    check_length(samples.len())?;
    let ordered = band[0] >= 0.0 && band[1] - band[0] >= 0.01 && band[1] <= 0.5;
    require(ordered, "the band", "under half the sampling rate, and at least 1% of it wide")?;
    require(top > 0.0, "the highest frequency", "positive")?;
    Ok(band_spectrum(samples, band, top).unwrap_or_default())
}

#[pulp::with_simd(band_spectrum = simd::arch())]
#[inline(always)]
fn band_spectrum_with<S: Simd>(
    simd: S,
    samples: &[f64],
    band: [f64; 2],
    top: f64,
) -> Option<(f64, Vec<f64>)> {
    let spectrum = Spectrum::of(simd, samples)?;
    let length = spectrum.length() as f64;
    let [low, high] = band.map(|edge| (edge * length) as usize);
    let reach = ((top * length) as usize).clamp(1, high - low);
    let pair = EnvelopePair::of(&spectrum, &[low], high - low, reach);
    let [lines, _] = pair.separate(OVERSAMPLING * reach);
    let mut amplitudes: Vec<f64> = lines.iter().map(|line| f64::from(line.norm())).collect();
    amplitudes[0] = 0.0;
    Some((1.0 / (length * OVERSAMPLING as f64), amplitudes))
}

pub(crate) fn check_length(samples: usize) -> Result<()> {
    require(samples >= SHORTEST_WINDOW, "a window", "at least 1024 samples long")?;
    check_limit("the length of a window", samples, LONGEST_WINDOW)
}

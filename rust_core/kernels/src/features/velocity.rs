//! A power spectrum as velocity: overall, and at each order of the shaft.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::error::{Result, check_size, require};
use crate::parallel;
use crate::rows::Rows;
use crate::simd::{self, F64x8, LANES, Simd};

/// The half orders that are measured, from a half to ten times the shaft's speed.
pub const HALF_ORDERS: usize = 20;
/// The overall velocity, the drift, and the velocity at 1, 2, 3 and 4 to 10 times a turn. Then each
/// half order's line, without the floor beneath it.
pub const WIDTH: usize = 6 + HALF_ORDERS;

/// A line's band reaches this share of its frequency to each side, for a speed that wanders.
const WANDER: f64 = 0.008;
/// Noise over a Hann lobe, of about two independent bins, passes this many times its median once
/// in several hundred.
const CLEAR: f64 = 6.0;
/// The channels in one thread's piece.
const PIECE: usize = 16;

/// One recording's spectra, and how to read them. Frequencies are in bins.
#[derive(Debug, Clone, Copy)]
pub struct Spectra<'a> {
    /// (channels, bins) mean squares, from 0 Hz.
    pub power: Rows<'a>,
    /// The Hz between bins.
    pub resolution: f64,
    /// The bins between a tone and the first null of its Hann lobe.
    pub lobe: f64,
    /// Velocity is the signal times `scale`, times angular frequency to the power `exponent`.
    pub scale: f64,
    /// -1 for acceleration, 0 for velocity and 1 for displacement.
    pub exponent: i8,
    /// The band of the overall velocity.
    pub band: [f64; 2],
    /// The shaft's speed; 0 if it is not known.
    pub shaft: f64,
}

/// Fills a row of `table` for every channel, and each recording's (channels, bins from 1) of
/// `curves` with the RMS velocity of a tone that would peak there.
pub fn measure(all: &[Spectra<'_>], table: &mut [f64], curves: Vec<&mut [f64]>) -> Result<()> {
    check_size("the number of curves", curves.len(), all.len())?;
    let mut channels = Vec::new();
    for (spectra, curve) in all.iter().zip(curves) {
        let length = curve.len() / spectra.power.count().max(1);
        require((1..spectra.power.width()).contains(&length), "a curve", "within its spectrum")?;
        let [low, high] = spectra.band;
        let sound = [spectra.resolution, spectra.lobe, low, high].iter().all(|&value| value > 0.0);
        require(sound && spectra.shaft >= 0.0, "a spectrum's frequencies", "positive")?;
        channels.extend(curve.chunks_exact_mut(length).enumerate().map(|each| (spectra, each)));
    }
    check_size("the size of the table", table.len(), channels.len() * WIDTH)?;
    let pieces = channels.chunks_mut(PIECE).zip(table.as_chunks_mut().0.chunks_mut(PIECE));
    parallel::for_each(pieces, |(channels, rows)| {
        for ((spectra, (channel, curve)), row) in channels.iter_mut().zip(rows) {
            *row = measure_channel(spectra, spectra.power.row(*channel), curve);
        }
    });
    Ok(())
}

#[pulp::with_simd(measure_channel = simd::arch())]
#[inline(always)]
fn measure_channel_with<S: Simd>(
    simd: S,
    spectra: &Spectra<'_>,
    power: &[f64],
    curve: &mut [f64],
) -> [f64; WIDTH] {
    let [low, high] = spectra.band;
    let mut squares = vec![0.0; curve.len() + 1];
    // A Hann lobe holds 1.5 times the power of its peak.
    let peak_share = 0.75 * spectra.lobe;
    let mut bins = F64x8::new(simd, super::POSITIONS) + 1.0;
    let parts = squares[1..].chunks_mut(LANES).zip(curve.chunks_mut(LANES));
    for ((square, amplitude), power) in parts.zip(power[1..].chunks(LANES)) {
        let gain = spectra.gain(simd, bins);
        let velocity = F64x8::load_partial(simd, power) * gain * gain;
        velocity.store_partial(square);
        (velocity * peak_share).sqrt().store_partial(amplitude);
        bins = bins + LANES as f64;
    }

    let mut row = [f64::NAN; WIDTH];
    row[0] = between(&squares, low, high).sqrt();
    // What lies far below the band is sized as if it lay at the band's edge.
    let edge = spectra.gain(simd, F64x8::splat(simd, low)).largest();
    row[1] = between(power, 0.5, low / 4.0).sqrt() * edge;
    if spectra.shaft > 0.0 {
        let (bands, lines) = spectra.orders(&squares);
        let harmonics = bands[7..].iter().step_by(2).filter(|band| !band.is_nan()).sum();
        row[2..6].copy_from_slice(&[bands[1], bands[3], bands[5], harmonics].map(f64::sqrt));
        row[6..].copy_from_slice(&lines.map(f64::sqrt));
    }
    row
}

impl Spectra<'_> {
    #[inline(always)]
    fn gain<S: Simd>(&self, simd: S, bins: F64x8<S>) -> F64x8<S> {
        let (scale, angular) = (F64x8::splat(simd, self.scale), bins * (TAU * self.resolution));
        match self.exponent {
            ..0 => scale / angular,
            0 => scale,
            1.. => scale * angular,
        }
    }

    /// The mean square in each half order's band, and what is left of it above the floor: nothing
    /// unless it stands clear. Past the end of the spectrum, a band is NaN.
    fn orders(&self, squares: &[f64]) -> ([f64; HALF_ORDERS], [f64; HALF_ORDERS]) {
        let reach = |centre: f64| (self.lobe + WANDER * centre).min(self.shaft / 2.0);
        let (mut bands, mut lines) = ([f64::NAN; HALF_ORDERS], [0.0; HALF_ORDERS]);
        let mut scratch = Vec::new();
        // The floor between each whole order and the next.
        let floors: [f64; HALF_ORDERS / 2 + 1] = std::array::from_fn(|order| {
            let (from, to) = (order as f64 * self.shaft, (order + 1) as f64 * self.shaft);
            let from = (from + reach(from)).max(self.shaft / 3.0);
            median(&squares[whole_bins(from, to - reach(to), squares.len())], &mut scratch)
        });
        for (at, (band, line)) in bands.iter_mut().zip(&mut lines).enumerate() {
            let (centre, whole) = ((at + 1) as f64 * self.shaft / 2.0, at % 2 == 1);
            // A half order keeps out of its neighbours' lobes.
            let free = (self.shaft / 2.0 - self.lobe).max(0.0);
            let reach = if whole { reach(centre) } else { reach(centre).min(free) };
            if centre + reach < squares.len() as f64 {
                let floor = f64::midpoint(floors[at / 2], floors[at.div_ceil(2)]) * 2.0 * reach;
                *band = between(squares, centre - reach, centre + reach);
                *line = if *band > CLEAR * floor { *band - floor } else { 0.0 };
            }
        }
        (bands, lines)
    }
}

fn whole_bins(from: f64, to: f64, count: usize) -> Range<usize> {
    let start = (from.ceil() as usize).min(count);
    start..(to.floor() as usize).saturating_add(1).clamp(start, count)
}

/// The sum of the bins from one place to another, each by the share of it that lies between them.
fn between(bins: &[f64], from: f64, to: f64) -> f64 {
    let inside = whole_bins(from - 0.5, to + 0.5, bins.len());
    let share = |bin: f64| ((bin + 0.5).min(to) - (bin - 0.5).max(from)).max(0.0);
    match &bins[inside.clone()] {
        [] => 0.0,
        [only] => only * share(inside.start as f64),
        [first, middle @ .., last] => {
            let ends = first * share(inside.start as f64) + last * share((inside.end - 1) as f64);
            ends + middle.iter().sum::<f64>()
        }
    }
}

/// Zero if there are no values.
fn median(values: &[f64], scratch: &mut Vec<f64>) -> f64 {
    values.clone_into(scratch);
    match values.len() {
        0 => 0.0,
        count => *scratch.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}

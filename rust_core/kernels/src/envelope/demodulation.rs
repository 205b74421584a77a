//! The envelope spectra of bands, two to a transform.

use rustfft::FftDirection;
use rustfft::num_complex::Complex32;

use super::decibels::mean;
use super::spectrum::{Spectrum, TONE_CAP};
use super::transforms;

/// Lines per step of resolution, so that no peak falls between two lines.
pub const OVERSAMPLING: usize = 2;
/// Above this many times its mean, the squared envelope grows only as the envelope does. A few
/// large impacts would otherwise bury the rhythm of the rest.
const KNEE: f32 = 2.0;

/// The spectra of one or two squared envelopes, transformed as one complex signal.
pub struct EnvelopePair(Vec<Complex32>);

impl EnvelopePair {
    /// Demodulates the whitened bands of `width` lines that begin at each of `starts`. The spectra
    /// hold for `reach` steps of resolution, which must be no more than `width`.
    #[inline(always)]
    pub fn of(spectrum: &Spectrum, starts: &[usize], width: usize, reach: usize) -> Self {
        let length = transforms::fast_length_from(width.max(2 * reach));
        let mut envelopes = vec![0.0; 2 * length];
        for (&start, envelope) in starts.iter().zip(envelopes.chunks_exact_mut(length)) {
            let mut analytic = transforms::zeros(length);
            spectrum.whiten(start, TONE_CAP, &mut analytic[..width]);
            transforms::complex(&mut analytic, FftDirection::Inverse);
            squared_envelope(&analytic, envelope);
        }
        let mut packed = transforms::zeros(OVERSAMPLING * length);
        let (first, second) = envelopes.split_at(length);
        let pairs = &mut packed[..length];
        for at in 0..length {
            pairs[at] = Complex32 { re: first[at], im: second[at] };
        }
        transforms::complex(&mut packed, FftDirection::Forward);
        Self(packed)
    }

    /// The first `count` lines of both spectra, each as a share of its envelope's mean. Line 0
    /// repeats line 1, since the mean was removed.
    #[inline(always)]
    pub fn separate(&self, count: usize) -> [Vec<Complex32>; 2] {
        let (mut first, mut second) = (transforms::zeros(count), transforms::zeros(count));
        let mirrored = self.0[1..].iter().zip(self.0.iter().rev());
        for ((a, b), (line, mirror)) in first[1..].iter_mut().zip(&mut second[1..]).zip(mirrored) {
            *a = Complex32 { re: line.re + mirror.re, im: line.im - mirror.im };
            *b = Complex32 { re: line.im + mirror.im, im: mirror.re - line.re };
        }
        (first[0], second[0]) = (first[1], second[1]);
        [first, second]
    }
}

/// Writes the squared envelope's departures from its mean, tapered and scaled for the transform.
#[inline(always)]
fn squared_envelope(analytic: &[Complex32], envelope: &mut [f32]) {
    let length = envelope.len();
    for at in 0..length {
        let Complex32 { re, im } = analytic[..length][at];
        envelope[at] = re * re + im * im;
    }
    let scale = (mean(envelope) + f32::MIN_POSITIVE).recip();
    for value in envelope.iter_mut() {
        let power = *value * scale;
        *value = if power > KNEE { 2.0 * (power * KNEE).sqrt() - KNEE } else { power };
    }
    let centre = mean(envelope);
    let gain = 2.0 / (centre * length as f32).max(1.0);
    for value in envelope.iter_mut() {
        *value = (*value - centre) * gain;
    }
    transforms::taper(envelope, length / 2);
}

//! A whole recording at a glance: its level, and one power spectrum of each channel.

use std::borrow::Cow;
use std::ops::Range;

use super::quality::unbroken_runs;
use super::time::Centre;
use crate::envelope::transforms;
use crate::error::{Result, check_size, require};
use crate::parallel;
use crate::rows::Rows;
use crate::simd::{self, Simd};

/// A channel's RMS, peak, kurtosis and skewness, all about its mean.
pub const LEVEL_WIDTH: usize = 4;
/// The fewest samples of which a spectrum is taken.
const SHORTEST: usize = 16;

/// A recording, and the equal segments whose spectra are averaged.
#[derive(Debug)]
pub struct Plan<'a> {
    signal: Rows<'a>,
    stretches: Vec<Range<usize>>,
    /// The samples in a segment; 0 if the signal has no stretch long enough for a spectrum.
    pub segment: usize,
    /// The length of a transform: a segment, filled up with zeros to a length that is fast.
    pub points: usize,
}

impl<'a> Plan<'a> {
    /// Segments hold up to `longest` samples, and span neither a lost one nor one of the `gaps`.
    pub fn new(signal: Rows<'a>, gaps: &[usize], longest: usize) -> Result<Self> {
        require(
            gaps.is_sorted() && signal.width() > 0,
            "a signal",
            "of channels, with rising gaps",
        )?;
        let mut stretches = Vec::new();
        for run in unbroken_runs(signal)? {
            let inside = gaps[gaps.partition_point(|&gap| gap <= run.start)..].iter().copied();
            let mut start = run.start;
            for end in inside.take_while(|&gap| gap < run.end).chain([run.end]) {
                stretches.extend((start < end).then_some(start..end));
                start = end;
            }
        }
        let whole = stretches.iter().map(Range::len).max().unwrap_or(0).min(longest);
        let segment = if whole < SHORTEST { 0 } else { whole & !1 };
        let points =
            if is_smooth(segment) { segment } else { transforms::fast_length_from(segment) };
        Ok(Self { signal, stretches, segment, points })
    }

    /// The channels of the signal.
    pub fn channels(&self) -> usize {
        self.signal.width()
    }

    /// The bins of a spectrum, from 0 Hz to half the rate.
    pub fn bins(&self) -> usize {
        self.points / 2 + 1
    }

    /// Where each segment starts. They cover each stretch, overlapping as little as they can.
    fn starts(&self) -> Vec<usize> {
        let long = self.stretches.iter().filter(|run| (1..=run.len()).contains(&self.segment));
        long.flat_map(|run| {
            let spare = run.len() - self.segment;
            let steps = (spare & !1).div_ceil(self.segment);
            (0..=steps).map(move |step| run.start + spare * step / steps.max(1))
        })
        .collect()
    }

    fn channel(&self, channel: usize, rows: Range<usize>) -> Cow<'a, [f64]> {
        let values = self.signal.slice(rows).values();
        match self.channels() {
            1 => Cow::Borrowed(values),
            width => values.chunks_exact(width).map(|row| row[channel]).collect(),
        }
    }
}

fn is_smooth(mut length: usize) -> bool {
    for factor in [2, 3, 5] {
        while length > 1 && length.is_multiple_of(factor) {
            length /= factor;
        }
    }
    length <= 1
}

/// Fills a row of `levels` for every channel of every plan, and each plan's (channels, bins) of
/// `powers` with the mean square that each bin holds under a Hann taper.
pub fn measure(plans: &[Plan<'_>], levels: &mut [f64], powers: Vec<&mut [f64]>) -> Result<()> {
    check_size("the number of spectra", powers.len(), plans.len())?;
    let mut channels = Vec::new();
    for (plan, power) in plans.iter().zip(powers) {
        check_size("the size of a spectrum", power.len(), plan.channels() * plan.bins())?;
        channels.extend(power.chunks_mut(plan.bins()).enumerate().map(|each| (plan, each)));
    }
    check_size("the size of the levels", levels.len(), channels.len() * LEVEL_WIDTH)?;
    let work = channels.into_iter().zip(levels.as_chunks_mut().0);
    parallel::for_each(work, |((plan, (channel, power)), level)| {
        *level = measure_channel(plan, channel, power);
    });
    Ok(())
}

#[pulp::with_simd(measure_channel = simd::arch())]
#[inline(always)]
fn measure_channel_with<S: Simd>(
    simd: S,
    plan: &Plan<'_>,
    channel: usize,
    power: &mut [f64],
) -> [f64; LEVEL_WIDTH] {
    power.fill(0.0);
    let all = plan.channel(channel, 0..plan.signal.count());
    let kept: Cow<'_, [f64]> = match &plan.stretches[..] {
        [] => return [f64::NAN; LEVEL_WIDTH],
        [only] => Cow::Borrowed(&all[only.clone()]),
        several => several.iter().flat_map(|run| &all[run.clone()]).copied().collect(),
    };
    let centre = Centre::of(simd, &kept);
    let [squares, cubes, fourths] = centre.powers(simd, &kept);
    // Single precision holds any signal that is scaled to a peak of 1.
    let (mean, peak) = (centre.origin + centre.shift, centre.peak.max(f64::MIN_POSITIVE));
    let (starts, scale) = (plan.starts(), peak.recip());
    // The squares of a Hann taper have a mean of 3/8, and each bin has a twin below 0 Hz.
    let gain = peak * peak * 16.0 / (3 * plan.segment * plan.points * starts.len()) as f64;
    let mut values = vec![0.0f32; plan.points];
    for start in starts {
        let (segment, padding) = values.split_at_mut(plan.segment);
        for (value, sample) in segment.iter_mut().zip(&all[start..]) {
            *value = ((sample - mean) * scale) as f32;
        }
        transforms::taper(segment, plan.segment / 2);
        padding.fill(0.0);
        for (sum, line) in power.iter_mut().zip(transforms::real(&mut values)) {
            *sum += f64::from(line.norm_sqr()) * gain;
        }
    }
    // These two bins are their own twins.
    power[0] /= 2.0;
    power[plan.bins() - 1] /= 2.0;
    let rms = squares.sqrt();
    [centre.peak * rms, centre.peak, fourths / (squares * squares), cubes / (squares * rms)]
}

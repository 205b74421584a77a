//! The search for combs, as an analyst makes it: strike out the harmonics of what is known to
//! turn or hum, let the strongest comb claim its lines, and judge the others on what is left.

use std::f32::consts::TAU;

use super::bands::Bands;
use super::demodulation::Envelopes;
use super::lines::{CLEAR, Fundamental, Levels, Lines, OVERSAMPLING, largest, nearest};
use super::tones;
use crate::envelope::decibels::{WIDTH, decibels, larger, smaller};
use crate::envelope::prominence::LEVEL_WITH_FLOOR;
use crate::simd::{self, Simd};

/// The harmonics of a comb that are scored.
pub const TEETH: usize = 3;
/// How much each counts. Jitter and the ringing of impacts weaken the higher ones.
const WEIGHTS: [f32; TEETH] = [1.0 / 2.4, 0.8 / 2.4, 0.6 / 2.4];
/// One line alone is no comb: the highest counts for at most this much more than the next.
const LONE_LINE_LIMIT: f32 = 6.0;
/// The chance that noise alone lifts a comb to its [`Fit::chance`].
pub const FALSE_ALARMS: f64 = 1e-3;
/// The decibels that a comb gives away for lying 100% off its order: of two that fit the same
/// lines, the one that was expected nearer to them claims them.
const DETUNING_COST: f32 = 20.0;
/// A comb is part of a finer one if the teeth between its own are at most this much lower.
const EVEN_TEETH: f32 = 3.5;
/// Harmonics that are closer than this many lines cannot be told apart.
const FINEST: f32 = 3.0 * OVERSAMPLING as f32;
/// The order of the slowest shaft whose impacts are recognised.
const SLOWEST: f32 = 0.05;
/// A family under this order strikes once in a turn of something, and has no sidebands.
const SLOW: f64 = 1.5;
/// The harmonics after the teeth that make up [`Fit::overtones`].
const OVERTONES: usize = 5;
/// The sidebands on each side of a tooth that it claims.
const SIDEBANDS: i32 = 6;
/// Sidebands may stand this far above their carrier, where the load zone is narrow.
const LOUDEST_SIDEBANDS: f32 = 8.0;
/// A smeared line counts as far out as it is within this much of its top. Sidelobes are lower.
const BLUR_DEPTH: f32 = 10.0;
/// The share by which a harmonic may miss its place: of something that turns, and that also slips.
const STRAY: f32 = 0.0015;
const SLIPPING: f32 = 0.002;
/// The most points in [`Found::spectrum`], which callers keep.
const MOST_POINTS: usize = 1200;
/// The most families that are taken out of one spectrum.
const MOST_FAMILIES: usize = 4;

/// A comb to look for.
#[derive(Debug, Clone, Copy)]
pub struct Comb {
    /// The order at which it is expected, if any is.
    pub order: Option<f64>,
    /// The lowest order at which it may lie.
    pub lowest: f64,
    /// The highest.
    pub highest: f64,
    /// The spacing of its sidebands, or 0.
    pub spacing: f64,
    /// The decibels that it gives away where it and a likelier comb fit the same lines.
    pub cost: f64,
}

/// What to look for in one signal.
#[derive(Debug, Clone)]
pub struct Search {
    /// The order at which the shaft truly turns. Every other order here is a multiple of it.
    pub shaft: f64,
    /// Whether that is certain. Only then is a harmonic that stands out among the shaft's others
    /// taken for blades or teeth.
    pub certain: bool,
    /// The orders of other shafts and of hum, whose harmonics are struck out like the shaft's.
    pub known: Vec<f64>,
    /// The combs.
    pub combs: Vec<Comb>,
}

/// A comb where it fits best. All is NaN if the spectrum does not reach its second tooth.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Fit {
    /// The weighted mean prominence of its teeth, in decibels.
    pub prominence: f64,
    /// The prominence that noise reaches with the chance [`FALSE_ALARMS`] in a search this wide.
    pub chance: f64,
    /// The order of its first tooth.
    pub order: f64,
    /// The mean prominence of the sidebands beside its first two teeth.
    pub sidebands: f64,
    /// The mean prominence of the five harmonics after its teeth.
    pub overtones: f64,
    /// The root of the amplitude of its teeth in the squared signal, so in the signal's unit.
    pub amplitude: f64,
    /// The edges of the band in which it is clearest, in cycles per sample.
    pub band: [f64; 2],
}

impl Fit {
    /// The number of values in a fit.
    pub const WIDTH: usize = size_of::<Self>() / size_of::<f64>();

    /// The values, in the order of the fields.
    pub fn values(self) -> [f64; Self::WIDTH] {
        bytemuck::cast(self)
    }

    fn none() -> Self {
        bytemuck::cast([f64::NAN; Self::WIDTH])
    }
}

/// What was found in one channel.
#[derive(Debug, Clone)]
pub struct Found {
    /// A fit for each comb of the search.
    pub fits: Vec<Fit>,
    /// The first family of impacts that was slower than the combs or geared to the shaft, and was struck out.
    pub foreign: Fit,
    /// Once the strongest comb has claimed its lines: the prominence of the best comb that is left,
    /// and that which one line in a hundred still has in some band. Both are 0 if none claimed any.
    pub leftovers: [f64; 2],
    /// The prominence of the lines, in the band of the strongest comb or else in the widest. Where
    /// there are many, each point is the highest of a few.
    pub spectrum: Vec<f64>,
    /// The order of that spectrum's first point, and the step to each next one.
    pub axis: [f64; 2],
}

/// A place for a comb, and how well it fits there.
#[derive(Clone, Copy)]
struct Trial {
    prominence: f32,
    position: f32,
    lane: usize,
    /// The prominence above chance, less the cost of the place.
    merit: f32,
}

#[pulp::with_simd(find = simd::arch())]
#[inline(always)]
pub fn find_with<S: Simd>(_simd: S, envelopes: &Envelopes, search: &Search) -> Found {
    let turn = envelopes.lines.per_order * search.shaft as f32;
    let mut found = Found {
        fits: vec![Fit::none(); search.combs.len()],
        foreign: Fit::none(),
        leftovers: [0.0; 2],
        spectrum: Vec::new(),
        axis: [0.0; 2],
    };
    if envelopes.lines.count() == 0 {
        return found;
    }
    let mut sieve = Sieve {
        lines: envelopes.lines.clone(),
        whole: &envelopes.lines,
        powers: &envelopes.powers,
        turn,
    };
    sieve.strike_harmonics(turn, 0.0, !search.certain);
    for order in &search.known {
        sieve.strike_harmonics(*order as f32 * turn, 0.0, true);
    }
    let mut claims: Vec<Option<Trial>> = vec![None; search.combs.len()];
    let mesh = envelopes.tones.iter().copied().find(|&tone| tones::has_teeth(tone, turn));
    let mut clearest: Option<Trial> = None;
    for round in 0..=MOST_FAMILIES {
        // A comb that expects no order may find one family after another.
        let mut trials = Vec::new();
        for (at, comb) in search.combs.iter().enumerate() {
            if (claims[at].is_none() || comb.order.is_none())
                && let Some(trial) = sieve.best_trial(comb)
            {
                trials.push((at, trial));
                if claims[at].is_none() {
                    found.fits[at] = sieve.fit(comb, trial);
                }
            }
        }
        if clearest.is_some() && found.leftovers[0] == 0.0 {
            let rival = trials.iter().filter(|(at, _)| search.combs[*at].highest > SLOW);
            let rival = rival.map(|(_, trial)| trial.prominence).fold(0.0, larger);
            found.leftovers = [rival, sieve.highest_percentile()].map(f64::from);
        }
        let Some((at, trial)) = leader(&search.combs, &trials, turn) else { break };
        if round == MOST_FAMILIES {
            break;
        }
        let family = sieve.family_of(trial);
        let order = f64::from(family.position / turn);
        let holds = |comb: &Comb| (comb.lowest..=comb.highest).contains(&order);
        let finer = family.position < 0.75 * trial.position;
        let owner = if finer { search.combs.iter().position(holds) } else { Some(at) };
        // A mesh may lie on a harmonic of any comb by chance, so it explains only the rarer ones away.
        let geared = owner.is_some_and(|owner| search.combs[owner].cost > 0.0)
            && mesh.is_some_and(|mesh| tones::has_teeth(mesh, family.position));
        let owner = owner.filter(|_| !geared);
        let comb = &search.combs[owner.unwrap_or(at)];
        match owner {
            Some(owner) if claims[owner].is_none() => {
                let own =
                    trials.iter().filter(|(at, _)| *at == owner).map(|(_, own)| own.prominence);
                let family = Trial { prominence: own.fold(family.prominence, larger), ..family };
                (claims[owner], found.fits[owner]) = (Some(family), sieve.fit(comb, family));
                clearest = clearest.or(Some(family).filter(|_| order > SLOW));
            }
            None if found.foreign.order.is_nan() => found.foreign = sieve.fit(comb, family),
            _ => {}
        }
        sieve.claim(family, if geared { 0.0 } else { comb.spacing as f32 * turn });
    }
    let shown = clearest.or(claims.into_iter().flatten().next());
    let (lines, lane) = (&envelopes.lines, shown.map_or(Bands::WHOLE, |trial| trial.lane));
    let together = lines.count().div_ceil(MOST_POINTS);
    let highest =
        |levels: &[Levels]| levels.iter().map(|line| line[lane % WIDTH]).fold(0.0, larger);
    found.spectrum =
        lines.panels[lane / WIDTH].chunks(together).map(highest).map(f64::from).collect();
    found.axis =
        [(together - 1) as f32 / 2.0, together as f32].map(|lines| f64::from(lines / turn));
    found
}

/// The trial that claims its lines first, with its comb's index: the best that stands above chance,
/// unless its teeth are sidebands of one that is stronger or likelier.
fn leader(combs: &[Comb], trials: &[(usize, Trial)], turn: f32) -> Option<(usize, Trial)> {
    let worth = |(at, trial): &(usize, Trial)| trial.merit - combs[*at].cost as f32;
    let above_chance = || trials.iter().copied().filter(|(_, trial)| trial.merit > 0.0);
    let (first, best) = above_chance().max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
    let carries = |(at, trial): &(usize, Trial)| {
        let (distance, spacing) =
            (best.position - trial.position, combs[*at].spacing as f32 * turn);
        let miss = distance - (distance / spacing).round() * spacing;
        let allowance = if combs[*at].cost < combs[first].cost { LOUDEST_SIDEBANDS } else { 0.0 };
        let on_sideband = miss.abs() <= 1.5 && (allowance > 0.0 || distance.abs() > 1.5);
        combs[*at].order.is_some() && on_sideband && trial.prominence > best.prominence - allowance
    };
    above_chance().find(carries).or(Some((first, best)))
}

/// The lines that nothing has explained yet.
struct Sieve<'a> {
    lines: Lines,
    /// The same before any was struck out.
    whole: &'a Lines,
    powers: &'a [f64],
    /// The position of once a turn.
    turn: f32,
}

impl Sieve<'_> {
    /// The harmonics of a position that lie within the spectrum, and their positions.
    fn harmonics(&self, first: f32) -> impl Iterator<Item = f32> + use<> {
        let count = if first < FINEST { 0 } else { (self.lines.count() as f32 / first) as usize };
        (1..=count).map(move |harmonic| harmonic as f32 * first)
    }

    /// Strikes out the harmonics of a position; if they are `even`, not those that stand out.
    #[inline(always)]
    fn strike_harmonics(&mut self, first: f32, blur: f32, even: bool) {
        for position in self.harmonics(first) {
            let tolerance = (blur.max(STRAY) * position).min(first / 4.0).max(0.5);
            self.lines.strike(position, tolerance, even.then_some((self.whole, first)));
        }
    }

    /// Strikes out a family's teeth and, if it is faster than the shaft, their sidebands.
    #[inline(always)]
    fn claim(&mut self, family: Trial, spacing: f32) {
        let (mut first, blur) = (family.position, self.blur(family.position, family.lane));
        if first < SLOW as f32 * self.turn {
            return self.strike_harmonics(first, blur.max(SLIPPING), true);
        }
        let own_sidebands = spacing > 0.0 && spacing != self.turn;
        // Every other impact may be weaker, which puts lower teeth halfway between.
        if own_sidebands && self.mean_beside(family, first / 2.0) > CLEAR {
            first /= 2.0;
        }
        let spacings = [self.turn, spacing];
        let spacings = &spacings[..if own_sidebands { 2 } else { 1 }];
        let past_the_end = first * (1.0 + (self.lines.count() as f32 / first).floor());
        for tooth in self.harmonics(first).chain([0.0, past_the_end]) {
            for spacing in spacings {
                for sideband in -SIDEBANDS..=SIDEBANDS {
                    let position = (tooth + sideband as f32 * spacing).abs();
                    self.lines.strike(position, (blur.max(SLIPPING) * tooth).max(1.0), None);
                }
            }
        }
    }

    /// The share by which a line is smeared to either side, as by a drifting speed.
    fn blur(&self, position: f32, lane: usize) -> f32 {
        let (top, level) = (nearest(position), |line| self.lines.level(lane, line));
        let least = (level(top) - BLUR_DEPTH).max(CLEAR);
        // A smeared line is ragged, so it ends only where a few lines in a row are low.
        let beside = |away: usize| larger(level(top.saturating_sub(away)), level(top + away));
        let ended = |away: &usize| (*away..away + 3).all(|away| beside(away) < least);
        let most = (0.03 * position) as usize + OVERSAMPLING;
        (OVERSAMPLING..most).find(ended).unwrap_or(most).saturating_sub(OVERSAMPLING + 1) as f32
            / position
    }

    /// The mean prominence at a distance on either side of a comb's teeth.
    fn mean_beside(&self, comb: Trial, distance: f32) -> f32 {
        let level = |position| self.whole.level(comb.lane, nearest(position));
        let teeth = || self.harmonics(comb.position).take(TEETH);
        let sum: f32 = teeth().map(|at| level(at - distance) + level(at + distance)).sum();
        sum / (2 * teeth().count()) as f32
    }

    /// The first and last positions of a comb whose second tooth lies within the spectrum.
    fn range(&self, comb: &Comb) -> Option<(f32, f32)> {
        let [low, high] = [comb.lowest, comb.highest].map(|order| order as f32 * self.turn);
        let reach = self.lines.count() as f32 / 2.0;
        let expected = comb.order.map_or(low, |order| order as f32 * self.turn);
        (larger(low, expected) < reach).then_some((low, high.min(reach)))
    }

    /// The prominence that noise alone gives the best place in this comb's range, but rarely.
    ///
    /// Lines of noise are exponential, so the chance that the mean of K prominences exceeds that of
    /// t times the floor is near exp(-K t) (2 pi (1 + t))^((K - 1) / 2) / sqrt(K), by Laplace's method.
    fn chance(&self, comb: &Comb) -> f32 {
        let (low, high) = self.range(comb).unwrap_or_default();
        let teeth = TEETH as f32;
        let trials = (1.0 + (high - low) * teeth) * self.lines.bands.count() as f32;
        let surprise = (trials / FALSE_ALARMS as f32 / teeth.sqrt()).ln();
        let better = |t: f32| (surprise + 0.5 * (teeth - 1.0) * (TAU * (1.0 + t)).ln()) / teeth;
        decibels(1.0 + better(better(surprise / teeth)))
    }

    /// Slides a comb over its range in every band, its last tooth moving by one line a step.
    #[inline(always)]
    fn best_trial(&self, comb: &Comb) -> Option<Trial> {
        let (low, high) = self.range(comb)?;
        let steps = (low * TEETH as f32) as usize..=(high * TEETH as f32).ceil() as usize;
        let expected = comb.order.map(|order| order as f32 * self.turn);
        let cost = |position: f32| match expected {
            Some(expected) => DETUNING_COST * (position / expected - 1.0).abs(),
            None => 0.0,
        };
        let mut best =
            Trial { prominence: 0.0, position: low, lane: Bands::WHOLE, merit: f32::MIN };
        let masks: Vec<_> = (0..self.lines.panels.len()).map(|at| self.lines.mask(at)).collect();
        for last in *steps.start()..*steps.end() + 1 {
            let position = last as i32 as f32 / TEETH as f32;
            let (cost, [a, b, c]) = (cost(position), teeth_up_to(last));
            // No band beats the highest of them all, and few places come near the best so far.
            let top = |line: usize| *self.lines.tops.get(line).unwrap_or(&LEVEL_WITH_FLOOR);
            if prominence(top(a), top(b), top(c)) - cost <= best.merit {
                continue;
            }
            for (at, (panel, mask)) in self.lines.panels.iter().zip(&masks).enumerate() {
                let tooth = |line: usize| panel.get(line).unwrap_or(&[LEVEL_WITH_FLOOR; WIDTH]);
                let (a, b, c, mut here) = (tooth(a), tooth(b), tooth(c), *mask);
                for lane in 0..WIDTH {
                    here[lane] += prominence(a[lane], b[lane], c[lane]);
                }
                let prominence = largest(here);
                if prominence - cost > best.merit {
                    let lane = at * WIDTH + here.iter().position(|&p| p == prominence).unwrap_or(0);
                    best = Trial { prominence, position, lane, merit: prominence - cost };
                }
            }
        }
        Some(Trial { merit: best.merit - self.chance(comb), ..best })
    }

    /// The trial at the exact first tooth of the finest comb of which it is a part.
    fn family_of(&self, trial: Trial) -> Trial {
        let level = |line| self.lines.level(trial.lane, line);
        let mut exact = Fundamental::near(trial.position);
        for harmonic in 1..=self.harmonics(trial.position).count() {
            exact.add(level, harmonic);
        }
        let exact = Trial { position: exact.position, ..trial };
        let least = (self.mean_beside(exact, 0.0) - EVEN_TEETH).max(CLEAR - 2.0);
        let is_even = |parts: &usize| {
            let spacing = exact.position / *parts as f32;
            let between =
                (1..=(parts / 2).min(4)).map(|n| self.mean_beside(exact, n as f32 * spacing));
            // Sidebands are no finer comb: they lie at the shaft's speed, or else fade outwards.
            (spacing - self.turn).abs() > (0.03 * self.turn).max(1.5)
                && self.mean_beside(exact, spacing) >= least
                && between.clone().sum::<f32>() >= least * between.count() as f32
        };
        let most = (exact.position / FINEST.max(SLOWEST * self.turn)) as usize;
        let parts = (2..=most).rev().find(is_even).unwrap_or(1);
        Trial { position: exact.position / parts as f32, ..trial }
    }

    fn fit(&self, comb: &Comb, trial: Trial) -> Fit {
        let level = |position| self.lines.level(trial.lane, nearest(position));
        let spacing = comb.spacing as f32 * self.turn;
        let beside = |tooth: f32| level(tooth - spacing) + level(tooth + spacing);
        let sidebands = (beside(trial.position) + beside(2.0 * trial.position)) / 4.0;
        let teeth = (1..=TEETH).map(|harmonic| nearest(harmonic as f32 * trial.position));
        let overtones = (1..=OVERTONES).map(|after| level((TEETH + after) as f32 * trial.position));
        let power: f64 = teeth.filter_map(|line| self.powers.get(line)).sum();
        Fit {
            prominence: trial.prominence.into(),
            chance: self.chance(comb).into(),
            order: (trial.position / self.turn).into(),
            sidebands: if spacing > 0.0 { sidebands.into() } else { f64::NAN },
            overtones: (overtones.sum::<f32>() / OVERTONES as f32).into(),
            amplitude: power.sqrt().sqrt(),
            band: self.lines.bands.edges(trial.lane),
        }
    }

    /// The prominence that one line in a hundred has in some band.
    #[inline(always)]
    fn highest_percentile(&self) -> f32 {
        let end = self.lines.count().min(nearest(16.0 * self.turn) + 1);
        let mut tops = self.lines.highest(nearest(0.2 * self.turn).min(end - 1)..end);
        let rank = tops.len() / 100;
        *tops.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
    }
}

/// The lines of the teeth of the comb whose last tooth is at line `last`.
#[inline(always)]
fn teeth_up_to(last: usize) -> [usize; TEETH] {
    [(last + 1) / TEETH, (2 * last + 1) / TEETH, last]
}

/// The prominence of a comb whose teeth have these.
#[inline(always)]
fn prominence(a: f32, b: f32, c: f32) -> f32 {
    let limit = larger(smaller(a, b), smaller(larger(a, b), c)) + LONE_LINE_LIMIT;
    let [first, second, third] = WEIGHTS;
    first * smaller(a, limit) + second * smaller(b, limit) + third * smaller(c, limit)
}

//! Bindings of [`kernels::impacts`].

#[pyo3::pymodule(submodule)]
pub mod impacts {
    use kernels::impacts::{self as kernel, Comb, Fit, Search, Signal};
    use numpy::PyArray1;
    use pyo3::prelude::*;

    use crate::arrays::{Floats, Output};
    use crate::error::Result;

    #[pymodule_export]
    const TEETH: usize = kernel::TEETH;
    #[pymodule_export]
    const FALSE_ALARMS: f64 = kernel::FALSE_ALARMS;

    /// The envelope spectra of every channel of a signal, in many bands.
    #[pyclass(frozen, module = "faultwise._core.impacts")]
    struct Envelopes(Vec<kernel::Envelopes>);

    type SignalArgument<'py> = (Floats<'py>, Vec<usize>, usize, f64, Option<Floats<'py>>, f64, f64);
    type CombArgument = (Option<f64>, f64, f64, f64, f64);
    type SearchArgument<'py> = (Bound<'py, Envelopes>, f64, bool, Vec<f64>, Vec<CombArgument>);
    type Combs<'py> =
        (Output<'py, f64>, Output<'py, f64>, Output<'py, f64>, Bound<'py, PyArray1<f64>>);

    /// Demodulates each (columns, starts, length, shaft, speeds, narrowest, top).
    #[pyfunction]
    fn demodulate(py: Python<'_>, signals: Vec<SignalArgument<'_>>) -> Result<Vec<Envelopes>> {
        let signals = signals
            .iter()
            .map(|&(ref columns, ref starts, length, shaft, ref speeds, narrowest, top)| {
                let speeds = speeds.as_ref().map(Floats::vector).transpose()?;
                Ok(Signal {
                    columns: columns.rows()?,
                    starts,
                    length,
                    shaft,
                    speeds,
                    narrowest,
                    top,
                })
            })
            .collect::<Result<Vec<_>>>()?;
        Ok(py.detach(|| kernel::demodulate(&signals))?.into_iter().map(Envelopes).collect())
    }

    /// For each (envelopes, ranges), the order and four scores of a shaft in each range.
    #[pyfunction]
    fn find_shafts(
        py: Python<'_>,
        signals: Vec<(Bound<'_, Envelopes>, Vec<[f64; 2]>)>,
    ) -> Result<Vec<Vec<[f64; 5]>>> {
        let signals: Vec<_> =
            signals.iter().map(|(each, ranges)| (&each.get().0[..], &ranges[..])).collect();
        let found = py.detach(|| kernel::find_shafts(&signals))?;
        let plain = |shaft: &kernel::Shaft| {
            [shaft.order, shaft.score, shaft.spectrum_score, shaft.series_score, shaft.sharpness]
        };
        Ok(found.iter().map(|shafts| shafts.iter().map(plain).collect()).collect())
    }

    /// For each (envelopes, shaft, certain, known, combs): the fits by channel and comb, the foreign family
    /// last; each channel's leftovers; each channel's spectrum; and the orders of its lines.
    #[pyfunction]
    fn find_combs<'py>(
        py: Python<'py>,
        searches: Vec<SearchArgument<'py>>,
    ) -> Result<Vec<Combs<'py>>> {
        let comb = |(order, lowest, highest, spacing, cost)| Comb {
            order,
            lowest,
            highest,
            spacing,
            cost,
        };
        let searches: Vec<_> = searches
            .into_iter()
            .map(|(envelopes, shaft, certain, known, combs)| {
                (
                    envelopes,
                    Search { shaft, certain, known, combs: combs.into_iter().map(comb).collect() },
                )
            })
            .collect();
        let signals: Vec<_> = searches.iter().map(|(each, all)| (&each.get().0[..], all)).collect();
        let found = py.detach(|| kernel::find_combs(&signals))?;
        found.iter().map(|channels| arrays(py, channels)).collect()
    }

    fn arrays<'py>(py: Python<'py>, channels: &[kernel::Found]) -> Result<Combs<'py>> {
        // A flat channel has no spectrum.
        let widest = channels.iter().max_by_key(|found| found.spectrum.len());
        let (combs, count, [first, step]) = widest
            .map_or((0, 0, [0.0; 2]), |found| (found.fits.len(), found.spectrum.len(), found.axis));
        let mut fits = Output::new(py, &[channels.len(), combs + 1, Fit::WIDTH])?;
        let mut leftovers = Output::new(py, &[channels.len(), 2])?;
        let mut spectra = Output::new(py, &[channels.len(), count])?;
        let all = channels.iter().flat_map(|found| found.fits.iter().chain([&found.foreign]));
        for (row, fit) in fits.values().chunks_exact_mut(Fit::WIDTH).zip(all) {
            row.copy_from_slice(&fit.values());
        }
        for (at, found) in channels.iter().enumerate() {
            leftovers.values()[2 * at..][..2].copy_from_slice(&found.leftovers);
            let (known, lost) =
                spectra.values()[at * count..][..count].split_at_mut(found.spectrum.len());
            known.copy_from_slice(&found.spectrum);
            lost.fill(f64::NAN);
        }
        let orders = PyArray1::from_iter(py, (0..count).map(|at| first + at as f64 * step));
        Ok((fits, leftovers, spectra, orders))
    }
}

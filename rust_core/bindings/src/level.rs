//! Bindings of [`kernels::features::overall`] and [`kernels::features::velocity`].

#[pyo3::pymodule(submodule)]
pub mod level {
    use kernels::Rows;
    use kernels::features::overall::{self, LEVEL_WIDTH, Plan};
    use kernels::features::velocity::{self, Spectra};
    use pyo3::prelude::*;

    use crate::arrays::{Floats, Output};
    use crate::error::Result;

    #[pymodule_export]
    const HALF_ORDERS: usize = velocity::HALF_ORDERS;

    type Tables<'py> = Vec<Output<'py, f64>>;
    type Lengths = Vec<(usize, usize)>;

    /// Of each (signal, gaps, longest segment): a row of levels for every channel of them all, each
    /// signal's (channels, bins) powers, and its samples in a segment and in a transform.
    #[pyfunction]
    fn spectra<'py>(
        py: Python<'py>,
        signals: Vec<(Floats<'py>, Vec<usize>, usize)>,
    ) -> Result<(Output<'py, f64>, Tables<'py>, Lengths)> {
        let mut given = Vec::new();
        for (signal, gaps, longest) in &signals {
            let flat = signal.shape().len() == 1;
            given.push((
                if flat { Rows::from(signal.values()) } else { signal.rows()? },
                gaps,
                longest,
            ));
        }
        let plan =
            |(signal, gaps, longest): (_, &Vec<usize>, &usize)| Plan::new(signal, gaps, *longest);
        let plans = py.detach(|| kernels::parallel::map(given.into_iter(), plan));
        let plans = plans.into_iter().collect::<kernels::Result<Vec<_>>>()?;
        let mut levels = Output::new(py, &[plans.iter().map(Plan::channels).sum(), LEVEL_WIDTH])?;
        let powers = plans.iter().map(|plan| Output::new(py, &[plan.channels(), plan.bins()]));
        let mut powers = powers.collect::<Result<Tables<'_>>>()?;
        let outputs = (levels.values(), powers.iter_mut().map(Output::values).collect());
        py.detach(|| overall::measure(&plans, outputs.0, outputs.1))?;
        Ok((levels, powers, plans.iter().map(|plan| (plan.segment, plan.points)).collect()))
    }

    type SpectraArgument<'py> = (Floats<'py>, f64, f64, f64, i8, [f64; 2], f64, usize);

    /// Of each (the fields of `Spectra`, the length of a curve): a row for every channel of them
    /// all, and each one's (channels, length) curves.
    #[pyfunction]
    fn velocities<'py>(
        py: Python<'py>,
        spectra: Vec<SpectraArgument<'py>>,
    ) -> Result<(Output<'py, f64>, Tables<'py>)> {
        let (mut all, mut curves) = (Vec::new(), Vec::new());
        for &(ref power, resolution, lobe, scale, exponent, band, shaft, length) in &spectra {
            let power = power.rows()?;
            all.push(Spectra { power, resolution, lobe, scale, exponent, band, shaft });
            curves.push(Output::new(py, &[power.count(), length.min(power.width())])?);
        }
        let channels = all.iter().map(|each| each.power.count()).sum();
        let mut table = Output::new(py, &[channels, velocity::WIDTH])?;
        let outputs = (table.values(), curves.iter_mut().map(Output::values).collect());
        py.detach(|| velocity::measure(&all, outputs.0, outputs.1))?;
        Ok((table, curves))
    }
}

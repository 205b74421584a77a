//! Bindings of [`kernels::envelope`].

#[pyo3::pymodule(submodule)]
pub mod envelope {
    use kernels::envelope::{self as kernel, FAULTS, PATTERN_WIDTH, SIGNATURE_WIDTH, Window};
    use pyo3::prelude::*;

    use crate::arrays::{Floats, Output};
    use crate::error::Result;

    #[pymodule_export]
    const SHORTEST_WINDOW: usize = kernel::SHORTEST_WINDOW;
    #[pymodule_export]
    const LONGEST_WINDOW: usize = kernel::LONGEST_WINDOW;
    #[pymodule_export]
    const FEWEST_TURNS: f64 = kernel::FEWEST_TURNS;
    #[pymodule_export]
    const SHAPE_BANDS: usize = kernel::SHAPE_BANDS;
    #[pymodule_export]
    const SHAPE_SPAN: [f64; 2] = kernel::SHAPE_SPAN;
    #[pymodule_export]
    const LINE_EDGES: [f64; 14] = kernel::LINE_EDGES;

    type WindowArgument<'py> = (Floats<'py>, f64, f64, Option<[f64; FAULTS]>);

    /// The signature of each window, given as its samples and its shaft turns per sample.
    #[pyfunction]
    fn signatures<'py>(
        py: Python<'py>,
        windows: Vec<(Floats<'py>, f64)>,
    ) -> Result<Output<'py, f64>> {
        let windows = windows
            .iter()
            .map(|(samples, shaft)| Ok((samples.vector()?, *shaft)))
            .collect::<Result<Vec<_>>>()?;
        let mut signatures = Output::new(py, &[windows.len(), SIGNATURE_WIDTH])?;
        let out = signatures.values();
        py.detach(|| kernel::signatures(&windows, out))?;
        Ok(signatures)
    }

    /// The modulation and fault patterns of each window, given as (samples, rate, shaft, orders).
    #[pyfunction]
    fn measure<'py>(
        py: Python<'py>,
        windows: Vec<WindowArgument<'py>>,
    ) -> Result<(Output<'py, f64>, Output<'py, f64>)> {
        let windows = windows
            .iter()
            .map(|&(ref samples, rate, shaft, orders)| {
                Ok(Window { samples: samples.vector()?, rate, shaft, orders })
            })
            .collect::<Result<Vec<_>>>()?;
        let mut modulations = Output::new(py, &[windows.len()])?;
        let mut patterns = Output::new(py, &[windows.len(), FAULTS, PATTERN_WIDTH])?;
        let outputs = (modulations.values(), patterns.values());
        py.detach(|| kernel::measure(&windows, outputs.0, outputs.1))?;
        Ok((modulations, patterns))
    }

    /// The weighted sum of squared differences between each row and each reference.
    #[pyfunction]
    fn squared_distances<'py>(
        py: Python<'py>,
        rows: Floats<'py>,
        references: Floats<'py>,
        weights: Floats<'py>,
    ) -> Result<Output<'py, f64>> {
        let (rows, references, weights) = (rows.rows()?, references.rows()?, weights.values());
        let mut distances = Output::new(py, &[rows.count(), references.count()])?;
        let out = distances.values();
        py.detach(|| kernel::squared_distances(rows, references, weights, out))?;
        Ok(distances)
    }

    /// The spacing and amplitudes of the lines of one band's envelope spectrum, up to `top`.
    #[pyfunction]
    fn spectrum<'py>(
        py: Python<'py>,
        samples: Floats<'py>,
        band: [f64; 2],
        top: f64,
    ) -> Result<(f64, Bound<'py, numpy::PyArray1<f64>>)> {
        let samples = samples.vector()?;
        let (spacing, amplitudes) = py.detach(|| kernel::envelope_spectrum(samples, band, top))?;
        Ok((spacing, numpy::PyArray1::from_vec(py, amplitudes)))
    }
}

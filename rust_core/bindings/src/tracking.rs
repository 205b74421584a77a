//! Bindings of [`kernels::tracking`].

#[pyo3::pymodule(submodule)]
pub mod tracking {
    use kernels::tracking::Frames;
    use pyo3::prelude::*;

    use crate::arrays::{Floats, Output};
    use crate::error::Result;

    /// The signals, the places at which to read them, a frame's width, its bins, and its floor's
    /// reach.
    type Framing<'py> = (Floats<'py>, Floats<'py>, usize, usize, usize);
    type Table<'py> = Output<'py, f32>;

    fn frames<'a>(framing: &'a Framing<'_>) -> Result<Frames<'a>> {
        let (signals, places, width, bins, floor_reach) = framing;
        Ok(Frames::new(signals.rows()?, places.vector()?, *width, *bins, *floor_reach)?)
    }

    fn table<'py>(py: Python<'py>, rows: &[Vec<f32>], reach: usize) -> Result<Table<'py>> {
        let mut table = Output::new(py, &[rows.len(), 2 * reach + 1])?;
        table.values().copy_from_slice(&rows.concat());
        Ok(table)
    }

    /// Each frame's spectra over their floor, as (frames, signals, bins).
    #[pyfunction]
    fn prominences<'py>(py: Python<'py>, framing: Framing<'py>) -> Result<Table<'py>> {
        let frames = frames(&framing)?;
        let mut prominences = Output::new(py, &frames.shape())?;
        let values = prominences.values();
        py.detach(|| frames.prominences(values));
        Ok(prominences)
    }

    /// The frames' lines, on an axis whose places are given in bins; less the quantile `still`.
    #[pyclass(frozen)]
    struct Lines(kernels::tracking::Lines);

    #[pymethods]
    impl Lines {
        #[new]
        fn new(
            py: Python<'_>,
            framing: Framing<'_>,
            axis: Floats<'_>,
            weights: Floats<'_>,
            still: Option<f64>,
        ) -> Result<Self> {
            let (frames, axis, weights) = (frames(&framing)?, axis.vector()?, weights.vector()?);
            py.detach(|| {
                let mut lines = kernels::tracking::Lines::new(&frames, axis, weights)?;
                if let Some(quantile) = still {
                    lines.keep_moving(quantile);
                }
                Ok::<_, kernels::Error>(Self(lines))
            })
            .map_err(Into::into)
        }

        /// Matches each frame to the next, and to the one after that.
        fn match_neighbours<'py>(
            &self,
            py: Python<'py>,
            reach: usize,
        ) -> Result<(Table<'py>, Table<'py>)> {
            let [next, further] = py.detach(|| self.0.match_neighbours(reach))?;
            Ok((table(py, &next, reach)?, table(py, &further, 2 * reach + 1)?))
        }

        /// Matches all other frames to each frame.
        fn match_rest<'py>(&self, py: Python<'py>, reach: usize) -> Result<Table<'py>> {
            table(py, &py.detach(|| self.0.match_rest(reach))?, reach)
        }

        /// Matches each fifth of the frames to the fifth after next.
        fn match_fifths<'py>(&self, py: Python<'py>, reach: usize) -> Result<Table<'py>> {
            table(py, &py.detach(|| self.0.match_fifths(reach))?, reach)
        }
    }

    /// The column in each row of the best path, where a step sideways costs `cost`.
    #[pyfunction]
    fn best_path(py: Python<'_>, scores: Floats<'_>, cost: f64) -> Result<Vec<usize>> {
        let scores = scores.rows()?;
        Ok(py.detach(|| kernels::tracking::best_path(scores, cost))?)
    }
}

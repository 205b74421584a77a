//! Bindings of [`kernels::tsk`].

use kernels::Rows;
use kernels::tsk::Nodes;
use pyo3::prelude::*;

use crate::arrays::{Floats, Output};
use crate::error::Result;

/// The attributes of `faultwise.tsk.nodes.Nodes`.
#[derive(FromPyObject)]
struct NodeArrays<'py> {
    offset: Floats<'py>,
    scale: Floats<'py>,
    centres: Floats<'py>,
    group: usize,
    consequents: Floats<'py>,
    projection: Floats<'py>,
    enhancement: Floats<'py>,
    gaussian: bool,
    intercept: bool,
    reach: f64,
}

impl NodeArrays<'_> {
    fn view(&self) -> Result<Nodes<'_>> {
        Ok(Nodes {
            offset: self.offset.vector()?,
            scale: self.scale.vector()?,
            centres: self.centres.rows()?,
            group: self.group,
            consequents: self.consequents.rows()?,
            projection: self.projection.rows()?,
            enhancement: self.enhancement.rows()?,
            gaussian: self.gaussian,
            intercept: self.intercept,
            reach: self.reach,
        })
    }
}

/// A table with `width` columns and a row for each input, written by `kernel`.
fn per_row<'py>(
    py: Python<'py>,
    inputs: &Floats,
    width: usize,
    kernel: impl FnOnce(Rows, &mut [f64]) -> kernels::Result<()> + Send,
) -> Result<Output<'py, f64>> {
    let inputs = inputs.rows()?;
    let mut table = Output::new(py, &[inputs.count(), width])?;
    let out = table.values();
    py.detach(|| kernel(inputs, out))?;
    Ok(table)
}

#[pyo3::pymodule(submodule)]
pub mod tsk {
    use kernels::tsk::{self as kernel, Form};
    use numpy::PyArray2;
    use pyo3::prelude::*;

    use super::{NodeArrays, per_row};
    use crate::arrays::{Floats, Output};
    use crate::error::Result;
    use crate::solve::Table;

    /// The value of every node.
    #[pyfunction]
    fn values<'py>(py: Python<'py>, nodes: NodeArrays, inputs: Floats) -> Result<Output<'py, f64>> {
        let nodes = nodes.view()?;
        per_row(py, &inputs, nodes.width(), |inputs, out| nodes.values(inputs, out))
    }

    /// Every rule's share of its subsystem's firing.
    #[pyfunction]
    fn firing<'py>(py: Python<'py>, nodes: NodeArrays, inputs: Floats) -> Result<Output<'py, f64>> {
        let nodes = nodes.view()?;
        per_row(py, &inputs, nodes.centres.count(), |inputs, out| nodes.firing(inputs, out))
    }

    /// The nodes' values times the output weights.
    #[pyfunction]
    fn predict<'py>(
        py: Python<'py>,
        nodes: NodeArrays,
        weights: Floats,
        inputs: Floats,
    ) -> Result<Output<'py, f64>> {
        let (nodes, weights) = (nodes.view()?, weights.rows()?);
        per_row(py, &inputs, weights.width(), |inputs, out| nodes.predict(weights, inputs, out))
    }

    /// Adds weighted rows to sums: in normal form from node `first` on, or orthogonal if it is None.
    #[pyfunction]
    fn accumulate(
        nodes: NodeArrays,
        inputs: Floats,
        targets: Floats,
        weights: Floats,
        first: Option<usize>,
        table: &Bound<PyArray2<f64>>,
    ) -> Result<()> {
        let (nodes, form) = (nodes.view()?, first.map_or(Form::Orthogonal, Form::Normal));
        let (inputs, targets, weights) = (inputs.rows()?, targets.rows()?, weights.vector()?);
        let mut sums = Table::new(table)?;
        let sums = sums.values();
        Ok(table.py().detach(|| nodes.accumulate(inputs, targets, weights, form, sums))?)
    }

    /// The centres that k-means reaches from `starts`, each run of `group` on its own.
    #[pyfunction]
    fn k_means<'py>(
        py: Python<'py>,
        rows: Floats,
        starts: Floats,
        group: usize,
    ) -> Result<Output<'py, f64>> {
        let rows = rows.rows()?;
        per_row(py, &starts, rows.width(), |starts, centres| {
            kernels::error::check_size("the width of the centres", starts.width(), rows.width())?;
            centres.copy_from_slice(starts.values());
            kernel::k_means(rows, group, centres)
        })
    }

    /// A hash of each row.
    #[pyfunction]
    fn row_keys<'py>(py: Python<'py>, rows: Floats) -> Result<Output<'py, u64>> {
        let rows = rows.rows()?;
        let mut keys = Output::new(py, &[rows.count()])?;
        let out = keys.values();
        py.detach(|| kernel::row_keys(rows, out))?;
        Ok(keys)
    }
}

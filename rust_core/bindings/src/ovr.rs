//! Bindings of [`kernels::brb::ovr`].

#[pyo3::pymodule(submodule)]
pub mod ovr {
    use kernels::brb::ovr as kernel;
    use numpy::{IntoPyArray, PyArray1};
    use pyo3::prelude::*;

    use crate::arrays::{Floats, Output};
    use crate::error::Result;

    type Two<'py> = (Output<'py, f64>, Output<'py, f64>);
    type Contenders<'py> = ([Bound<'py, PyArray1<i64>>; 2], [Bound<'py, PyArray1<f64>>; 2]);

    /// A class's distribution in each attribute of its submodel.
    #[pyclass(frozen, from_py_object, module = "faultwise._core.ovr")]
    #[derive(Clone)]
    struct Typical(kernel::Typical);

    #[pymethods]
    impl Typical {
        #[new]
        fn new(means: Floats, spreads: Floats, psi: f64) -> Result<Self> {
            Ok(Self(kernel::Typical::new(means.vector()?, spreads.vector()?, psi)?))
        }

        /// Each value's reliability, and its weight in its row.
        fn assess<'py>(
            &self,
            py: Python<'py>,
            table: Floats<'py>,
            weights: Floats<'py>,
            reweigh: bool,
        ) -> Result<Two<'py>> {
            let mut reliabilities = Output::new(py, table.shape())?;
            let mut shares = Output::new(py, table.shape())?;
            let (table, weights) = (table.rows()?, weights.vector()?);
            let out = [reliabilities.values(), shares.values()];
            py.detach(|| self.0.assess(table, weights, reweigh, out))?;
            Ok((reliabilities, shares))
        }
    }

    /// The IF parts of two-grade bases on pairs of attributes.
    #[pyclass(frozen, from_py_object, module = "faultwise._core.ovr")]
    #[derive(Clone)]
    struct Pairs(kernel::Pairs);

    #[pymethods]
    impl Pairs {
        #[new]
        fn new(attributes: Vec<(usize, Vec<f64>)>, pairs: Vec<[usize; 2]>) -> Result<Self> {
            Ok(Self(kernel::Pairs::new(attributes, &pairs)?))
        }

        fn supports<'py>(
            &self,
            py: Python<'py>,
            table: Floats<'py>,
            beliefs: Floats<'py>,
        ) -> Result<Output<'py, f64>> {
            let (table, beliefs) = (table.rows()?, beliefs.vector()?);
            let mut supports = Output::new(py, &[table.count()])?;
            let out = supports.values();
            py.detach(|| self.0.supports(table, beliefs, out))?;
            Ok(supports)
        }

        fn gradient<'py>(
            &self,
            py: Python<'py>,
            table: Floats<'py>,
            beliefs: Floats<'py>,
            slopes: Floats<'py>,
        ) -> Result<Bound<'py, PyArray1<f64>>> {
            let (table, beliefs, slopes) = (table.rows()?, beliefs.vector()?, slopes.vector()?);
            Ok(py.detach(|| self.0.gradient(table, beliefs, slopes))?.into_pyarray(py))
        }
    }

    /// The submodels of all classes.
    #[pyclass(frozen, module = "faultwise._core.ovr")]
    struct Panel(kernel::Panel);

    #[pymethods]
    impl Panel {
        #[new]
        fn new(members: Vec<(Vec<usize>, Typical, Pairs, Vec<f64>)>, width: usize) -> Result<Self> {
            let members = members.into_iter().map(|(columns, typical, pairs, beliefs)| {
                kernel::Member { columns, typical: typical.0, pairs: pairs.0, beliefs }
            });
            Ok(Self(kernel::Panel::new(members.collect(), width)?))
        }

        /// The supports and reliabilities, or None if a value is not finite.
        fn judge<'py>(
            &self,
            py: Python<'py>,
            table: Floats<'py>,
            beta: f64,
        ) -> Result<Option<Two<'py>>> {
            let table = table.rows()?;
            let shape = [table.count(), self.0.classes()];
            let (mut supports, mut reliabilities) =
                (Output::new(py, &shape)?, Output::new(py, &shape)?);
            let out = [supports.values(), reliabilities.values()];
            let finite = py.detach(|| self.0.judge(table, beta, out))?;
            Ok(finite.then_some((supports, reliabilities)))
        }

        /// The fields of [`kernel::Contenders`], or None if a value is not finite.
        fn contenders<'py>(
            &self,
            py: Python<'py>,
            table: Floats<'py>,
            beta: f64,
            share: f64,
        ) -> Result<Option<Contenders<'py>>> {
            let table = table.rows()?;
            Ok(py.detach(|| self.0.contenders(table, beta, share))?.map(|found| {
                let numbers = [found.counts, found.classes].map(|own| own.into_pyarray(py));
                let values = [found.supports, found.reliabilities].map(|own| own.into_pyarray(py));
                (numbers, values)
            }))
        }
    }

    #[pyfunction]
    fn temper<'py>(
        py: Python<'py>,
        table: Floats<'py>,
        references: Vec<Vec<f64>>,
        exponents: Floats<'py>,
    ) -> Result<Output<'py, f64>> {
        let mut moved = Output::new(py, table.shape())?;
        let (table, exponents, out) = (table.rows()?, exponents.rows()?, moved.values());
        py.detach(|| kernel::temper(table, &references, exponents, out))?;
        Ok(moved)
    }

    #[pyfunction]
    fn soft_min<'py>(
        py: Python<'py>,
        reliabilities: Floats<'py>,
        weights: Floats<'py>,
        beta: f64,
    ) -> Result<Output<'py, f64>> {
        let (reliabilities, weights) = (reliabilities.rows()?, weights.rows()?);
        let mut result = Output::new(py, &[reliabilities.count()])?;
        let out = result.values();
        py.detach(|| kernel::soft_min(reliabilities, weights, beta, out))?;
        Ok(result)
    }
}

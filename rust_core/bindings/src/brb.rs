//! Bindings of [`kernels::brb`].

#[pyo3::pymodule(submodule)]
pub mod brb {
    use kernels::brb::{
        Activations, Antecedents, ExtendedRules, Inferred, Loss, PairSearch, RuleSet, Targets,
    };
    use numpy::{IntoPyArray, PyArray1};
    use pyo3::prelude::*;

    use crate::arrays::{Floats, Output};
    use crate::error::Result;

    #[pymodule_export]
    const MAX_ATTRIBUTES: usize = kernels::brb::MAX_ATTRIBUTES;
    #[pymodule_export]
    const MAX_BELIEFS: usize = kernels::brb::MAX_BELIEFS;
    #[pymodule_export]
    const MAX_RULES: usize = kernels::brb::MAX_RULES;

    /// A base's columns, its reference counts and, if it is sparse, each rule's references.
    type Structure = (Vec<usize>, Vec<usize>, Option<Vec<Vec<usize>>>);
    /// Beliefs, ignorance, utility, and whether the row lay outside the references.
    type Inference<'py> = (Output<'py, f64>, Output<'py, f64>, Output<'py, f64>, Output<'py, bool>);
    /// The fields of [`Activations`].
    type Sparse<'py> = (Vector<'py, f64>, Vector<'py, i64>, Vector<'py, i64>);
    type Vector<'py, T> = Bound<'py, PyArray1<T>>;

    /// What the targets of a loss are; see [`Targets`].
    #[pyclass(frozen, from_py_object, module = "faultwise._core.brb")]
    #[derive(Clone, Copy)]
    enum Target {
        Utility,
        Probabilities,
        Costs,
    }

    /// The arguments that make a [`Loss`]: the table, the kind of targets, those, and row weights.
    #[derive(FromPyObject)]
    struct LossArguments<'py>(Floats<'py>, Target, Floats<'py>, Floats<'py>);

    impl LossArguments<'_> {
        fn view(&self) -> Result<Loss<'_>> {
            let Self(table, kind, targets, weights) = self;
            let targets = match kind {
                Target::Utility => Targets::Utility(targets.vector()?),
                Target::Probabilities => Targets::Probabilities(targets.rows()?),
                Target::Costs => Targets::Costs(targets.rows()?),
            };
            Ok(Loss { table: table.rows()?, targets, weights: weights.vector()? })
        }
    }

    /// Allocates an inference's arrays, and has `kernel` fill them without the GIL.
    fn inference(
        py: Python<'_>,
        rows: usize,
        grades: usize,
        kernel: impl FnOnce(Inferred) -> kernels::Result<()> + Send,
    ) -> Result<Inference<'_>> {
        let mut beliefs = Output::new(py, &[rows, grades])?;
        let mut ignorance = Output::new(py, &[rows])?;
        let mut utility = Output::new(py, &[rows])?;
        let mut outside = Output::new(py, &[rows])?;
        let out = Inferred {
            beliefs: beliefs.values(),
            ignorance: ignorance.values(),
            utility: utility.values(),
            outside: outside.values(),
        };
        py.detach(|| kernel(out))?;
        Ok((beliefs, ignorance, utility, outside))
    }

    /// One or more rule bases, laid out for inference, and the parameters they were given.
    #[pyclass(frozen, module = "faultwise._core.brb")]
    struct Rules(RuleSet, Vec<f64>);

    #[pymethods]
    impl Rules {
        #[new]
        fn new(
            structures: Vec<Structure>,
            columns: usize,
            utilities: Floats,
            parameters: Floats,
        ) -> Result<Self> {
            let antecedents = structures
                .into_iter()
                .map(|(columns, counts, listed)| Antecedents::new(columns, counts, listed))
                .collect::<kernels::Result<_>>()?;
            let parameters = parameters.vector()?;
            let set = RuleSet::new(antecedents, columns, utilities.vector()?, parameters)?;
            Ok(Self(set, parameters.to_vec()))
        }

        fn with_parameters(&self, parameters: Floats) -> Result<Self> {
            let parameters = parameters.vector()?;
            Ok(Self(self.0.with_parameters(parameters)?, parameters.to_vec()))
        }

        fn parameters<'py>(&self, py: Python<'py>) -> Vector<'py, f64> {
            PyArray1::from_slice(py, &self.1)
        }

        fn infer<'py>(&self, py: Python<'py>, table: Floats<'py>) -> Result<Inference<'py>> {
            let table = table.rows()?;
            inference(py, table.count(), self.0.grades(), |out| self.0.infer(table, out))
        }

        fn fuse<'py>(&self, py: Python<'py>, degrees: Floats<'py>) -> Result<Inference<'py>> {
            let degrees = degrees.rows()?;
            inference(py, degrees.count(), self.0.grades(), |out| self.0.fuse(degrees, out))
        }

        fn activations<'py>(&self, py: Python<'py>, table: Floats<'py>) -> Result<Sparse<'py>> {
            let table = table.rows()?;
            let Activations { weights, rules, row_starts } =
                py.detach(|| self.0.activations(table))?;
            Ok((weights.into_pyarray(py), rules.into_pyarray(py), row_starts.into_pyarray(py)))
        }

        fn loss_and_gradient<'py>(
            &self,
            py: Python<'py>,
            loss: LossArguments<'py>,
        ) -> Result<(f64, Vector<'py, f64>)> {
            let loss = loss.view()?;
            let (value, gradient) = py.detach(|| self.0.loss_and_gradient(loss))?;
            Ok((value, gradient.into_pyarray(py)))
        }

        fn losses<'py>(
            &self,
            py: Python<'py>,
            population: Floats<'py>,
            loss: LossArguments<'py>,
        ) -> Result<Vector<'py, f64>> {
            let (population, loss) = (population.rows()?, loss.view()?);
            Ok(py.detach(|| self.0.losses(population, loss))?.into_pyarray(py))
        }
    }

    /// The IF parts of an extended rule base.
    #[pyclass(frozen, module = "faultwise._core.brb")]
    struct Similarity(ExtendedRules);

    #[pymethods]
    impl Similarity {
        #[new]
        fn new(py: Python<'_>, references: Vec<Vec<f64>>, table: Floats) -> Result<Self> {
            let table = table.rows()?;
            Ok(Self(py.detach(|| ExtendedRules::new(references, table))?))
        }

        fn degrees<'py>(&self, py: Python<'py>, table: Floats<'py>) -> Result<Output<'py, f64>> {
            let table = table.rows()?;
            let mut degrees = Output::new(py, &[table.count(), self.0.count()])?;
            let out = degrees.values();
            py.detach(|| self.0.similarities(table, out))?;
            Ok(degrees)
        }

        fn infer<'py>(
            &self,
            py: Python<'py>,
            table: Floats<'py>,
            consequents: &Rules,
        ) -> Result<Inference<'py>> {
            let (table, set) = (table.rows()?, &consequents.0);
            inference(py, table.count(), set.grades(), |out| self.0.infer(table, set, out))
        }
    }

    /// The attributes of `faultwise.brb.pairing.PairSearch`.
    #[derive(FromPyObject)]
    struct Search {
        step: f64,
        fewest: usize,
        most: usize,
        by_chance: f64,
        worthwhile: f64,
    }

    #[pyfunction]
    fn choose_pairs(
        py: Python<'_>,
        search: Search,
        table: Floats,
        cuts: Floats,
        targets: Floats,
        weights: Floats,
    ) -> Result<Vec<[usize; 2]>> {
        let Search { step, fewest, most, by_chance, worthwhile } = search;
        let search = PairSearch { step, fewest, most, by_chance, worthwhile };
        let (table, cuts, targets, weights) =
            (table.rows()?, cuts.rows()?, targets.rows()?, weights.vector()?);
        Ok(py.detach(|| search.run(table, cuts, targets, weights))?)
    }
}

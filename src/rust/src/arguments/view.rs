//! The kinds of view. See `R/study-views.R`.

use cantons_core::matrix::{
    Derived, Imputed, Layout, Operator, Pooled, Pooling, Recipe, Scaling, Transform,
};
use cantons_core::{Block, Error, Result, Run};
use faer::MatRef;

use super::graph::Graph;
use super::modality::Modality;
use crate::parse::{kinds, record, words, Indices};

words!(Formula { "linear" => Linear, "log" => Log, "pearson" => Pearson });

record! {
    /// A modality, with how to normalise and scale it.
    ModalityView<'a> {
        modality: Modality<'a>,
        transform: Formula,
        clip: f64,
        sizes: &'a [f64],
        batch: Indices<'a>,
        factors: MatRef<'a, f64>,
        centres: MatRef<'a, f64>,
        weights: MatRef<'a, f64>,
        dense: bool,
        /// Each spot's number of non-zero values, if an earlier pass has counted them.
        lengths: Option<&'a [f64]>,
    }
}

impl<'a> ModalityView<'a> {
    pub fn transform(&self) -> Transform<'a> {
        let recipe = match self.transform {
            Formula::Linear => Recipe::Linear,
            Formula::Log => Recipe::Log,
            Formula::Pearson => Recipe::Pearson { clip: self.clip as f32 },
        };
        Transform::new(recipe, self.sizes, self.batch.labels(), self.factors)
    }

    pub fn scaling(&self) -> Scaling<'a> {
        Scaling { centres: self.centres, weights: self.weights }
    }

    pub fn operator(&self, run: &Run) -> Result<Operator> {
        let layout = if self.dense { Layout::Dense } else { Layout::Sparse(self.lengths) };
        Operator::pack(&self.modality.source(), &self.transform(), &self.scaling(), layout, run)
    }
}

kinds! {
    View<'a> {
        "modality" => Modality { values: ModalityView<'a> },
        "scores" => Scores { scores: Block },
        "factored" => Factored { scores: Block, loadings: Block },
        "pooled" => Pooled {
            values: ModalityView<'a>, graph: Graph<'a>, depths: &'a [f64], share: f64, steps: usize,
        },
        "imputed" => Imputed { values: ModalityView<'a>, closeness: Graph<'a>, k: usize },
    }
}

impl View<'_> {
    /// For solvers that iterate on the matrix, which they can't do on a derived one.
    pub fn operator(self, run: &Run) -> Result<Operator> {
        match self {
            Self::Modality { values } => values.operator(run),
            Self::Scores { scores } => Ok(Operator::Dense(scores)),
            Self::Factored { scores, loadings } => Ok(Operator::Factored { scores, loadings }),
            Self::Pooled { .. } | Self::Imputed { .. } => {
                Err(Error::Input("A pooled or imputed view must be reduced first.".into()))
            }
        }
    }

    /// Calls `work` with the view's values, and with the dense matrix derived from them, if any.
    pub fn with<T>(
        self,
        run: &Run,
        work: impl FnOnce(&Operator, Option<&dyn Derived>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Pooled { values, graph, depths, share, steps } => {
                let values = values.operator(run)?;
                let graph = graph.graph()?;
                let pooling = Pooling::new(depths, &graph, share as f32, steps);
                work(&values, Some(&Pooled { counts: &values, pooling }))
            }
            Self::Imputed { values, closeness, k } => {
                let values = values.operator(run)?;
                work(&values, Some(&Imputed::new(&values, &*closeness.graph()?, k, run)?))
            }
            plain => work(&plain.operator(run)?, None),
        }
    }
}

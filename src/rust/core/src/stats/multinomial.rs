//! Multinomial regression by Newton's method, with conjugate gradients for each step.
//!
//! Where the classes are nearly separable, the best coefficients are huge, and methods that see only
//! gradients need thousands of steps. There, too, few spots are in doubt, and only those bend the
//! loss, so its curvature is cheap.

use std::ops::Range;

use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, MatRef, Side};
use rayon::prelude::*;

use crate::linalg::{failed, inner};
use crate::run::ranges;
use crate::{Result, Run};

const TASK_SPOTS: usize = 1280;
const MAX_STEPS: usize = 200;
const MAX_INNER_STEPS: usize = 50;
const MAX_HALVINGS: i32 = 30;
/// The fit ends when a full step promises to lower the mean loss by less than this.
const TOLERANCE: f64 = 1e-5;
/// A probability this near to zero or one adds nothing to the curvature.
const CERTAIN: f64 = 1e-5;
/// The curvature gains this share of the gradient's length, which bounds steps along flat ground.
const DAMPING: f64 = 1e-4;

/// The least mean negative log-likelihood of `labels`, given spots × predictors of unit scale.
pub fn multinomial_loss(
    predictors: MatRef<f64>,
    labels: &[u32],
    n_classes: usize,
    run: &Run,
) -> Result<f64> {
    let at = |coefficients| Model::new(coefficients, predictors, labels, run);
    let mut model = at(Mat::zeros(predictors.ncols(), n_classes))?;
    for _ in 0..MAX_STEPS {
        let (step, before) = (model.newton_step(run)?, model.loss);
        let promised = inner(step.as_ref(), model.gradient.as_ref());
        for length in (0..MAX_HALVINGS).map(|halvings| 0.5f64.powi(halvings)) {
            let tried = at(&model.coefficients - &step * length)?;
            if tried.loss <= model.loss - 0.01 * length * promised {
                model = tried;
                break;
            }
        }
        if promised < TOLERANCE || model.loss == before {
            break;
        }
    }
    Ok(model.loss)
}

/// The coefficients and the gradient are predictors × classes.
struct Model {
    coefficients: Mat<f64>,
    loss: f64,
    gradient: Mat<f64>,
    doubts: Vec<Doubts>,
}

/// Some of the spots whose class is in doubt, one in each column.
struct Doubts {
    /// Divided by the root of the number of all spots, so that their products are means.
    predictors: Mat<f64>,
    probabilities: Mat<f64>,
}

impl Model {
    fn new(
        coefficients: Mat<f64>,
        predictors: MatRef<f64>,
        labels: &[u32],
        run: &Run,
    ) -> Result<Self> {
        let share = 1.0 / labels.len() as f64;
        let of_task = |spots: &Range<usize>| {
            let (predictors, labels) =
                (predictors.subrows(spots.start, spots.len()), &labels[spots.clone()]);
            let mut chances = coefficients.transpose() * predictors.transpose();
            let losses = labels
                .iter()
                .enumerate()
                .map(|(spot, &label)| soften(chances.col_as_slice_mut(spot), label as usize));
            let loss: f64 = losses.sum();
            let in_doubt =
                |&spot: &usize| chances.col_as_slice(spot).iter().all(|&p| p < 1.0 - CERTAIN);
            let kept: Vec<usize> = (0..labels.len()).filter(in_doubt).collect();
            let doubts = Doubts {
                predictors: Mat::from_fn(predictors.ncols(), kept.len(), |j, k| {
                    predictors[(kept[k], j)] * share.sqrt()
                }),
                probabilities: Mat::from_fn(chances.nrows(), kept.len(), |class, k| {
                    chances[(class, kept[k])]
                }),
            };
            labels
                .iter()
                .enumerate()
                .for_each(|(spot, &label)| chances[(label as usize, spot)] -= 1.0);
            Ok((loss * share, predictors.transpose() * chances.transpose() * share, doubts))
        };
        let (mut loss, mut gradient, mut doubts) = (0.0, &coefficients * 0.0, Vec::new());
        run.reduce(&ranges(labels.len(), TASK_SPOTS), of_task, |task| {
            loss += task.0;
            gradient += task.1;
            doubts.push(task.2);
        })?;
        Ok(Self { coefficients, loss, gradient, doubts })
    }

    fn damping(&self) -> f64 {
        DAMPING * self.gradient.norm_l2() + 1e-14
    }

    fn curvature_times(&self, direction: &Mat<f64>, run: &Run) -> Result<Mat<f64>> {
        let of_task = |doubts: &Doubts| {
            let mut changes = direction.transpose() * &doubts.predictors;
            for spot in 0..changes.ncols() {
                let (changes, chances) =
                    (changes.col_as_slice_mut(spot), doubts.probabilities.col_as_slice(spot));
                let mean: f64 = changes.iter().zip(chances).map(|(change, p)| change * p).sum();
                changes
                    .iter_mut()
                    .zip(chances)
                    .for_each(|(change, p)| *change = p * (*change - mean));
            }
            Ok(&doubts.predictors * changes.transpose())
        };
        let mut product = direction * self.damping();
        run.reduce(&self.doubts, of_task, |part| product += part)?;
        Ok(product)
    }

    /// The curvature in one class's own coefficients, factorized.
    fn class_curvature(&self, class: usize) -> Result<Llt<f64>> {
        let size = self.gradient.nrows();
        let mut curvature = Mat::<f64>::identity(size, size) * self.damping();
        for Doubts { predictors, probabilities } in &self.doubts {
            let chances = probabilities
                .row(class)
                .iter()
                .enumerate()
                .filter(|chance| *chance.1 > CERTAIN / probabilities.nrows() as f64);
            let roots: Vec<(usize, f64)> =
                chances.map(|(spot, p)| (spot, (p * (1.0 - p)).sqrt())).collect();
            let weighted =
                Mat::from_fn(size, roots.len(), |j, k| predictors[(j, roots[k].0)] * roots[k].1);
            curvature += &weighted * weighted.transpose();
        }
        curvature.llt(Side::Lower).map_err(|_| failed("A multinomial regression"))
    }

    /// Roughly solves `curvature * step = gradient`. Each class's own curvature preconditions it.
    fn newton_step(&self, run: &Run) -> Result<Mat<f64>> {
        let classes = (0..self.gradient.ncols()).into_par_iter();
        let factors = classes.map(|class| run.check().and_then(|()| self.class_curvature(class)));
        let factors: Vec<Llt<f64>> = factors.collect::<Result<_>>()?;
        let precondition = |mut residual: Mat<f64>| {
            factors
                .iter()
                .zip(residual.col_iter_mut())
                .for_each(|(factor, column)| factor.solve_in_place(column.as_mat_mut()));
            residual
        };
        let (mut step, mut residual) = (&self.gradient * 0.0, self.gradient.clone());
        let mut direction = precondition(residual.clone());
        let mut energy = inner(direction.as_ref(), residual.as_ref());
        let target = 0.01 * energy;
        for _ in 0..MAX_INNER_STEPS {
            if energy <= target {
                break;
            }
            let image = self.curvature_times(&direction, run)?;
            let length = energy / inner(direction.as_ref(), image.as_ref());
            step += &direction * length;
            residual -= image * length;
            let preconditioned = precondition(residual.clone());
            let next = inner(preconditioned.as_ref(), residual.as_ref());
            direction = preconditioned + direction * (next / energy);
            energy = next;
        }
        Ok(step)
    }
}

/// Turns a spot's scores into probabilities, and returns the negative logarithm of its label's.
fn soften(scores: &mut [f64], label: usize) -> f64 {
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    let shortfall = highest - scores[label];
    // Smaller odds change nothing, and subnormal numbers would make the products crawl.
    scores.iter_mut().for_each(|score| {
        *score = if *score < highest - 40.0 { 0.0 } else { (*score - highest).exp() }
    });
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|odds| *odds /= total);
    shortfall + total.ln()
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::testing::{on_threads, random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn indicators_of_groups_leave_the_entropy_within_them(n in 1usize..3000, groups in 1usize..6, k in 2usize..6) {
            // The first group holds one class alone, which takes infinite coefficients.
            let mut rng = Run::new(0).rng(n);
            let labels: Vec<u32> = (0..n).map(|i| rng.random_range(0..k.min(1 + i % groups)) as u32).collect();
            let mut counts = Mat::<f64>::zeros(groups, k);
            (0..n).for_each(|i| counts[(i % groups, labels[i] as usize)] += 1.0);
            let surprise = |i: usize| (counts.row(i % groups).sum() / counts[(i % groups, labels[i] as usize)]).ln();
            let indicators = Mat::from_fn(n, groups, |i, group| f64::from(i % groups == group));
            let loss = multinomial_loss(indicators.as_ref(), &labels, k, &Run::new(0)).unwrap();
            assert!((loss - (0..n).map(surprise).sum::<f64>() / n as f64).abs() < 1e-4);
        }
    }

    #[test]
    fn separable_classes_leave_no_loss_on_any_number_of_threads() {
        let (predictors, truth) = (random_block(4000, 10, 1), random_block(10, 6, 2));
        let scores = predictors.times(&truth);
        let best = |i: usize| (0..6).max_by(|&a, &b| scores.row(i)[a].total_cmp(&scores.row(i)[b]));
        let labels: Vec<u32> = (0..4000).map(|i| best(i).unwrap() as u32).collect();
        let fit =
            || multinomial_loss(predictors.to_mat().as_ref(), &labels, 6, &Run::new(0)).unwrap();
        let loss = on_threads(1, fit);
        assert!(loss < 1e-4, "{loss}");
        assert_eq!(loss, on_threads(3, fit));
    }
}

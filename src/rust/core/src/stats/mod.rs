//! The hot loops of statistics that R finishes and reports.

mod autocorrelation;
mod multinomial;
mod rank_sums;
mod silhouette;
mod sparkx;

pub use autocorrelation::{autocovariances, moran};
pub use multinomial::multinomial_loss;
pub use rank_sums::{rank_sums, RankSums, MAX_GROUPS};
pub use silhouette::mean_silhouette;
pub use sparkx::sparkx;

//! The connected components of a graph. A Laplacian has no effect on what is constant in each.

use crate::{sparse, Block, Result, Run, Sparse};

pub(super) struct Components {
    of_spot: Vec<u32>,
    /// Components × spots.
    members: Sparse,
}

impl Components {
    pub fn new(n: usize, links: impl Iterator<Item = (usize, usize)>, run: &Run) -> Result<Self> {
        // Union-find, in which a spot's parent never comes after it.
        let mut parents: Vec<u32> = (0..n as u32).collect();
        links.for_each(|(i, j)| {
            let [a, b] = [i, j].map(|spot| root(&mut parents, spot));
            parents[a.max(b)] = a.min(b) as u32;
        });
        let (mut of_spot, mut count) = (Vec::with_capacity(n), 0);
        for (spot, parent) in parents.into_iter().enumerate() {
            let is_root = parent as usize == spot;
            of_spot.push(if is_root { count } else { of_spot[parent as usize] });
            count += u32::from(is_root);
        }
        let shape = (n, count as usize);
        let membership = sparse::from_rows(shape, run, |i, row| row.push((of_spot[i], 1.0)))?;
        Ok(Self { members: sparse::transpose(&membership), of_spot })
    }

    /// Subtracts from each spot its component's mean, and returns those means.
    pub fn centre(&self, block: &mut Block) -> Block {
        let means = Block::from_rows(self.members.rows(), block.cols(), |component, means| {
            let spots = sparse::row(&self.members, component).0;
            means.copy_from_slice(&block.means_of(spots.iter().map(|&spot| spot as usize)));
        });
        self.spread(&means, &vec![-1.0; block.cols()], block);
        means
    }

    /// Adds to each spot its component's `values`, each column times its factor.
    pub fn spread(&self, values: &Block, factors: &[f32], block: &mut Block) {
        block.update_rows(|i, row| {
            let added = values.row(self.of_spot[i] as usize).iter().zip(factors);
            row.iter_mut().zip(added).for_each(|(x, (value, factor))| *x += value * factor);
        });
    }
}

fn root(parents: &mut [u32], mut spot: usize) -> usize {
    while parents[spot] as usize != spot {
        parents[spot] = parents[parents[spot] as usize];
        spot = parents[spot] as usize;
    }
    spot
}

//! Connected pieces of one label, and the strays among them.

use super::sites::Sites;
use super::Link;

/// A stray joins a piece that it touches, or in the next round one that another stray has joined.
const ROUNDS: usize = 2;
/// A label is scattered by nature, and has no strays, if its small pieces hold more than these
/// shares of its own spots and of the section's.
const SCATTERED_OF_LABEL: f64 = 1.0 / 3.0;
const SCATTERED_OF_SECTION: f64 = 0.02;

/// Disjoint sets, each known by its lowest member.
pub struct Forest(Vec<u32>);

impl Forest {
    pub fn new(len: usize) -> Self {
        Self((0..len as u32).collect())
    }

    pub fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] as usize != item {
            self.0[item] = self.0[self.0[item] as usize];
            item = self.0[item] as usize;
        }
        item
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}

/// A piece is known by its first site.
pub struct Pieces {
    /// For each site.
    pub piece: Vec<u32>,
    /// For each piece, its number of spots.
    pub sizes: Vec<usize>,
}

impl Pieces {
    pub fn new(sites: &Sites, links: &[Link]) -> Self {
        let n = sites.points.len();
        let mut forest = Forest::new(n);
        for [a, b] in links.iter().map(|link| link.map(|site| site as usize)) {
            if sites.labels[a] == sites.labels[b] {
                forest.join(a, b);
            }
        }
        let piece: Vec<u32> = (0..n).map(|site| forest.root(site) as u32).collect();
        let mut sizes = vec![0; n];
        piece.iter().zip(&sites.sizes).for_each(|(&i, &size)| sizes[i as usize] += size as usize);
        Self { piece, sizes }
    }

    /// Each site's piece, once every stray has joined the piece that it has most links to. A stray
    /// that touches only strays remains as it is.
    pub fn absorb(&self, links: &[Link], is_stray: impl Fn(usize) -> bool) -> Vec<u32> {
        let stray: Vec<bool> = (0..self.piece.len()).map(is_stray).collect();
        let pairs = links.iter().map(|link| link.map(|site| self.piece[site as usize]));
        let touching: Vec<Link> = pairs
            .flat_map(|[a, b]| [[a, b], [b, a]])
            .filter(|&[a, b]| a != b && stray[a as usize])
            .collect();
        let mut host: Vec<u32> = (0..self.piece.len() as u32).collect();
        for _ in 0..ROUNDS {
            let mut votes: Vec<Link> = touching
                .iter()
                .map(|&[a, b]| [a, host[b as usize]])
                .filter(|&[a, b]| host[a as usize] == a && !stray[b as usize])
                .collect();
            votes.sort_unstable();
            for own in votes.chunk_by(|a, b| a[0] == b[0]) {
                let support = |votes: &&[Link]| (votes.len(), self.sizes[votes[0][1] as usize]);
                let [piece, winner] = own.chunk_by(Link::eq).max_by_key(support).expect("votes")[0];
                host[piece as usize] = winner;
            }
        }
        self.piece.iter().map(|&piece| host[piece as usize]).collect()
    }
}

/// Each site's label, with strays given that of the piece around them.
pub fn settled_labels(sites: &Sites, links: &[Link], min_spots: usize) -> Vec<u32> {
    let pieces = Pieces::new(sites, links);
    let n_labels = sites.labels.iter().max().map_or(0, |&last| last as usize + 1);
    let (mut small, mut all) = (vec![0.0; n_labels], vec![0.0; n_labels]);
    for (&label, &size) in sites.labels.iter().zip(&pieces.sizes) {
        all[label as usize] += size as f64;
        if size < min_spots {
            small[label as usize] += size as f64;
        }
    }
    let section: f64 = all.iter().sum();
    let hosts = pieces.absorb(links, |piece| {
        let label = sites.labels[piece] as usize;
        let scattered = (SCATTERED_OF_LABEL * all[label]).max(SCATTERED_OF_SECTION * section);
        pieces.sizes[piece] < min_spots && small[label] <= scattered
    });
    hosts.iter().map(|&host| sites.labels[host as usize]).collect()
}

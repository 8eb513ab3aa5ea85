"""The quickest plain pipeline from counts to domains: python plain.py FOLDER N_DOMAINS

Logarithms, the mean over 25 neighbours, 30 principal components and one k-means, as in NichePCA.
FOLDER holds the matrices that write_matrix() wrote. Prints the seconds, and saves the labels there.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import cKDTree
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

POOLED = 26

folder, n_domains = Path(sys.argv[1]), int(sys.argv[2])
n_genes, n_spots = np.fromfile(folder / "x/dim", np.int32)
genes, starts = (np.fromfile(folder / "x" / slot, np.int32) for slot in "ip")
counts = np.fromfile(folder / "x/x")
positions = np.fromfile(folder / "coords/x").reshape(n_spots, -1)

began = time.perf_counter()
values = csr_matrix((counts.astype(np.float32), genes, starts), shape=(n_spots, n_genes))
depths = np.maximum(np.ravel(values.sum(axis=1)), 1)
values.data = np.log1p(values.data * np.repeat(np.median(depths) / depths, np.diff(starts)))
_, nearest = cKDTree(positions).query(positions, POOLED, workers=-1)
weights = np.full(nearest.size, 1 / POOLED, np.float32)
pooling = csr_matrix((weights, nearest.ravel(), POOLED * np.arange(n_spots + 1)))
components = PCA(30, svd_solver="covariance_eigh").fit_transform(pooling @ values.toarray())
labels = KMeans(n_domains, n_init=1, random_state=0).fit_predict(components)
print(time.perf_counter() - began)
labels.astype(np.int32).tofile(folder / "labels")

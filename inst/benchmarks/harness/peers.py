"""Runs one job of a peer: python peers.py JOB FOLDER [NAME=VALUE ...]

FOLDER holds the matrices that peers.R wrote, and receives result.csv. Timed jobs leave out the
imports and the reading of their input.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anndata
import gpca_cpp  # noqa: F401 (without it GraphPCA falls back to a slower mode, and only warns)
import numpy as np
import pandas as pd
import scanpy as sc
import scipy.sparse
from banksy.embed_banksy import generate_banksy_matrix
from banksy.initialize_banksy import initialize_banksy
from banksy.main import LeidenPartition
from GraphPCA import Run_GPCA
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, PCA
from sklearn.neighbors import NearestNeighbors


def read_matrix(folder):
    """The transpose of R's matrix, whose columns are stored as rows are here."""
    rows, columns = np.fromfile(folder / "dim", np.int32)
    values = np.fromfile(folder / "x", np.float64)
    if not (folder / "p").exists():
        return values.reshape(columns, rows)
    indices, offsets = (np.fromfile(folder / name, np.int32) for name in ("i", "p"))
    return scipy.sparse.csr_matrix((values, indices, offsets), shape=(columns, rows))


def timed(function, *args, **kwargs):
    start = time.perf_counter()
    value = function(*args, **kwargs)
    return value, time.perf_counter() - start


def kmeans(embedding, n_domains):
    return KMeans(n_domains, n_init=10, random_state=0).fit_predict(embedding)


def leiden(embedding, n_domains):
    """BANKSY's Leiden clustering, at the resolution that comes nearest to n_domains."""
    graph = LeidenPartition(embedding, num_nn=50, verbose=False)
    low, high, tried = 0.01, 4.0, []
    for _ in range(12):
        resolution = np.sqrt(low * high)
        labels, _ = graph.partition(resolution, n_iterations=-1, seed=0)
        tried.append(labels)
        if labels.num_labels == n_domains:
            break
        low, high = (resolution, high) if labels.num_labels < n_domains else (low, resolution)
    return min(tried, key=lambda labels: abs(labels.num_labels - n_domains)).dense


def vote(labels, coords):
    """Each spot takes the commonest label of its 15 nearest."""
    nearest = NearestNeighbors(n_neighbors=15).fit(coords).kneighbors(coords)[1]
    return np.array([np.bincount(labels[spots]).argmax() for spots in nearest])


def graphpca_input(counts):
    """Scaled Pearson residuals of the 3,000 most variable genes."""
    data = anndata.AnnData(counts.astype(np.float32))
    sc.pp.filter_genes(data, min_cells=20)
    sc.experimental.pp.normalize_pearson_residuals(data)
    data.X = np.nan_to_num(data.X, copy=False)  # spots without counts
    if data.n_vars > 3000:
        data = data[:, np.argsort(-data.X.var(axis=0))[:3000]].copy()
    sc.pp.scale(data)
    return data


def graphpca(data, coords, smoothing, mode):
    rank = min(50, data.n_vars)
    return Run_GPCA(data, coords, rank, _lambda=smoothing, n_neighbors=7, mode=mode)[0]


def banksy(counts, coords, weights):
    """20 principal components of BANKSY's matrix, for each weight of the neighbourhood."""
    data = anndata.AnnData(counts.astype(np.float32), obsm={"xy": coords})
    sc.pp.filter_genes(data, min_cells=20)
    sc.pp.normalize_total(data)
    if data.n_vars > 2000:
        logs = sc.pp.log1p(data, copy=True)
        sc.pp.highly_variable_genes(logs, n_top_genes=2000)
        data = data[:, logs.var["highly_variable"]].copy()
    data.X = data.X.toarray()
    graphs = initialize_banksy(
        data, ("x", "y", "xy"), 18, plt_edge_hist=False, plt_nbr_weights=False, plt_theta=False
    )
    matrices = generate_banksy_matrix(data, graphs, weights, 1, verbose=False)[0]["scaled_gaussian"]
    return {w: PCA(20, random_state=0).fit_transform(matrices[w]["adata"].X) for w in weights}


def job_domains(x, coords, n_domains):
    """The labels from twelve settings, one a column."""
    labels, scaled = {}, graphpca_input(x)
    for smoothing in (0.5, 2):
        embedding = graphpca(scaled, coords, smoothing, "exact")
        labels[f"GraphPCA {smoothing} k-means"] = kmeans(embedding, int(n_domains))
    for weight, embedding in banksy(x, coords, [0.2, 0.8]).items():
        labels[f"BANKSY {weight} k-means"] = kmeans(embedding, int(n_domains))
        labels[f"BANKSY {weight} Leiden"] = leiden(embedding, int(n_domains))
    return labels | {f"{name} vote": vote(each, coords) for name, each in labels.items()}


def job_embedding(x, coords, mode):
    """GraphPCA's time on a matrix that is already scaled."""
    return {"seconds": [timed(graphpca, anndata.AnnData(x), coords, 0.5, mode)[1]]}


def job_pipeline(x, coords, n_domains, mode):
    """GraphPCA's time from counts to domains."""

    def run():
        return kmeans(graphpca(graphpca_input(x), coords, 0.5, mode), int(n_domains))

    graphpca_input(x[:1000])  # numba compiles scanpy's kernels on their first call
    return {"seconds": [timed(run)[1]]}


def job_nmf(x, rank):
    """scikit-learn's time and squared error, in single precision on the faster layout."""
    runs = []
    for values in (x.astype(np.float32), x.astype(np.float32).toarray()):
        model, seconds = timed(NMF(int(rank), random_state=0).fit, values)
        runs.append({"seconds": seconds, "loss": model.reconstruction_err_**2})
    return [min(runs, key=lambda run: run["seconds"])]


def job_limits():
    """What the machine can do: single-precision arithmetic, and memory traffic on every core."""
    square, cores = np.ones((4000, 4000), np.float32), os.cpu_count()
    product = min(timed(np.dot, square, square)[1] for _ in range(3))
    source, copy = np.ones((2, cores, 200_000_000 // cores), np.float32)
    with ThreadPoolExecutor(cores) as pool:
        copying = min(timed(lambda: list(pool.map(np.copyto, copy, source)))[1] for _ in range(3))
    return [{"gflops": 2 * 4000**3 / product / 1e9, "gb_per_second": 2 * copy.nbytes / copying / 1e9}]


if __name__ == "__main__":
    job, folder = globals()[f"job_{sys.argv[1]}"], Path(sys.argv[2])
    matrices = {path.name: read_matrix(path) for path in folder.iterdir() if path.is_dir()}
    settings = dict(argument.split("=", 1) for argument in sys.argv[3:])
    pd.DataFrame(job(**matrices, **settings)).to_csv(folder / "result.csv", index=False)

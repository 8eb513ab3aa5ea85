"""Times Squidpy's neighbourhood enrichment: python neighbourhoods.py FILE

FILE holds doubles: every cell's x, then y, then label. Prints the seconds for the Delaunay graph
and for the enrichment, with its defaults of 1,000 permutations and one job.
"""

import sys
import time

import anndata
import numpy as np
import pandas as pd
import squidpy as sq


def measure(table):
    labels = pd.DataFrame({"label": pd.Categorical(table[:, 2].astype(int))})
    cells = anndata.AnnData(obs=labels.rename(index=str), obsm={"spatial": table[:, :2].copy()})
    start = time.perf_counter()
    sq.gr.spatial_neighbors(cells, coord_type="generic", delaunay=True)
    linked = time.perf_counter()
    sq.gr.nhood_enrichment(cells, "label", seed=0, show_progress_bar=False)
    return linked - start, time.perf_counter() - linked


if __name__ == "__main__":
    table = np.fromfile(sys.argv[1]).reshape(3, -1).T
    measure(table[:: max(len(table) // 2000, 1)])  # Compiling is paid once, and is not timed.
    print(*measure(table))

"""Speed and cost on a throwaway PostgreSQL that syncs its commits. Needs Linux."""

import argparse
import asyncio

import postgres_claims
import postgres_load
import postgres_takeover
from throwaway import Cluster

PARTS = ("peers", "workers", "paced", "takeover", "claims")
SETTINGS = {
    "fsync": "on",
    "shared_buffers": "512MB",
    "max_wal_size": "4GB",
    "shared_preload_libraries": "pg_stat_statements",
    "pg_stat_statements.max": 50_000,  # each length of a list counts as another statement
}


def main(options: argparse.Namespace, cluster: Cluster) -> None:
    cluster.sql("CREATE EXTENSION pg_stat_statements")
    parts = {
        "peers": lambda: postgres_load.beside_peers(cluster, options),
        "workers": lambda: postgres_load.with_more_workers(cluster, options),
        "paced": lambda: postgres_load.with_a_paced_model(cluster, options),
        "takeover": lambda: asyncio.run(postgres_takeover.main(cluster, options.taken_over)),
        "claims": lambda: asyncio.run(postgres_claims.main(cluster, options.stored)),
    }
    for part in options.parts:
        parts[part]()
        print(flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--conversations", type=int, nargs="+", default=[1, 64])
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--streams", type=int, default=200, help="of the paced model")
    parser.add_argument("--taken-over", type=int, default=1_000, help="turns of the dead worker")
    parser.add_argument("--stored", type=int, nargs="+", default=[1_000, 1_000_000])
    options = parser.parse_args()
    with Cluster(**SETTINGS) as cluster:
        main(options, cluster)

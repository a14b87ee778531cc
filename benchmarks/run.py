"""Print the benchmark table. Usage: python benchmarks/run.py [MODULE [TEXT IN THE ROW'S NAME]]"""

import sys
from importlib import import_module

from race import run

MODULES = ["logs", "tabular", "linear", "returns", "sweeps"]

if __name__ == "__main__":
    print("| Work | foretell, ms | Fastest peer | Peer, ms | Ratio | Target | Met | Peak MB, ours / peer |")
    print("|---|--:|---|--:|--:|--:|---|--:|")
    for module in sys.argv[1:2] or MODULES:
        for race in import_module(module).races():
            if "".join(sys.argv[2:3]) in race.name:
                print(run(race), flush=True)

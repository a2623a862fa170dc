"""The fault suite at length: uv run python -m benchmarks.faults [FAULTS] [SEED]"""

import sys

from benchmarks.measuring import report
from tests.faults import Trial

if __name__ == "__main__":
    with Trial() as trial:
        trial.run(int(sys.argv[1]) if sys.argv[1:] else 200, int(sys.argv[2]) if sys.argv[2:] else 2)
        for name, figure in trial.check().items():
            report(name.capitalize(), str(figure))

"""Fills a data folder at fleet scale: uv run python -m benchmarks.fleet_data FOLDER [SHIPMENTS]

Everything goes through the product's own functions, so totals and audit chains are real.
"""

import sys
from pathlib import Path

from tests.product import Product


def main(folder: Path, shipments: int) -> None:
    folder.mkdir()
    product = Product(home=folder).add_administrator()
    script = (
        f"import sys; sys.path.append({str(Path.cwd())!r}); from benchmarks import building; building.fill({shipments})"
    )
    built = product.run("shell", "-c", script, seconds=3600)
    sys.exit(built.stderr if built.returncode else 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 10_000)

"""Times imports, exports, commands and the map at fleet scale: uv run python -m benchmarks.bulk FOLDER"""

import base64
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.measuring import report, spread, time_ms
from tests.payloads import minutes_ago
from tests.product import Product

PAN = """async () => {
  const { map } = await import("/static/shipments/map.js");
  const frames = [];
  for (let step = 0, before = performance.now(); step < 120; step++) {
    if (step % 30 === 0) map.panBy([step % 60 ? -200 : 200, 0]);
    await new Promise(requestAnimationFrame);
    frames.push(-before + (before = performance.now()));
  }
  return frames;
}"""


def time_imports(product: Product) -> None:
    for rows in (50, 500, 5000):
        run = secrets.token_hex(2)
        sheets = {
            "warehouse": [
                "code,name,lat,lng,min_temp_c,max_temp_c,capacity",
                *(f"{run}{each},Store,-30,{each / 100},2,8,9" for each in range(rows)),
            ],
            "shipment": [
                "code,product,units,from,to,devices",
                *(f"{run}{each},vaccine-2-8,1,Pune,Bengaluru,{run}{each}" for each in range(rows)),
            ],
            "departed shipment": [
                "code,product,units,from,to,devices,departed",
                *(f"{run}-{each},vaccine-2-8,1,Pune,Bengaluru,{run}-{each},{minutes_ago(5)}" for each in range(rows)),
            ],
        }
        for kind, lines in sheets.items():
            model = kind.split()[-1]
            form = {
                "previewed": base64.b64encode("\n".join(lines).encode()).decode(),
                "csrfmiddlewaretoken": product.http.cookies["csrftoken"],
            }
            answer = product.http.post(f"{product.url}/admin/shipments/{model}/import/", data=form, timeout=600)
            if not answer.is_redirect:
                raise RuntimeError(answer.text)
            report(f"Importing {rows:,} {kind} rows", f"{answer.elapsed.total_seconds():.1f} s")


def time_downloads(product: Product) -> None:
    for path in (
        "admin/shipments/shipment/export.csv",
        "admin/shipments/shipment/export.xlsx",
        "admin/shipments/warehouse/export.xlsx",
        "audit/export.csv",
    ):
        took = time_ms(lambda path=path: product.http.get(f"{product.url}/{path}").raise_for_status())
        report(f"GET /{path}", f"{took / 1000:.1f} s")


def time_commands(product: Product) -> None:
    with tempfile.TemporaryDirectory() as folder, Product() as empty:
        dump = f"{folder}/dump"
        for runner, *words in [
            (product, "verify_audit"),
            (product, "export_audit", f"{folder}/audit.json"),
            (product, "backup", dump),
            (empty, "restore", dump),
        ]:
            took = time_ms(lambda runner=runner, words=words: runner.run(*words, seconds=3600).check_returncode())
            report(f"`{words[0]}`, whole command", f"{took / 1000:.1f} s")


def time_map(product: Product) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"],
        ).new_page(viewport={"width": 1400, "height": 900})
        product.log_in_browser(page)
        took = time_ms(
            lambda: (
                page.goto(f"{product.url}/map/"),
                page.wait_for_selector("#map:not([data-trucks='0'])[data-trucks]"),
            )
        )
        page.wait_for_timeout(2000)
        drawn = (
            f"{page.get_attribute('#map', 'data-trucks')} trucks and {page.get_attribute('#map', 'data-stores')} stores"
        )
        report(f"The map's first drawing of {drawn}", f"{took / 1000:.1f} s")
        report("Its frames while panning", spread(page.evaluate(PAN), 99))


def main(folder: Path, parts: list[str]) -> None:
    with Product(home=folder) as product:
        product.start().log_in().start_session()
        for part in (time_map, time_downloads, time_commands, time_imports):
            if not parts or part.__name__.removeprefix("time_") in parts:
                part(product)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])

"""A shipment's record as one PDF."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

from django.contrib.staticfiles import finders
from django.template.defaultfilters import floatformat
from django.utils import timezone
from fpdf import FPDF, FontFace

from agents.runs import runs_about
from audit import log
from audit.verify import verify
from shipments import charts
from shipments.clock import instant
from shipments.models import Excursion, FileStatus, Shipment
from shipments.quality import lots
from shipments.rules.ranking import duration

LINE_COLOURS = [(31, 95, 191), (107, 63, 196), (26, 33, 43), (149, 84, 0)]
CHART_HEIGHT_MM, AXIS_WIDTH_MM = 52, 14
CHARACTERS_PER_MM = 5  # Of a column's width. So many of the widest letters still fit on one page.
PAGE_COUNT = "\0nb"  # fpdf2 replaces this wherever it occurs, so it must be something that no stored text can hold.


class Report(FPDF):
    def __init__(self, shipment: Shipment) -> None:
        super().__init__()
        self.shipment, self.made_at = shipment, timezone.now()
        self.add_font("Sans", "", str(finders.find("vendor/dejavu/DejaVuSans.ttf")))
        self.add_font("Sans", "B", str(finders.find("vendor/dejavu/DejaVuSans-Bold.ttf")))
        self.set_title(f"Shipment record {shipment}")
        self.alias_nb_pages(PAGE_COUNT)
        self.set_margins(15, 15)
        self.set_draw_color(200)
        self.add_page()

    def footer(self) -> None:
        self.set_y(-12)
        self.set_font("Sans", size=7)
        self.cell(
            text=f"Sentinel · {self.shipment} · made {_when(self.made_at)} · page {self.page_no()} of {PAGE_COUNT}"
        )

    def heading(self, text: str, size: int = 11) -> None:
        if self.will_page_break(45):
            self.add_page()
        self.set_font("Sans", "B", size)
        self.ln(4)
        self.multi_cell(0, 7, text, new_x="LMARGIN", new_y="NEXT", align="L")

    def section(
        self, title: str, head: Sequence[str] | None, rows: Iterable[Sequence[Any]], widths: Sequence[int]
    ) -> None:
        if title:
            self.heading(title)
        self.set_font("Sans", size=8)
        cells = [part for row in rows for part in self._parts(row, widths)]
        if not cells:
            self.cell(0, 5, "None.", new_x="LMARGIN", new_y="NEXT")
            return
        style: dict[str, Any] = {
            "borders_layout": "HORIZONTAL_LINES",
            "text_align": "LEFT",
            "v_align": "TOP",
            "padding": 1,
        }
        with self.table(
            col_widths=tuple(widths),
            first_row_as_headings=bool(head),
            line_height=4,
            headings_style=FontFace(emphasis="BOLD"),
            **style,
        ) as table:
            for row in [head, *cells] if head else cells:
                table.row(row)

    def _parts(self, row: Sequence[Any], widths: Sequence[int]) -> Iterator[Sequence[str]]:
        """fpdf2 refuses a row that is taller than a page, so long text goes on in the next row."""
        longest = [int(self.epw * width / sum(widths) * CHARACTERS_PER_MM) for width in widths]
        columns = (
            textwrap.wrap(" ".join(str(cell).split()), most, break_on_hyphens=False)
            for cell, most in zip(row, longest, strict=True)
        )
        return zip_longest(*columns, fillvalue="")

    def chart(self, data: dict[str, Any]) -> None:
        if not data["series"]:
            return
        self.heading("Cargo temperature")
        if self.will_page_break(CHART_HEIGHT_MM + 15):
            self.add_page()
        times = [at for series in data["series"] for at in series["at"]]
        temps = [temp for series in data["series"] for temp in series["temp_c"] if temp is not None] + data["band"]
        start, end, low, high = min(times), max(times) + 1, min(temps) - 1, max(temps) + 1
        left, top, width = self.l_margin + AXIS_WIDTH_MM, self.get_y(), self.epw - AXIS_WIDTH_MM

        def place(at: float, temp_c: float) -> tuple[float, float]:
            return left + (at - start) / (end - start) * width, top + (high - temp_c) / (high - low) * CHART_HEIGHT_MM

        self.set_font("Sans", size=7)
        band_bottom, band_top = (place(start, each)[1] for each in data["band"])
        with self.local_context(fill_color=(228, 241, 233)):
            self.rect(left, band_top, width, band_bottom - band_top, "F")
        self.rect(left, top, width, CHART_HEIGHT_MM)
        for temp_c in [
            *data["band"],
            *(
                each
                for each in (low + 1, high - 1)
                if all(abs(each - edge) > (high - low) / 14 for edge in data["band"])
            ),
        ]:
            self.text(self.l_margin, place(start, temp_c)[1] + 1, f"{temp_c:.1f} °C")
        for share in (0, 0.5, 1):
            label = _when(instant(start + share * (end - start)))
            self.text(left + share * (width - self.get_string_width(label)), top + CHART_HEIGHT_MM + 4, label)
        self.set_xy(left, top + CHART_HEIGHT_MM + 5)
        for index, series in enumerate(data["series"]):
            colour = LINE_COLOURS[index % len(LINE_COLOURS)]
            with self.local_context(draw_color=colour, text_color=colour, line_width=0.35, stroke_cap_style="ROUND"):
                points = [
                    None if temp is None else place(at, temp)
                    for at, temp in zip(series["at"], series["temp_c"], strict=True)
                ]
                for point, following in zip(points, [*points[1:], None], strict=True):
                    if point:
                        self.line(*point, *(following or point))
                self.write(4, f"— {series['device']}   ")
        self.write(4, "Shaded: the band. A break in a line is unknown time.\n")


def render(shipment: Shipment) -> bytes:
    pdf, exposure, profile = Report(shipment), shipment.exposure(), shipment.profile
    pdf.heading(
        f"Shipment {shipment}: {shipment.get_condition_display().lower()}" + " (SIMULATED)" * shipment.simulated, 17
    )
    facts = {
        "Product": f"{shipment.units:,} units of {shipment.product}, band {profile.min_c:g} to {profile.max_c:g} °C",
        "Lot": shipment.lot,
        "Journey": f"{shipment.origin_name} to {shipment.destination_name}; {shipment.get_journey_display().lower()}",
        "Departed, ended": f"{_when(shipment.departed_at)}, {_when(shipment.ended_at)}",
        "Held because": shipment.hold_reason,
        "Readings": f"{exposure.reading_count:,}"
        + f"; {exposure.conflicts} more conflict with them" * bool(exposure.conflicts),
        "Above, below, unknown": ", ".join(
            map(duration, [exposure.minutes_above, exposure.minutes_below, exposure.minutes_unknown])
        ),
        "Mean kinetic temperature": exposure.mkt_c is not None
        and f"{floatformat(exposure.mkt_c, 1)} °C (it does not show a freeze)",
        "Since the last signature": shipment.readings_since_signing
        and f"{shipment.readings_since_signing:,} readings that the signer did not see",
    }
    pdf.section("", None, [fact for fact in facts.items() if fact[1]], [1, 3])
    pdf.chart(charts.of_shipment(shipment))
    signatures = [
        (
            each.signer_name,
            _when(each.signed_at),
            each.get_meaning_display(),
            f"{each.reason} (Data digest {each.digest})",
        )
        for each in shipment.signatures.all()
    ]
    pdf.section("Signatures", ["Signed by", "Time", "Meaning", "Reason"], signatures, [3, 4, 3, 9])
    _exposure_sections(pdf, shipment)
    _history_sections(pdf, shipment)
    return bytes(pdf.output())


def _exposure_sections(pdf: Report, shipment: Shipment) -> None:
    rules = [(use.limit.label, "Tripped" if use.tripped else "Not tripped") for use in shipment.exposure().limits]
    rules += [(f"Lot's {use.budget.label}", f"{duration(use.minutes)} spent") for use in lots.use_of_budgets(shipment)]
    pdf.section("Rules", ["Rule", "State"], rules, [3, 1])
    excursions = Excursion.objects.filter(assignment__shipment=shipment).select_related("assignment__device")
    rows = [(each, each.assignment.device, _when(each.started_at), _when(each.ended_at)) for each in excursions]
    pdf.section("Excursions", ["Excursion", "Device", "From", "To"], rows, [1, 1, 1, 1])
    devices = [
        (each.device, _when(each.starts_at), _when(each.ends_at), each.calibration)
        for each in shipment.assignments.all()
    ]
    pdf.section("Devices", ["Serial", "From", "To", "Calibration"], devices, [1, 1, 1, 1])
    files = [
        (f"{each} (SHA-256 {each.sha256})", each.time_zone, "; ".join(each.preview["device_alarms"]) or "None stated")
        for each in shipment.logger_files.filter(status=FileStatus.IMPORTED).defer("content")
    ]
    pdf.section("Logger files", ["File", "Clock", "The device's own alarm times"], files, [4, 1, 3])


def _history_sections(pdf: Report, shipment: Shipment) -> None:
    decisions = [
        (
            _when(run.created_at),
            run.decision or run.status,
            run.summary,
            ", ".join({each.model for each in run.steps.all() if each.source == "model"}) or "No model",
        )
        for run in runs_about(shipment).prefetch_related("steps")
    ]
    pdf.section("Agent decisions", ["Time", "Decision", "Why", "Advised by"], decisions, [4, 3, 9, 3])
    events = [(_when(each.at), each.actor, each.summary) for each in shipment.events.all()]
    pdf.section("Events", ["Time", "By", "What"], events, [4, 4, 11])
    head, checked = log.trail(shipment).latest("sequence"), verify(log.trail(shipment).iterator())
    chain = [
        ("Head", f"{head}: {head.hash}"),
        ("Checked", checked.fault or f"All {checked.entries} entries are whole."),
    ]
    pdf.section("Audit chain", None, chain, [1, 7])


def _when(at: datetime | None) -> str:
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M %Z}" if at else "—"

import io

import openpyxl
import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit import log
from audit.models import Entry
from shipments.loggers.log import Unreadable
from shipments.models import Device, Shipment, Warehouse
from shipments.sheets import importing
from shipments.sheets.loads import Shipments
from shipments.sheets.stores import Stores
from tests.cold_chain import add_shipment, add_store
from tests.racing import race

pytestmark = pytest.mark.django_db
STORES = "code,name,lat,lng,min_temp_c,max_temp_c,capacity_units\nA,Süd,17.5,-74.25,2,8,12000\n"
LOADS = "code,product,units,from,to,devices,departed\n"


def load(sheet, content):
    return importing.run(
        sheet, content if isinstance(content, bytes) else content.encode(), commit=True, actor="tester"
    )


@pytest.mark.parametrize(
    "content",
    [
        STORES.encode("utf-16"),
        STORES.replace(",", "\t").encode("cp1252"),
        "Our stores;;\r\n\r\nCODE;Name;Latitude;Longitude;Min Temp C;Max temp (°C);Capacity;Active\r\n"
        ";;;\r\nA; Süd ;17,5;-74,25;2 °C;8,0;12.000;Yes\r\n\r\n",
        STORES.replace("12000", '"12,000"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert load(Stores(), content).errors == []
    assert list(Warehouse.objects.values_list("name", "lat", "lng", "max_temp_c", "capacity_units", "active")) == [
        ("Süd", 17.5, -74.25, 8, 12000, True)
    ]


def test_a_failed_import_names_each_bad_row_and_changes_nothing():
    result = load(Stores(), f"Title\n{STORES}\nB,b,95,0,2,8,1\nC,c,1,1,8,2,1\nA,a,1,1,2,8,1\nD,d,1,1,36F,46F,1")

    assert [(line.number, line.notes[0][:10]) for line in result.errors[:3]] == [
        (5, "lat: Ensur"),
        (6, "The lowest"),
        (7, "Row 3 has "),
    ]
    assert "Give it in °C." in result.errors[3].notes[0]
    assert not Warehouse.objects.exists()
    assert not Entry.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2", "names the columns"),
        (STORES + "B,x,y,1,1,2,8,5", "Row 3 has more"),
        (STORES + 'B,"open,1,1,2,8,5\nC,c,1,1,2,8,5', "Row 3 has a quote"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(Unreadable, match=cause):
        load(Stores(), content)


def test_a_known_store_changes_only_in_the_files_columns():
    add_store("A", notes="Keep me", active=False)

    assert load(Stores(), "code,capacity\nA,5").lines[0].notes == ["capacity_units: 1000 → 5"]
    assert Warehouse.objects.values_list("notes", "active").get() == ("Keep me", False)


@pytest.mark.parametrize(
    "departed", ["2026-11-03 09:30", "3 Nov 2026 9.30 AM", "2026-11-03T04:00Z", "Nov 3 2026 09:30 GMT+5:30"]
)
def test_a_shipment_is_planned_as_on_its_form(vaccine, departed):
    with timezone.override("Asia/Kolkata"):
        assert load(Shipments(), f"{LOADS}V-1,VACCINE-2-8,10,Pune,Bengaluru,T1 T2,{departed}").errors == []

    shipment = Shipment.objects.get()
    assert (shipment.journey, shipment.serials, f"{shipment.departed_at:%m-%d %H:%M}") == (
        "in_transit",
        ["T1", "T2"],
        "11-03 04:00",
    )


@pytest.mark.parametrize(
    ("departed", "cause"),
    [
        ("03/11/2026 09:30", "day first"),
        ("09:30", "whole date"),
        ("2026-11-03 09:30 +25:00", "offset"),
        ("2026-11-03 09:30 IST", "offset"),
    ],
)
def test_a_departure_is_never_guessed(vaccine, departed, cause):
    good = "V-0,vaccine-2-8,10,Pune,Bengaluru,T0,\n"

    assert (
        cause in load(Shipments(), f"{LOADS}{good}V-1,vaccine-2-8,10,Pune,Bengaluru,T1,{departed}").errors[0].notes[0]
    )
    assert not Device.objects.exists()


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(("model", "sheet"), [("warehouse", Stores), ("shipment", Shipments)])
def test_an_export_imports_again_unchanged(client, staff, shipment, model, sheet, kind):
    hours = {"opens_at": "08:00", "closes_at": "17:30", "time_zone": "Asia/Kolkata"}
    add_store("A", lat=-1.5, name="=1+1", contact="+919812345678", notes="One,\ntwo", handling_fee=1234.5, **hours)
    client.force_login(staff("viewer"))
    content = client.get(f"/admin/shipments/{model}/export.{kind}").getvalue()

    assert [(line.outcome, line.notes) for line in load(sheet(), content).lines] == [("unchanged", [])]
    if (model, kind) == ("warehouse", "xlsx"):
        assert openpyxl.load_workbook(io.BytesIO(content)).active["B2"].data_type == "s"


def test_the_admin_previews_and_imports_only_on_confirmation(client, staff):
    client.force_login(staff("dispatcher"))
    preview = client.post("/admin/shipments/warehouse/import/", {"file": SimpleUploadedFile("s.csv", STORES.encode())})
    assert "1 new" in preview.text
    assert not Warehouse.objects.exists()

    client.post("/admin/shipments/warehouse/import/", {"previewed": preview.context["content"]})
    assert Entry.objects.get(action="warehouse.added").actor == "dispatcher"


def test_hours_are_read_whole_and_doubtful_cells_are_refused():
    add_store("A1")
    add_store("B1")
    rows = ["A1;8.30 am;24:00;UTC;;yes", "b1;;;;;yes", "A2;;;;1.250;yes", "A3;;;;;"]
    lines = load(Stores(), "\n".join(["code;opens at;closes at;time zone;handling fee;active", *rows])).lines

    assert lines[0].notes[:2] == ["opens_at: None → 08:30:00", "closes_at: None → 00:00:00"]
    assert [line.notes[0].partition(":")[0] for line in lines[1:]] == ["code", "handling_fee", "active"]


def test_a_shipment_that_exists_with_other_instructions_is_refused(vaccine):
    content = "code,product,units,from,to,ask first\nV,vaccine-2-8,1,Pune,Bengaluru,"

    assert [load(Shipments(), content + each).lines[0].outcome for each in ("no", "No", "yes")] == [
        "new",
        "unchanged",
        "error",
    ]


def test_every_imported_change_is_in_a_whole_chain():
    load(Stores(), STORES + "B,Nord,18,74,2,8,5\n")
    load(Stores(), "code,capacity\nB,6\nA,12000\n")

    changed, unchanged = (log.trail(Warehouse.objects.get(code=code)) for code in "BA")
    assert [(each.action, each.actor) for each in changed] == [
        ("warehouse.added", "tester"),
        ("warehouse.changed", "tester"),
    ]
    assert changed.last().details["changes"] == {"capacity_units": {"old": 5, "new": 6}}
    assert unchanged.count() == 1
    call_command("verify_audit")


def test_a_store_with_the_same_band_as_a_good_one_is_still_checked_for_its_hours():
    heading = "code,name,lat,lng,min_temp_c,max_temp_c,capacity,opens_at\n"
    result = load(Stores(), heading + "A,a,1,1,2,8,1,\nB,b,1,1,2,8,1,08:00\nC,c,1,1,2,8,1,08:00\nD,d,91,1,2,8,1,\n")

    assert [line.code for line in result.errors] == ["B", "C", "D"]


def test_a_device_that_cannot_go_with_a_load_is_named_on_its_row(vaccine):
    Device.objects.create(serial="SIM", simulated=True)
    rows = [("A", "T", "2026-01-30 08:00"), ("B", "T", "2026-01-30 09:00"), ("C", "SIM", ""), ("D", "T", "")]
    result = load(
        Shipments(),
        LOADS + "".join(f"{code},vaccine-2-8,1,Pune,Bengaluru,{serial},{at}\n" for code, serial, at in rows),
    )

    assert {line.code: line.notes for line in result.errors} == {
        "B": ["devices: T is still with A. A device rides with one load at a time."],
        "C": ["devices: SIM is a simulated device."],
    }
    assert not Shipment.objects.exists()


@pytest.mark.parametrize(
    ("sheet", "heading", "row"),
    [
        (Stores, STORES.splitlines()[0] + "\n", "S{0},s,1,{0},2,8,1\n"),
        (Shipments, LOADS, "L{0},vaccine-2-8,1,Pune,Bengaluru,T{0},\n"),
    ],
)
def test_more_rows_take_no_more_queries(vaccine, sheet, heading, row):
    counts = []
    for numbers in (range(2), range(2, 40)):
        with CaptureQueriesContext(connection) as queries:
            assert not load(sheet(), heading + "".join(map(row.format, numbers))).errors
        counts.append(len(queries))

    assert counts[0] == counts[1]


@pytest.mark.django_db(transaction=True)
def test_one_code_planned_twice_at_once_is_refused_once(vaccine):
    def plan():
        try:
            return add_shipment("TWICE").code
        except ValidationError as error:
            return " ".join(error.message_dict)

    assert sorted(race(plan, plan, plan)) == ["TWICE", "code", "code"]


def test_all_that_is_wrong_in_a_stores_row_is_named_at_once():
    [line] = load(Stores(), "code,name,lat,lng,min_temp_c,max_temp_c,capacity,contact\nB b,,95,1,8,2,5,bad\n").errors

    assert sorted(note.partition(":")[0] for note in line.notes if ":" in note) == ["code", "contact", "lat", "name"]
    assert len(line.notes) == 5


def test_an_edit_made_during_an_import_is_not_undone():
    load(Stores(), STORES)

    class Interrupted(Stores):
        def take(self, row):
            Warehouse.objects.update(active=False)
            return super().take(row)

    with pytest.raises(Unreadable, match="changed during the import"):
        load(Interrupted(), "code,capacity\nA,7\n")
    assert Warehouse.objects.values_list("active", "capacity_units").get() == (False, 12000)

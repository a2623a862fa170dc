import io
import json
import zipfile
from datetime import datetime, timedelta

import openpyxl
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from shipments.loggers import reader
from shipments.loggers.log import Ambiguous, Answers, Unreadable

START = datetime.fromisoformat("2026-03-02T22:00")
ROWS = [(START + timedelta(hours=index), temp) for index, temp in enumerate([4.5, 5.0, -1.5, 7.25, 9.0, 6.0])]
FRIDGE_TAG = """Device: Q-tag Fridge-tag 2
Conf:
 Serial: 1234567
 Temp unit: C
 Alarm:
  1:
   T AL: +8.0, t AL: 600
Hist:
 1:
  Date: 2026-03-02
  Min T: +2.0, TS Min T: 13:30
  Max T: +12.5, TS Max T: 14:33
  Alarm:
   1:
    t Acc: 42
"""


def table(head="Time,Temperature (°C)", line="{at:%Y-%m-%d %H:%M:%S},{c}", end="\n", rows=ROWS):
    values = [
        {"n": n, "at": at, "c": c, "f": c * 1.8 + 32, "comma": str(c).replace(".", ",")}
        for n, (at, c) in enumerate(rows)
    ]
    return end.join([head, *(line.format(**each) for each in values)])


def read(content, **answers):
    return reader.read(content if isinstance(content, bytes) else content.encode(), Answers(**answers))


SPELLINGS = {
    "semicolons and decimal commas": table("Zeit;Temperatur [°C]", "{at:%d.%m.%Y %H:%M};{comma}"),
    "quoted decimal commas": table(line='{at:%Y/%m/%d %H:%M},"{comma}"'),
    "tabs, capitals and CRLF": table("TIME\tTEMP C", "{at:%Y-%m-%dT%H:%M}\t{c}", "\r\n"),
    "titles and empty rows": table("Trip report\n\nStarted,2026-03-02 22:00\n\nTime,Temp (C)", end="\n,\n"),
    "split date and 12-hour clock": table("#,Date,Time,°C", "{n},{at:%m/%d/%y},{at:%I:%M:%S %p},{c}"),
    "month names": table(line='"{at:%a %d %b %Y, %H:%M}",{c}'),
    "fahrenheit beside dew point": table("Time,RH (%),DewPt °F,Temp °F", "{at:%Y-%m-%d %H:%M},55.5,20.1,{f:.2f}"),
    "both units": table("Time,Temp °F,Temp °C", "{at:%Y-%m-%d %H:%M},{f:.2f},{c}"),
    "cargo beside ambient": table("Time,Ambient °C,Probe °C", "{at:%Y-%m-%d %H:%M},30.5,{c}"),
    "a row of units": table("Time,Humidity,Temperature\n,%,°C", "{at:%Y-%m-%d %H:%M},55.5,{c}"),
    "a unit column": table("Date/Time,Unit,Value", "{at:%d/%m/%y %H:%M},C,{c}"),
    "units on the values": table("Time,Temperature", "{at:%Y-%m-%d %H:%M},{c} °C"),
    "lined up with spaces": table("Time               Temp(°C)", "{at:%Y-%m-%d %H:%M}   {c}"),
    "trailing minus": table().replace("-1.5", "1.5-"),
    "no clock at midnight": table().replace(" 00:00:00", ""),
    "newest first": table(rows=ROWS[::-1]),
    "a total below": table() + "\nAverage,5.04",
    "elapsed time first": table("Elapsed,Date,Time,Temp °C", "0{n}:00:00,{at:%Y-%m-%d},{at:%H:%M},{c}"),
    "upload time first": table("Uploaded,Recorded,Temp °C", "2026-03-09 18:00:0{n},{at:%Y-%m-%d %H:%M},{c}"),
    "AM or PM apart": table("Time,AM/PM,Temp °C", "{at:%Y-%m-%d %I:%M},{at:%p},{c}"),
    "single spaces": table("Time Humidity (%) Temp (°C)", "{at:%Y-%m-%d %H:%M} 55.5 {c}"),
    "dotted clock": table("id;Zeit;no name [°C]", "{n};{at:%d.%m.%Y %H.%M.%S};{comma}"),
    "a zone's name": table(line="{at:%Y-%m-%d %H:%M} CET,{c}"),
    "a label that sounds like something else": table("Time,Ambient °C,Flight ID 2 °C", "{at:%Y-%m-%d %H:%M},20.5,{c}"),
    "a row for each measurement": table("Time,Value,Unit", "{at:%Y-%m-%d %H:%M},{c},°C\n{at:%Y-%m-%d %H:%M},55,%RH"),
    "a summary like a table": "Alarm start,Minutes\n2026-03-03 02:00,30\n2026-03-03 00:00,15\n" + table(),
    "a footer with times": table("No,Time,Temp °C", "{n},{at:%Y-%m-%d %H:%M},{c}")
    + "\nMaximum, 2026-03-03 10:00, 9.5\nMin. temp,2026-03-03 00:00,-1.6\nEnd of report",
    "a statistic's name on every row": table("Kind,Time,Temp °C", "Average,{at:%Y-%m-%d %H:%M},{c}"),
    "a statistic's name on some rows": table("Kind,Time,Temp °C", "Max,{at:%Y-%m-%d %H:%M},{c}").replace(
        "Max,2026-03-03 01", "Now,2026-03-03 01"
    ),
    "a two-digit year first": table(line="{at:%y/%m/%d %H:%M},{c}"),
    "utf-16": table().encode("utf-16"),
    "windows-1252": table().encode("cp1252"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(spelling):
    assert read(SPELLINGS[spelling]).rows == ROWS


def test_a_workbook_is_read_from_the_sheet_that_has_the_readings():
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Started", START, 6])
    sheet = workbook.create_sheet("Data")
    for row in [["Trip report"], [], ["Time", "Temperature °C"], *ROWS]:
        sheet.append(row)
    workbook.save(content)

    assert read(content.getvalue()).rows == ROWS


@pytest.mark.parametrize(
    ("content", "answer", "reply"),
    [
        (table("Time,Temperature"), "unit", "c"),
        (table("Store at 2-8 °C\nTime,Temperature"), "unit", "c"),
        (table(line="{at:%d/%m/%Y %H:%M},{c}", rows=ROWS[:2]), "date_order", "dmy"),
        (table(line="{at:%d/%m/%y %H:%M},{c}", rows=ROWS[:2]), "date_order", "dmy"),
        (table(line="{at:%y/%m/%d %H:%M},{c}", rows=ROWS[:2]), "date_order", "ymd"),
        (table("Time,Temp 1 °C,Temp 2 °C", "{at:%Y-%m-%d %H:%M},{c},3.3"), "column", "2"),
    ],
)
def test_an_ambiguous_file_gets_a_question_and_no_guess(content, answer, reply):
    with pytest.raises(Ambiguous) as question:
        read(content)

    assert question.value.answer == answer
    assert read(content, **{answer: reply}).rows[:2] == ROWS[:2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\x03\x04 broken", "cannot be opened"),
        ("Dear colleague,\nthe fridge is fine.", "No row has"),
        (table("Time,Humidity %"), "No column holds temperatures"),
        (table(line="{at:%Y-%m-%d %H:%M},{comma}"), "may be one number or two"),
        (table("Time,Device,Temp °C", "{at:%Y-%m-%d %H:%M},A{n},{c}"), "several devices"),
        (table().replace("7.25", "HI"), "beyond the logger's range"),
        (table() + "\n" + table("Time,Temperature (°F)"), "second table"),
        (table("Time,Temp °C,Humidity %", "{at:%Y-%m-%d %H:%M},{comma},55,2"), "may be one number or two"),
        (table().replace("7.25", "about 7"), "Line 5: “about 7”"),
        (table().replace("03-03 01", "03-33 01"), "Line 5: .* is not a date"),
        ("Time,Temp °C\n31 Dec 9999 23:00,5\n31 Dec 9999 24:30,5", "No row has"),
        (FRIDGE_TAG.replace("2026-03-02", "2026-03-0x"), "is not a date"),
        (FRIDGE_TAG.replace("+12.5", "+999.9"), "impossible temperature"),
        pytest.param(table() + "\r" * 5_000_000, "more than 5,000,000 lines", id="empty lines"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content)


def test_blanks_and_error_codes_are_no_readings_but_a_hot_one_is_real():
    log = read(table().replace("4.5", "--.-").replace("5.0", "-270").replace("7.25", "").replace("9.0", "127.5"))

    assert [temp for _, temp in log.rows] == [-1.5, 127.5, 6]
    assert len(log.warnings) == 2


def test_a_header_that_lies_is_warned_of():
    log = read(table("Serial #,AB-12\nNumber of readings,98\nReading interval,12 seconds\nTime,Temp °C"))

    assert (log.serial, len(log.rows), len(log.warnings)) == ("AB-12", 6, 2)


def test_a_footer_that_was_passed_over_is_named():
    assert "Line 8, “Maximum 2026-03-03 10:00 9.5”" in read(SPELLINGS["a footer with times"]).warnings[0]


@pytest.mark.parametrize(
    ("head", "day"), [("Time (yy/mm/dd),Temp °C", "26/03/15"), ("Time,Temp °C", "15/03/26")], ids=["stated", "recent"]
)
def test_one_day_with_a_short_year_needs_no_question_if_the_file_settles_it(head, day):
    assert read(f"{head}\n{day} 10:00,5\n{day} 10:05,5").summary()["first"] == "2026-03-15T10:00:00"


@pytest.mark.parametrize(("stated", "zone"), [("GMT+530", "UTC+05:30"), ("UTC-11", "UTC-11:00"), ("UTC+99:99", "")])
def test_only_a_zone_that_exists_is_taken_from_the_header(stated, zone):
    assert read(f"Zone {stated}\n{table()}").stated_zone == zone


def test_an_endless_heading_is_cut_short():
    assert len(read(table("Time,Temp °C" + ",(a)" * 50_000)).column) < 1000


def saved(**cells):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["Time", "Temperature °C"], *ROWS]:
        workbook.active.append(row)
    for place, value in cells.items():
        workbook.active[place] = value
    workbook.save(content)
    return content.getvalue()


@pytest.mark.parametrize(("place", "cause"), [("XFD1048576", "limit"), ("CU1000000", "a cell far outside its table")])
def test_one_far_away_cell_is_refused_without_taking_the_memory_for_all_between(place, cause):
    with pytest.raises(Unreadable, match=cause):
        read(saved(**{place: "x"}))


def test_a_note_some_way_from_the_table_does_no_harm():
    assert read(saved(Z5000="Checked")).rows == ROWS


def test_a_workbooks_text_holds_nothing_that_the_database_refuses():
    assert read(saved(B1="Temp_x0000_ °C")).column == "Temp °C"


def test_an_archive_that_is_no_workbook_or_of_an_unknown_version_is_refused():
    for version in (20, 141):
        content, entry = io.BytesIO(), zipfile.ZipInfo("notes.txt")
        entry.extract_version = version
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(entry, "x")

        with pytest.raises(Unreadable, match="cannot be opened"):
            read(content.getvalue())


def test_daily_summaries_become_no_series():
    summary = read(FRIDGE_TAG).summary()

    assert (summary["readings"], summary["first"], summary["max_c"]) == (0, None, 12.5)
    assert summary["device_alarms"] == ["Alarm 1 (+8.0° for 600 min): 42 min in all"]


def test_a_berlinger_table_is_read_in_place_of_its_summaries():
    data = table("Data:\n\tyyyy-MM-dd hh:mm\tT\tOut of limits", "\t{at:%Y-%m-%d %H:%M}\t{c}\tx")

    assert read(f"{FRIDGE_TAG}{data}\nCert:\n Valid from: 2020-08-21 07:39").rows == ROWS


def test_read_log_prints_json_or_names_the_option_that_it_needs(tmp_path, capsys):
    file = tmp_path / "log.csv"
    file.write_text(table("Time,Temperature"))
    with pytest.raises(CommandError, match="--unit"):
        call_command("read_log", file)

    call_command("read_log", file, "--unit", "c")
    assert (
        json.loads(capsys.readouterr().out).items()
        >= {"readings": 6, "first": "2026-03-02T22:00:00", "min_c": -1.5}.items()
    )


@given(st.sampled_from([each for each in SPELLINGS.values() if isinstance(each, str)] + [FRIDGE_TAG]), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(text, data):
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.text(max_size=4)) + text[start + data.draw(st.integers(0, 40)) :]
    try:
        summary = read(damaged.encode(errors="replace")).summary()
    except Unreadable as error:
        assert str(error)  # noqa: PT017
    else:
        assert summary["min_c"] <= summary["max_c"]

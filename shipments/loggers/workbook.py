"""A workbook's sheets as text, read in a process of its own.

Calamine allocates every cell between a sheet's corners, up to 100 million, and aborts its process when it cannot. So
one stray cell in a file of 5 kB can take gigabytes.
"""

import io
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress

import msgspec
from python_calamine import CalamineError, CalamineWorkbook

from shipments.loggers import cells
from shipments.loggers.log import Unreadable

MOST_UNPACKED_BYTES = 400_000_000
LEAST_MEMORY_BYTES, MOST_MEMORY_BYTES = 200_000_000, 2_000_000_000
MEMORY_PER_UNPACKED_BYTE = 10
MOST_SECONDS = 100
DECLINED = 3
NEXT_SHEET = b"null"


def sheets_of(content: bytes) -> list[list[list[str]]]:
    memory_bytes = min(LEAST_MEMORY_BYTES + MEMORY_PER_UNPACKED_BYTE * _unpacked_bytes(content), MOST_MEMORY_BYTES)
    command = [sys.executable, "-P", "-m", __name__, str(memory_bytes)]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=MOST_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise Unreadable(f"The workbook was not read within {MOST_SECONDS} seconds. Save it as CSV.") from None
    if done.returncode == DECLINED:
        raise Unreadable(f"The workbook cannot be opened: {cells.as_text(done.stderr.decode(errors='replace'))[:200]}")
    if done.returncode:
        raise Unreadable(
            "The workbook cannot be opened: it is damaged, or has a cell far outside its table. Save the table as CSV."
        )
    sheets: list[list[list[str]]] = []
    for line in done.stdout.splitlines():
        if line == NEXT_SHEET:
            sheets.append([])
        else:
            sheets[-1].append(msgspec.json.decode(line))
    return sheets


def _unpacked_bytes(content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(each.file_size for each in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Unreadable(f"The workbook cannot be opened: {error}") from None
    if size > MOST_UNPACKED_BYTES:
        raise Unreadable(f"The workbook unpacks to more than {MOST_UNPACKED_BYTES // 10**6} MB.")
    return size


def _write_rows(memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The system may allow less already, or no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    # All at once, so that the limit covers their sum.
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names]
    for sheet in (each for each in sheets if each.height):
        sys.stdout.buffer.write(NEXT_SHEET + b"\n")
        for row in sheet.iter_rows():
            texts = [] if row.count("") == len(row) else list(map(cells.as_text, row))
            sys.stdout.buffer.write(msgspec.json.encode(texts) + b"\n")


if __name__ == "__main__":
    try:
        _write_rows(int(sys.argv[1]))
    except CalamineError as refusal:
        sys.stderr.write(str(refusal))
        sys.exit(DECLINED)

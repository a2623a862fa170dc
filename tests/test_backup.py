"""Backups: a round trip, and one that an earlier version wrote."""

from pathlib import Path

from tests.payloads import WARMING, logger_export, minutes_ago, shipment_body, store_body, trace
from tests.product import Product, wait_for

FIRST_SCHEMA = Path(__file__).parent / "first_schema.dump"
"""The demo's database, with its trucks' records and a proposal that waits for approval and never lapses."""


def approve_the_paused_run(product):
    [approval] = product.get("approvals/?status=pending")["results"]
    product.post(f"approvals/{approval['id']}/decision/", {"decision": "approve", "digest": approval["digest"]})
    wait_for(lambda: product.get(f"runs/{approval['run']}/")["status"] == "finished")
    return approval["run"]


def test_a_round_trip_keeps_uploads_a_paused_approval_and_the_chains(tmp_path):
    dump, left = tmp_path / "sentinel.dump", minutes_ago(70)
    upload = logger_export([5] * 9, start=left)
    with Product() as before, Product() as after:
        before.add_administrator().start().log_in()
        key = before.post("ingest-keys/", {"name": "gateway"})["key"]
        before.post("warehouses/", store_body("NEAR"))
        before.post("shipments/", shipment_body("LOAD", departed_at=left.isoformat(), ask_first=True))
        before.http.post("shipments/LOAD/files/", files={"file": upload}).raise_for_status()
        before.post("telemetry/", trace("LOAD", WARMING, start=left), key=key)
        wait_for(lambda: before.get("runs/?status=waiting")["count"])
        before.run("export_audit", str(tmp_path / "audit.json")).check_returncode()
        before.run("backup", str(dump)).check_returncode()
        assert "never overwritten" in before.run("backup", str(dump)).stderr
        assert "never overwritten" in before.run("restore", str(dump)).stderr
        assert dump.stat().st_mode & 0o777 == 0o600
        before.stop()

        (tmp_path / "cut.dump").write_bytes(dump.read_bytes()[:-2000])
        assert after.run("restore", str(tmp_path / "cut.dump")).returncode != 0
        assert "are whole" in after.run("restore", str(dump)).stdout
        after.start().log_in()
        approve_the_paused_run(after)

        assert after.get("shipments/LOAD/")["diverted_to"] == "NEAR"
        assert after.http.get("shipments/LOAD/files/1/original/").content == upload
        assert after.post("telemetry/", trace("LOAD", WARMING, start=left), key=key)["duplicates"] == len(WARMING)
        assert (
            "exported entries are unchanged"
            in after.run("verify_audit", "--against", str(tmp_path / "audit.json")).stdout
        )


def test_a_database_of_the_first_schema_is_migrated_and_its_paused_run_goes_on():
    with Product() as product:
        assert "are whole" in product.run("restore", str(FIRST_SCHEMA)).stdout
        product.add_administrator().start("demo").log_in()
        run = approve_the_paused_run(product)

        assert [each["status"] for each in product.get(f"actions/?run={run}")["results"]] == ["verified"]
        [rescued] = product.get("shipments/?q=Mumbai&journey=staged")["results"]
        assert (rescued["diverted_to"], rescued["reading_count"] > 50) == ("SIM-BHOR", True)
        product.start_session()
        for each in product.get("runs/")["results"]:
            assert product.http.get(f"{product.url}/runs/{each['id']}/").status_code == 200
        assert product.run("verify_audit").returncode == 0

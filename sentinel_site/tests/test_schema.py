from django.core.management import call_command


def test_the_schema_is_valid_and_has_no_warnings(tmp_path, db):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")

    assert "/api/v1/shipments/{code}/runs/" in (tmp_path / "schema.yml").read_text()


def test_the_schema_covers_the_route_that_drf_does_not_serve(client, db):
    schema = client.get("/api/v1/schema/?format=json").json()

    assert "post" in schema["paths"]["/api/v1/telemetry/"]
    assert schema["components"]["schemas"]["PostedReading"]["required"] == ["device", "at", "temp_c"]

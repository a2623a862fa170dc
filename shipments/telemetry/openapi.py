from typing import Any

import msgspec

from shipments.telemetry import endpoint, payload, trackers


def describe_route(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Add the telemetry route, which DRF does not serve, from the types that parse and answer it."""
    (posted, receipt), schemas = msgspec.json.schema_components(
        [list[payload.PostedReading] | payload.PostedReading, payload.Receipt],
        ref_template="#/components/schemas/{name}",
    )
    result["components"]["schemas"].update(schemas)
    result["components"]["securitySchemes"]["machineKey"] = {"type": "http", "scheme": "bearer"}
    result["paths"][endpoint.PATH] = {
        "post": {
            "operationId": "telemetry_create",
            "description": f"Store one reading or up to {payload.MAX_BATCH:,}. A bad one does not cost the rest.",
            "tags": ["telemetry"],
            "security": [{"machineKey": []}],
            "requestBody": {"required": True, "content": {"application/json": {"schema": posted}}},
            "responses": {
                "200": {"description": "Committed.", "content": {"application/json": {"schema": receipt}}},
            },
        }
    }
    native = result["paths"][endpoint.PATH]["post"]
    for name in trackers.TRANSLATORS:
        path = "/api/v1/{token}/telemetry" if name == "thingsboard" else f"{endpoint.PATH}{name}/"
        operation = native | {
            "operationId": f"telemetry_{name.replace('-', '_')}_create",
            "description": f"Store readings sent in {name}'s own format.",
            "requestBody": {"content": {"application/json": {"schema": {}}}},
        }
        if name == "thingsboard":
            operation["parameters"] = [{"name": "token", "in": "path", "required": True, "schema": {"type": "string"}}]
        result["paths"][path] = {"post": operation}
    return result

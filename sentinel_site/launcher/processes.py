"""The processes that make up a running Sentinel."""

# Each worker serves the queue of its own name, so slow work in one never delays another.
WORKER_THREADS = {"reroute": 8, "triage": 2, "remediation": 2, "housekeeping": 7}
BACKGROUND = [*WORKER_THREADS, "beat"]
ALL = ["web", *BACKGROUND]

WRITER = "remediation"
WRITE_CREDENTIALS = "SENTINEL_WRITE_"

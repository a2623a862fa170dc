import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def race(*calls):
    """Start the calls together, each on its own connection. Returns each one's result or exception."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))

from importlib import import_module
from typing import Any

from django.db import migrations


def create_tables(*_: Any) -> None:
    # Imported late, because every start loads the migrations and LangGraph is slow to import.
    import_module("agents.checkpoints").create_tables()


class Migration(migrations.Migration):
    atomic = False  # LangGraph builds its indexes concurrently, which waits for open transactions.
    dependencies = [("agents", "0001_initial")]
    operations = [migrations.RunPython(create_tables, migrations.RunPython.noop)]

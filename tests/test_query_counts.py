from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from tests.sockets import bearer
from tests.urls import routes


def test_no_page_or_list_makes_more_queries_as_records_are_added(add_everything, client, staff):
    paths = [
        f"/{template}"
        for name, (template, names) in routes(get_resolver().url_patterns)
        if not (names or name.startswith("admin:"))
    ]
    paths += [
        reverse(f"admin:{each._meta.app_label}_{each._meta.model_name}_changelist") for each in admin.site._registry
    ]
    boss = staff("administrator")
    client.force_login(boss)

    def queries_of(path):
        with CaptureQueriesContext(connection) as queries:
            client.get(path, headers={"Authorization": bearer(boss)[1].decode()}).getvalue()
        return len(queries)

    add_everything()
    few = {path: queries_of(path) for path in paths if "schema" not in path}
    for number in "123":
        add_everything(number)

    assert len(few) > 70
    assert {path: (count, more) for path, count in few.items() if (more := queries_of(path)) > count} == {}

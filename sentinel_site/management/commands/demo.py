from django.core.management import CommandError

from sentinel_site.accounts.demo import issue_demo_logins
from sentinel_site.management.commands import up
from shipments.models import Shipment
from shipments.simulator.fleet import launch_demo_fleet


class Command(up.Command):
    help = "Run everything with demo data and trucks already moving."

    def prepare(self) -> list[str]:
        if Shipment.objects.filter(simulated=False).exists():
            raise CommandError(
                "This database holds real shipments, so it gets no demo data or logins. "
                "Use `sentinel up`, or give the demo another SENTINEL_HOME and no DATABASE_URL."
            )
        launch_demo_fleet()
        logins = [f"  {name:<15} {password}" for name, password in issue_demo_logins().items()]
        return ["", "Log in as `dispatcher` and watch the truck that has just left Mumbai.", "", *logins]

import os

from django.core.management import CommandError

from secops.demo_console import seed
from secops.models import Alert
from sentinel_site.accounts.demo import issue_demo_logins
from sentinel_site.management.commands import up
from shipments.models import Shipment
from shipments.simulator.fleet import launch_demo_fleet


class Command(up.Command):
    help = "Run everything with demo data and trucks already moving."

    def prepare(self, url: str) -> list[str]:
        if Shipment.objects.filter(simulated=False).exists() or Alert.objects.filter(source__is_demo=False).exists():
            raise CommandError(
                "This database holds real shipments or alerts, so it gets no demo data or logins. "
                "Use `sentinel up`, or give the demo another SENTINEL_HOME and no DATABASE_URL."
            )
        launch_demo_fleet()
        seed.install()
        os.environ.update(seed.environment(url))
        logins = [f"  {name:<15} {password}" for name, password in issue_demo_logins().items()]
        return [
            "",
            "Cold chain: log in as `dispatcher` and watch the truck that has just left Mumbai.",
            "Security: log in as `analyst` to investigate and `approver` to decide. `administrator` can do it all.",
            "",
            *logins,
        ]

from agents import runner
from agents.models import WORKABLE, Run


def work():
    """Do what the workers would, for every run that is ready."""
    for run in Run.objects.filter(status__in=WORKABLE):
        runner.advance(run.pk, queue=run.queue)

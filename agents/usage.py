"""What runs have used: tokens, money, time and model turns."""

from dataclasses import dataclass

from django.db.models import Sum
from django.utils import timezone

from agents.llm.provider import MAX_TOKENS_OUT, Provider
from agents.models import Run, Step

FEWEST_CHARACTERS_PER_TOKEN = 2


@dataclass(frozen=True)
class Usage:
    tokens_in: int
    tokens_out: int
    cost_usd: float
    seconds: float = 0
    """Of work. Waiting for a person is not counted."""
    turns: int = 0
    model_turns: int = 0


def of_run(run: Run) -> Usage:
    steps = run.steps.all()
    return Usage(
        tokens_in=sum(step.tokens_in for step in steps),
        tokens_out=sum(step.tokens_out for step in steps),
        cost_usd=round(sum(step.cost_usd for step in steps), 6),
        seconds=sum(step.duration_ms for step in steps) / 1000,
        turns=sum(step.source != "code" for step in steps),
        model_turns=sum(bool(step.model) for step in steps),
    )


def most_for_a_call(provider: Provider, characters: int) -> Usage:
    tokens_in = characters // FEWEST_CHARACTERS_PER_TOKEN
    return Usage(tokens_in, MAX_TOKENS_OUT, provider.price.of(tokens_in, MAX_TOKENS_OUT))


def spent_today_usd(kind: str) -> float:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    paid = Step.objects.filter(cost_usd__gt=0, created_at__gte=midnight, run__kind=kind)
    return paid.aggregate(total=Sum("cost_usd"))["total"] or 0

from typing import Any

from django.core.management import BaseCommand

from agents import workflows


class Command(BaseCommand):
    help = "Print every graph as Mermaid, drawn from the code that runs."

    def handle(self, *args: Any, **options: Any) -> None:
        for workflow in workflows.every():
            diagram = workflow.build_graph().compile().get_graph().draw_mermaid(with_styles=False)
            self.stdout.write(f"```mermaid\n%% {workflow.kind}\n{diagram.strip().expandtabs(2)}\n```\n\n")

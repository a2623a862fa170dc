from agents import workflows
from secops import investigations, policy, remediation
from secops.models import Alert

workflows.register(
    workflows.Workflow(
        kind=investigations.RUN_KIND,
        graph_builder="secops.triage.graph.build",
        about=Alert,
        queue="triage",
        queue_after_approval="remediation",
        view_permission="secops.view_alert",
        decide_permission="secops.approve_action",
        check_approver=policy.check_approver,
    )
)
workflows.register(
    workflows.Workflow(
        kind=remediation.UNDO_KIND,
        graph_builder="secops.triage.graph.build_undo",
        about=Alert,
        queue="remediation",
        view_permission="secops.view_alert",
        decide_permission="secops.approve_action",
    )
)

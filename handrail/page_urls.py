"""Every URL outside the REST API."""

from django.urls import include, path

from handrail.web.errors import responses
from handrail.web.lazy_loading import LazyViews

briefing = LazyViews("handrail.pages.tasks.briefing")
claims = LazyViews("handrail.pages.tasks.claims")
comments = LazyViews("handrail.pages.inbox.comments")
compare = LazyViews("handrail.pages.handoffs.compare")
compose = LazyViews("handrail.pages.handoffs.compose")
contracts = LazyViews("handrail.pages.contracts")
decisions = LazyViews("handrail.pages.decisions")
detail = LazyViews("handrail.pages.tasks.detail")
files = LazyViews("handrail.pages.files")
group_views = LazyViews("handrail.pages.inbox.group_views")
handoff = LazyViews("handrail.pages.handoffs.handoff")
history = LazyViews("handrail.pages.inbox.history")
inbox = LazyViews("handrail.pages.inbox.views")
line_comments = LazyViews("handrail.pages.inbox.line_comments")
live = LazyViews("handrail.pages.live")
memory = LazyViews("handrail.pages.memory")
new_task = LazyViews("handrail.pages.tasks.new_task")
pauses = LazyViews("handrail.pages.pauses")
phases = LazyViews("handrail.pages.tasks.phases")
policy = LazyViews("handrail.pages.policy")
standing = LazyViews("handrail.pages.standing")
task_list = LazyViews("handrail.pages.tasks.task_list")
verdicts = LazyViews("handrail.pages.inbox.verdicts")

_AREAS = (
    "accounts",
    "administration",
    "audit",
    "config",
    "insights",
    "mcp",
    "notifications",
    "server.monitoring",
    "otlp",
    "pages.autonomy",
    "pages.connect",
    "reports",
    "search",
    "slack",
    "sso",
)

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("queue", inbox.queue, name="queue"),
    path("queue/<uuid:review_id>", inbox.queue, name="queue"),
    path("history", history.history, name="history"),
    path("pauses/banner", pauses.banner, name="pause_banner"),
    path("live", live.live, name="live"),
    path("reviews/<uuid:review_id>", inbox.inbox, name="review"),
    path("reviews/<uuid:review_id>/verdict", verdicts.verdict, name="verdict"),
    path("reviews/<uuid:review_id>/drafts", line_comments.draft_comment, name="draft_comment"),
    path("reviews/<uuid:review_id>/assign", comments.assign, name="assign"),
    path("reviews/<uuid:review_id>/comment", comments.comment_on_review, name="comment_on_review"),
    path("p/<slug:slug>/", task_list.home, name="project"),
    path("p/<slug:slug>/alike/<slug:likeness>", group_views.group, name="group"),
    path("p/<slug:slug>/flood", group_views.flood, name="flood"),
    path("p/<slug:slug>/tasks", task_list.task_list, name="tasks"),
    path("p/<slug:slug>/new-task", new_task.new_task, name="new_task"),
    path("p/<slug:slug>/tasks/<path:ref>", detail.task, name="task"),
    # A ref can hold slashes, so nothing can follow it in an address.
    path("p/<slug:slug>/reassign/<path:ref>", detail.reassign, name="reassign_task"),
    path("p/<slug:slug>/close/<path:ref>", detail.close, name="close_task"),
    path("p/<slug:slug>/reopen/<path:ref>", detail.reopen, name="reopen_task"),
    path("p/<slug:slug>/finish/<path:ref>", detail.finish, name="finish_task"),
    path("p/<slug:slug>/edit/<path:ref>", detail.edit, name="edit_task"),
    path("p/<slug:slug>/comment/<path:ref>", comments.comment_on_task, name="comment_on_task"),
    path("p/<slug:slug>/phases-of/<path:ref>", phases.edit_phases, name="edit_phases"),
    path("p/<slug:slug>/sign-off/<path:ref>", phases.ask_for_signoff, name="ask_for_signoff"),
    path("p/<slug:slug>/lift/<int:constraint_id>/<path:ref>", claims.lift, name="lift_constraint"),
    path("p/<slug:slug>/rule/<int:constraint_id>/<path:ref>", claims.make_rule, name="make_rule"),
    path("p/<slug:slug>/briefing/<path:ref>", briefing.briefing, name="briefing"),
    path("p/<slug:slug>/briefing", briefing.briefing, name="briefing"),
    path("p/<slug:slug>/compare", compare.compare, name="compare"),
    path("p/<slug:slug>/handoffs/new", compose.compose, name="compose"),
    path("p/<slug:slug>/handoffs/<uuid:handoff_id>/claim", claims.record_claim, name="record_claim"),
    path("p/<slug:slug>/handoffs/<uuid:handoff_id>/contract", contracts.draft, name="draft_contract"),
    path("p/<slug:slug>/handoffs/<uuid:handoff_id>", handoff.handoff, name="handoff"),
    path("p/<slug:slug>/handoffs/<uuid:handoff_id>/revoke", handoff.revoke, name="revoke_handoff"),
    path("p/<slug:slug>/files/<str:file_id>", files.file, name="file"),
    path("p/<slug:slug>/decisions", decisions.decisions, name="decisions"),
    path("p/<slug:slug>/decisions/propose", decisions.propose, name="propose"),
    path("p/<slug:slug>/decisions/export", decisions.export, name="export_decisions"),
    path("p/<slug:slug>/decisions/<str:ref>", decisions.decision, name="decision"),
    path("p/<slug:slug>/decisions/<str:ref>/withdraw", decisions.withdraw, name="withdraw_decision"),
    path("p/<slug:slug>/contracts", contracts.contract_list, name="contracts"),
    path("p/<slug:slug>/contracts/new", contracts.contract, name="contract"),
    path("p/<slug:slug>/contracts/<str:name>", contracts.contract, name="contract"),
    path("p/<slug:slug>/contracts/<str:name>/retire", contracts.retire, name="retire_contract"),
    path("p/<slug:slug>/policy", policy.policy, name="policy"),
    path("p/<slug:slug>/pauses", pauses.pauses, name="pauses"),
    path("p/<slug:slug>/pauses/<uuid:pause_id>/lift", pauses.lift, name="lift_pause"),
    path("p/<slug:slug>/pauses/<uuid:pause_id>/reject", pauses.reject_held, name="reject_paused"),
    path("p/<slug:slug>/standing-approvals", standing.standing_approvals, name="standing_approvals"),
    path("p/<slug:slug>/standing-approvals/<uuid:standing_id>", standing.standing_approval, name="standing_approval"),
    path(
        "p/<slug:slug>/standing-approvals/<uuid:standing_id>/revoke", standing.revoke, name="revoke_standing_approval"
    ),
    path("p/<slug:slug>/phases", phases.board, name="phases"),
    path("p/<slug:slug>/phases/edit", phases.edit_phases, name="edit_phases"),
    path("p/<slug:slug>/signoffs/<uuid:review_id>", phases.record, name="signoff_record"),
    path("p/<slug:slug>/memory", memory.memory_list, name="memory"),
    path("p/<slug:slug>/memory/<str:namespace>/<path:key>", memory.memory_key, name="memory_key"),
    path("p/<slug:slug>/delete-memory/<str:namespace>/<path:key>", memory.delete_memory, name="delete_memory"),
    *(path("", include(f"handrail.{area}.urls")) for area in _AREAS),
]

handler400 = responses.bad_request
handler403 = responses.forbidden
handler404 = responses.not_found
handler429 = responses.too_many_attempts  # allauth looks for this one
handler500 = responses.server_error

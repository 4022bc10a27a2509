"""The names that earlier releases offered. Each still imports, with a `DeprecationWarning` that gives the new name.

When you move or rename something that was released, add a row to `NEW_NAMES` or correct the row that leads to it.
"""

import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# A key is `module`, `module:name` or `module:Class.attribute`. The row of a module that is gone also covers each of
# its names that has no row of its own.
NEW_NAMES = {
    "decisions.approvals": "decisions.cards.approvals",
    "decisions.briefings.model:Worth": "decisions.briefings.model:Priority",
    "decisions.checking": "decisions.lifecycle.checking",
    "decisions.citing": "decisions.task_state.citations",
    "decisions.constraints": "decisions.task_state.constraints",
    "decisions.counting": "decisions.loops.counting",
    "decisions.counting:attend": "decisions.loops.counting:reset_unattended",
    "decisions.counting:start_again": "decisions.loops.counting:reset_counts",
    "decisions.deadlines": "decisions.lifecycle.deadlines",
    "decisions.editing": "decisions.reviews.edits",
    "decisions.effects": "decisions.reviews.effects",
    "decisions.effects:Judgement": "decisions.reviews.verdicts:VerdictInput",
    "decisions.erasing": "decisions.audit.erase",
    "decisions.erasing.blanks": "decisions.audit.erase.blanks",
    "decisions.erasing.rows": "decisions.audit.erase.rows",
    "decisions.exporting": "decisions.proposals.export",
    "decisions.findings": "decisions.task_state.findings",
    "decisions.findings:keep": "decisions.task_state.findings:save_findings",
    "decisions.finishing": "decisions.tasks.finishing",
    "decisions.flagging": "decisions.intake.flagging",
    "decisions.gate": "decisions.intake.submission",
    "decisions.importing": "decisions.intake.importing",
    "decisions.lifting": "decisions.tasks.constraints",
    "decisions.lifting:make_rule": "decisions.reviews.direct_decisions:make_rule",
    "decisions.loop_cards": "decisions.cards.loop_cards",
    "decisions.loop_cards:open_card": "decisions.cards.loop_cards:current_card",
    "decisions.loop_cards:show": "decisions.cards.loop_cards:open_or_update_card",
    "decisions.loop_cards:tidy": "decisions.cards.loop_cards:sync_card",
    "decisions.observing": "decisions.intake.observation",
    "decisions.operations": "decisions.lifecycle.operations",
    "decisions.phases": "decisions.signoffs.phases",
    "decisions.policy.reading": "decisions.policy.parsing",
    "decisions.policy.ruling": "decisions.policy.evaluation",
    "decisions.policy.ruling:Ruling": "decisions.policy.evaluation:PolicyResult",
    "decisions.policy.ruling:ruling_for": "decisions.policy.evaluation:evaluate",
    "decisions.policy.starting": "decisions.policy.presets",
    "decisions.proposals:decide": "decisions.proposals.proposals:decide",
    "decisions.proposals:decide_answer": "decisions.proposals.proposals:decide_answer",
    "decisions.proposals:end": "decisions.proposals.proposals:end",
    "decisions.proposals:get_decision": "decisions.proposals.proposals:get_decision",
    "decisions.proposals:in_scope": "decisions.proposals.proposals:in_scope",
    "decisions.proposals:propose": "decisions.proposals.proposals:propose",
    "decisions.proposals:recorded": "decisions.proposals.proposals:recorded",
    "decisions.proposals:withdraw": "decisions.proposals.proposals:withdraw",
    "decisions.questions": "decisions.cards.questions",
    "decisions.readbacks": "decisions.lifecycle.readbacks",
    "decisions.recording": "decisions.intake.recording",
    "decisions.recording:came_late": "decisions.intake.planning:came_late",
    "decisions.recording:cite": "decisions.task_state.citations:save_citations",
    "decisions.recording:delegations_for": "decisions.lifecycle.checking:delegations_for",
    "decisions.repeats": "decisions.intake.duplicates",
    "decisions.repeats:erased_key": "decisions.lifecycle.operation_keys:erased_key",
    "decisions.repeats:with_key": "decisions.lifecycle.operation_keys:with_key",
    "decisions.reviews:card_of": "decisions.cards.storage:card_of",
    "decisions.reviews:change_review": "decisions.cards.storage:update_card",
    "decisions.reviews:close_review": "decisions.cards.storage:close_card",
    "decisions.reviews:find_review": "decisions.cards.storage:find_review",
    "decisions.reviews:note": "decisions.cards.storage:log_card_event",
    "decisions.reviews:open_review": "decisions.cards.storage:open_card",
    "decisions.reviews:reread": "decisions.cards.storage:reread",
    "decisions.reviews:verdicts_on": "decisions.cards.storage:verdicts_on",
    "decisions.routing": "decisions.lifecycle.routing",
    "decisions.settling": "decisions.lifecycle.transitions",
    "decisions.settling:pending": "handoffs.db.lookups:pending_handoffs",
    "decisions.settling:put_to_people": "decisions.lifecycle.transitions:open_review",
    "decisions.settling:void": "decisions.lifecycle.transitions:cancel",
    "decisions.settling:void_unused": "decisions.lifecycle.transitions:cancel_unused",
    "decisions.signoff_cards": "decisions.cards.signoff_cards",
    "decisions.signoff_cards:open_card": "decisions.cards.signoff_cards:current_card",
    "decisions.signoff_cards:refresh": "decisions.cards.signoff_cards:sync_card",
    "decisions.signoff_cards:show": "decisions.cards.signoff_cards:open_or_update_card",
    "decisions.signoffs:request_signoff": "decisions.signoffs.signing:request_signoff",
    "decisions.signoffs:send_back": "decisions.signoffs.signing:send_back",
    "decisions.signoffs:sign_off": "decisions.signoffs.signing:sign_off",
    "decisions.task_care": "decisions.tasks.management",
    "decisions.tasks:create_task": "decisions.tasks.creation:create_task",
    "decisions.tasks:fill_blanks": "decisions.task_state.tasks:fill_blanks",
    "decisions.tasks:heard_from": "decisions.task_state.tasks:mark_owner_active",
    "decisions.tasks:refuse_if_closed": "decisions.task_state.tasks:refuse_if_closed",
    "decisions.tasks:start": "decisions.task_state.tasks:start",
    "decisions.teamwork": "decisions.reviews.assignment",
    "decisions.teamwork:comment": "decisions.reviews.comments:comment",
    "decisions.twins": "decisions.intake.trace_dedup",
    "decisions.twins:await_twin": "decisions.intake.trace_dedup:mark_unpaired",
    "decisions.upkeep": "decisions.cards.sync",
    "decisions.upkeep:tidy": "decisions.cards.sync:sync_task_cards",
    "decisions.verdicts": "decisions.reviews.verdicts",
    "decisions.verdicts:Judgement": "decisions.reviews.verdicts:VerdictInput",
    "decisions.verdicts:decide_now": "decisions.reviews.direct_decisions:decide_now",
    "decisions.verifying": "decisions.audit.verify",
    "decisions.verifying.chain": "decisions.audit.verify.chain",
    "decisions.verifying.decisions": "decisions.audit.verify.decisions",
    "decisions.verifying.handoffs": "decisions.audit.verify.handoffs",
    "decisions.verifying.reading": "decisions.audit.verify.rows",
    "decisions.verifying.settings": "decisions.audit.verify.settings",
    "decisions.verifying.tasks": "decisions.audit.verify.tasks",
    "decisions.verifying.verdicts": "decisions.audit.verify.verdicts",
    "decisions.withdrawing": "decisions.lifecycle.withdrawal",
    "handoffs.access": "handoffs.projects.roles",
    "handoffs.access:find_handoff": "handoffs.db.lookups:find_handoff",
    "handoffs.access:find_task": "handoffs.db.lookups:find_task",
    "handoffs.access:get_task": "handoffs.db.lookups:get_task",
    "handoffs.access:handoff_of": "handoffs.db.lookups:handoff_of",
    "handoffs.access:require_unarchived": "handoffs.db.transaction:require_unarchived",
    "handoffs.access:task_of": "handoffs.db.lookups:task_of",
    "handoffs.changes": "handoffs.compare.changes",
    "handoffs.check": "handoffs.checks.completeness",
    "handoffs.clauses": "handoffs.compare.clauses",
    "handoffs.contracts.forms": "handoffs.contracts.form_schema",
    "handoffs.contracts.meeting": "handoffs.contracts.validate",
    "handoffs.contracts.meeting:terms_of": "handoffs.contracts.validate:obligations_of",
    "handoffs.contracts.reading": "handoffs.contracts.parsing",
    "handoffs.contracts.schemas:with_text_where_meant": "handoffs.contracts.schemas:resolve_scalars",
    "handoffs.contracts.values:as_meant": "handoffs.contracts.values:coerce_to_schema",
    "handoffs.diffs": "handoffs.compare.diffs",
    "handoffs.drift": "handoffs.compare.drift",
    "handoffs.keys": "handoffs.projects.keys",
    "handoffs.log": "handoffs.db.transaction",
    "handoffs.log:Log": "handoffs.db.transaction:UnitOfWork",
    "handoffs.log:writing": "handoffs.db.transaction:project_transaction",
    "handoffs.lookups": "handoffs.db.lookups",
    "handoffs.loops": "handoffs.compare.loops",
    "handoffs.matching": "handoffs.compare.matching",
    "handoffs.memory": "handoffs.projects.memory",
    "handoffs.models.handoffs:Handoff.terms": "handoffs.models.handoffs:Handoff.obligations",
    "handoffs.prepared": "handoffs.db.compiled_queries",
    "handoffs.prepared:Prepared": "handoffs.db.compiled_queries:CompiledQuery",
    "handoffs.prepared:new": "handoffs.old_names:new_row",
    "handoffs.prepared:Slot": "handoffs.db.compiled_queries:Param",
    "handoffs.projects:change_settings": "handoffs.projects.management:change_settings",
    "handoffs.projects:create_project": "handoffs.projects.management:create_project",
    "handoffs.projects:get_project": "handoffs.projects.management:get_project",
    "handoffs.projects:give_role": "handoffs.projects.management:give_role",
    "handoffs.projects:remove_member": "handoffs.projects.management:remove_member",
    "handoffs.projects:set_archived": "handoffs.projects.management:set_archived",
    "handoffs.projects:set_role": "handoffs.projects.management:set_role",
    "handoffs.projects:wanted_instead": "handoffs.projects.management:wanted_instead",
    "handoffs.readback": "handoffs.checks.readback",
    "handoffs.reading": "handoffs.parsing",
    "handoffs.reading.dates": "handoffs.parsing.dates",
    "handoffs.reading.documents": "handoffs.parsing.documents",
    "handoffs.reading.fences": "handoffs.parsing.detection.fences",
    "handoffs.reading.files": "handoffs.parsing.files",
    "handoffs.reading.formats": "handoffs.parsing.formats",
    "handoffs.reading.json_text": "handoffs.parsing.json_text",
    "handoffs.reading.lines": "handoffs.parsing.lines",
    "handoffs.reading.notes": "handoffs.parsing.notes",
    "handoffs.reading.notes.blocks": "handoffs.parsing.notes.blocks",
    "handoffs.reading.notes.evidence": "handoffs.parsing.notes.evidence",
    "handoffs.reading.notes.filling": "handoffs.parsing.notes.filling",
    "handoffs.reading.notes.found": "handoffs.parsing.notes.found",
    "handoffs.reading.notes.front_matter": "handoffs.parsing.notes.front_matter",
    "handoffs.reading.notes.items": "handoffs.parsing.notes.items",
    "handoffs.reading.notes.labels": "handoffs.parsing.notes.labels",
    "handoffs.reading.notes.outline": "handoffs.parsing.notes.outline",
    "handoffs.reading.notes.placeholders": "handoffs.parsing.notes.placeholders",
    "handoffs.reading.notes.sections": "handoffs.parsing.notes.sections",
    "handoffs.reading.notes.sessions": "handoffs.parsing.notes.sessions",
    "handoffs.reading.notes.titles": "handoffs.parsing.notes.titles",
    "handoffs.reading.notes.vocabulary": "handoffs.parsing.vocabulary.phrases",
    "handoffs.reading.outlines": "handoffs.parsing.detection.outlines",
    "handoffs.reading.scalars": "handoffs.parsing.scalars",
    "handoffs.reading.shapes": "handoffs.parsing.shapes",
    "handoffs.reading.sniffing": "handoffs.parsing.detection.sniffing",
    "handoffs.reading.strict": "handoffs.parsing.strict",
    "handoffs.reading.text": "handoffs.parsing.text",
    "handoffs.reading.values": "handoffs.parsing.values",
    "handoffs.reading.yaml_events": "handoffs.parsing.yaml.events",
    "handoffs.reading.yaml_scalars": "handoffs.parsing.yaml.scalars",
    "handoffs.reading.yaml_text": "handoffs.parsing.yaml.reader",
    "handoffs.screening": "handoffs.checks.screening",
    "handoffs.snapshots": "handoffs.db.snapshots",
    "handoffs.statement_terms": "handoffs.compare.tokens",
    "handoffs.terms": "handoffs.obligations",
    "handoffs.terms:Terms": "handoffs.obligations:Obligations",
    "handoffs.wording": "handoffs.text",
    "handrail.accounts.letters": "handrail.accounts.emails",
    "handrail.accounts.oidc": "handrail.sso.oidc",
    "handrail.accounts.single_sign_on": "handrail.sso.views",
    "handrail.api.answers": "handrail.api.serializers",
    "handrail.api.answers:event": "handrail.web.event_json:event_json",
    "handrail.api.asking": "handrail.api.routes.asking",
    "handrail.api.auth": "handrail.web.key_auth",
    "handrail.api.auth:Call": "handrail.web.key_auth:ApiRequest",
    "handrail.api.briefings": "handrail.api.routes.briefings",
    "handrail.api.contracts": "handrail.api.routes.contracts",
    "handrail.api.decisions": "handrail.api.routes.decisions",
    "handrail.api.events": "handrail.api.routes.events",
    "handrail.api.handoffs": "handrail.api.routes.handoffs",
    "handrail.api.memory": "handrail.api.routes.memory",
    "handrail.api.operations": "handrail.api.routes.operations",
    "handrail.api.policy": "handrail.api.routes.policy",
    "handrail.api.rate_limit": "handrail.web.rate_limit",
    "handrail.api.replies": "handrail.api.responses",
    "handrail.api.replies:changed_once": "handrail.api.idempotency:idempotent_change",
    "handrail.api.replies:earlier_write": "handrail.api.idempotency:earlier_write",
    "handrail.api.replies:keep_write": "handrail.api.idempotency:keep_write",
    "handrail.api.replies:once": "handrail.api.idempotency:idempotent_create",
    "handrail.api.replies:unfinished": "handrail.api.responses:hold_until_changed",
    "handrail.api.reviews": "handrail.api.routes.reviews",
    "handrail.api.tasks": "handrail.api.routes.tasks",
    "handrail.audit.sentences": "handoffs.events.wording",
    "handrail.audit.sentences:in_words": "handoffs.events.wording:readable_name",
    "handrail.audit.sentences:tell": "handoffs.events:describe",
    "handrail.background": "handrail.server.background",
    "handrail.background.jobs": "handrail.server.background.jobs",
    "handrail.background.threads": "handrail.server.background.threads",
    "handrail.background.worker": "handrail.server.background.worker",
    "handrail.cli.setup:only_migrator": "handrail.cli.setup:migration_lock",
    "handrail.connect.page": "handrail.pages.connect.views",
    "handrail.connect.urls": "handrail.pages.connect.urls",
    "handrail.failures": "handrail.web.errors.responses",
    "handrail.insights.allowing:Allowance": "handrail.insights.allowing:SuggestedRule",
    "handrail.insights.allowing:allowance_for": "handrail.insights.allowing:suggest_rule",
    "handrail.links": "handrail.web.links",
    "handrail.mcp.admission": "handrail.mcp.auth",
    "handrail.mcp.connections": "handrail.connected_apps.connections",
    "handrail.mcp.door": "handrail.mcp.asgi",
    "handrail.mcp.door:McpDoor": "handrail.mcp.asgi:McpEndpoint",
    "handrail.mcp.models": "handrail.connected_apps.models",
    "handrail.mcp.oauth.protocol:for_apps": "handrail.mcp.oauth.protocol:oauth_endpoint",
    "handrail.mcp.tools.declaring": "handrail.mcp.tools.declarations",
    "handrail.mcp.tools.handing_off": "handrail.mcp.tools.handoffs",
    "handrail.mcp.tools.knowing": "handrail.mcp.tools.briefings",
    "handrail.notifications.addresses": "handrail.notifications.transports.addresses",
    "handrail.notifications.channels": "handrail.notifications.transports.channels",
    "handrail.notifications.following": "handrail.notifications.fanout",
    "handrail.notifications.inert": "handrail.notifications.wording.escaping",
    "handrail.notifications.inert:inert": "handrail.notifications.wording.escaping:escape_for_message",
    "handrail.notifications.mail": "handrail.notifications.transports.mail",
    "handrail.notifications.messages": "handrail.notifications.wording.messages",
    "handrail.notifications.outcomes": "handrail.notifications.transports.outcomes",
    "handrail.notifications.outgoing": "handrail.notifications.transports.outgoing",
    "handrail.notifications.services": "handrail.notifications.transports.services",
    "handrail.notifications.webhooks": "handrail.notifications.transports.webhooks",
    "handrail.operating": "handrail.server.monitoring",
    "handrail.operating.health": "handrail.server.monitoring.health",
    "handrail.operating.logs": "handrail.logs",
    "handrail.operating.metrics": "handrail.server.monitoring.metrics",
    "handrail.operating.outages": "handrail.server.monitoring.outages",
    "handrail.operating.peers": "handrail.server.monitoring.peers",
    "handrail.operating.readings": "handrail.server.monitoring.collectors",
    "handrail.operating.urls": "handrail.server.monitoring.urls",
    "handrail.otlp.activity": "handrail.traces.activity",
    "handrail.otlp.conventions": "handrail.traces.spans.conventions",
    "handrail.otlp.facts": "handrail.traces.spans.facts",
    "handrail.otlp.importing": "handrail.traces.importing",
    "handrail.otlp.joining": "handrail.traces.joining",
    "handrail.otlp.joining:Joiner": "handrail.traces.joining:HandoffFinder",
    "handrail.otlp.langgraph": "handrail.traces.spans.langgraph",
    "handrail.otlp.models": "handrail.traces.models",
    "handrail.otlp.names": "handrail.traces.spans.names",
    "handrail.otlp.parts": "handrail.traces.wire.size_limits",
    "handrail.otlp.replies": "handrail.traces.wire.replies",
    "handrail.otlp.settling": "handrail.traces.processing",
    "handrail.otlp.settling:Settled": "handrail.traces.processing:Processed",
    "handrail.otlp.settling:settle": "handrail.traces.processing:process_due_spans",
    "handrail.otlp.storing": "handrail.traces.storage",
    "handrail.otlp.successors": "handrail.traces.successors",
    "handrail.otlp.trail": "handrail.traces.ancestors",
    "handrail.otlp.trail:Trail": "handrail.traces.ancestors:SpanTree",
    "handrail.otlp.wire": "handrail.traces.wire.requests",
    "handrail.outer": "handrail.server",
    "handrail.outer.bodies": "handrail.server.body_limit",
    "handrail.outer.bodies:WholeBodies": "handrail.server.body_limit:BodyLimit",
    "handrail.outer.follower": "handrail.server.event_watcher",
    "handrail.outer.follower:Follower": "handrail.server.event_watcher:EventWatcher",
    "handrail.outer.hints": "handrail.server.pg_notify",
    "handrail.outer.hints:Hints": "handrail.server.pg_notify:NotifyListener",
    "handrail.outer.pool": "handrail.server.thread_pool",
    "handrail.outer.pool:Pool": "handrail.server.thread_pool:WsgiThreadPool",
    "handrail.outer.proxies": "handrail.server.proxy_headers",
    "handrail.outer.proxies:Proxies": "handrail.server.proxy_headers:ProxyHeaders",
    "handrail.outer.requests": "handrail.server.request_log",
    "handrail.outer.requests:Requests": "handrail.server.request_log:RequestLog",
    "handrail.outer.waits": "handrail.server.long_poll",
    "handrail.outer.waits:Wait": "handrail.web.waiting:Wait",
    "handrail.outer.waits:Waits": "handrail.server.long_poll:LongPoll",
    "handrail.pages.artifacts": "handrail.pages.cards.artifacts",
    "handrail.pages.briefing": "handrail.pages.tasks.briefing",
    "handrail.pages.cards:document_card": "handrail.pages.cards.handoff:document_card",
    "handrail.pages.cards:handoff_card": "handrail.pages.cards.handoff:handoff_card",
    "handrail.pages.cards:review_card": "handrail.pages.cards.context:review_card",
    "handrail.pages.claims": "handrail.pages.tasks.claims",
    "handrail.pages.compare": "handrail.pages.handoffs.compare",
    "handrail.pages.compose": "handrail.pages.handoffs.compose",
    "handrail.pages.differences": "handrail.pages.handoffs.differences",
    "handrail.pages.forms": "handrail.web.forms",
    "handrail.pages.handoff": "handrail.pages.handoffs.handoff",
    "handrail.pages.history": "handrail.pages.inbox.history",
    "handrail.pages.inbox:find_review": "handrail.pages.inbox.views:find_review",
    "handrail.pages.inbox:inbox": "handrail.pages.inbox.views:inbox",
    "handrail.pages.inbox:show": "handrail.pages.inbox.views:show",
    "handrail.pages.labels": "handrail.web.labels",
    "handrail.pages.phases": "handrail.pages.tasks.phases",
    "handrail.pages.queue": "handrail.pages.inbox.queue",
    "handrail.pages.sentences": "handoffs.events.wording",
    "handrail.pages.signoff": "handrail.pages.cards.signoff",
    "handrail.pages.task": "handrail.pages.tasks.detail",
    "handrail.pages.task_list": "handrail.pages.tasks.task_list",
    "handrail.pages.teamwork": "handrail.pages.inbox.comments",
    "handrail.pages.verdicts": "handrail.pages.inbox.verdicts",
    "handrail.pages.visits": "handrail.web.auth",
    "handrail.pages.visits:Visit": "handrail.web.auth:PageRequest",
    "handrail.pages.visits:Visitor": "handrail.web.auth:CurrentUser",
    "handrail.problems": "handrail.web.errors.problems",
    "handrail.search.finding": "handrail.search.results",
    "handrail.search.following": "handrail.search.indexer",
    "handrail.shortcut": "handrail.server.middleware",
    "handrail.shortcut:for_the_api": "handrail.server.middleware:skip_browser_middleware",
    "handrail.showing": "handrail.rendering",
    "handrail.showing.code": "handrail.rendering.code",
    "handrail.showing.edits": "handrail.rendering.edits",
    "handrail.showing.exact": "handrail.rendering.exact",
    "handrail.showing.folding": "handrail.rendering.folding",
    "handrail.showing.inlines": "handrail.rendering.inlines",
    "handrail.showing.markdown": "handrail.rendering.markdown",
    "handrail.showing.markdown:Allowance": "handrail.rendering.markdown:ParseBudget",
    "handrail.showing.text": "handrail.rendering.text",
    "handrail.showing.text:said": "handrail.rendering.text:untrusted",
    "handrail.showing.values": "handrail.rendering.values",
    "handrail.showing.versions": "handrail.rendering.numbered",
    "handrail.showing.words": "handrail.rendering.words",
    "handrail.templatetags.showing": "handrail.templatetags.rendering",
    "handrail.unavailable": "handrail.web.errors.database",
}
_MODULES_WITH_OLD_NAMES = {old.partition(":")[0] for old in NEW_NAMES}


def new_row(model: type[Any], /, **given: Any) -> Any:
    """Make an unsaved row. New code calls the model itself."""
    return model(**given)


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None, /) -> ModuleSpec | None:
        if name in NEW_NAMES:
            return ModuleSpec(name, _MovedModuleLoader(name, ""), is_package=True)
        spec = PathFinder.find_spec(name, path) if name in _MODULES_WITH_OLD_NAMES else None
        if spec and spec.origin:
            spec.loader = _CurrentModuleLoader(name, spec.origin)
        return spec


class _MovedModuleLoader(SourceFileLoader):
    """Make an empty module that forwards every name."""

    def exec_module(self, module: ModuleType) -> None:
        _warn(self.name, NEW_NAMES[self.name])
        vars(module)["__getattr__"] = partial(_look_up, self.name)


class _CurrentModuleLoader(SourceFileLoader):
    """Load a module that still exists, and add the names that it no longer defines."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, self.name)
        for old, new in NEW_NAMES.items():
            owner, _, attribute = old.removeprefix(f"{self.name}:").partition(".")
            if attribute and old.startswith(f"{self.name}:"):
                setattr(getattr(module, owner), attribute, _old_attribute(old, new))


def _look_up(module: str, name: str) -> Any:
    if module in NEW_NAMES and f"{module}.{name}" in NEW_NAMES:
        return import_module(f"{module}.{name}")
    old = f"{module}:{name}"
    if module in NEW_NAMES and name == "__all__":
        renamed = [other.partition(":")[2] for other in NEW_NAMES if other.startswith(f"{module}:")]
        return [each for each in [*vars(import_module(NEW_NAMES[module])), *renamed] if not each.startswith("_")]
    if name.startswith("__") or not (old in NEW_NAMES or module in NEW_NAMES):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new = NEW_NAMES.get(old) or f"{NEW_NAMES[module]}:{name}"
    new_module, _, new_name = new.partition(":")
    value = getattr(import_module(new_module), new_name)
    _warn(old, new)
    return value


def _old_attribute(old: str, new: str) -> property:
    def read(instance: object) -> Any:
        _warn(old, new)
        return getattr(instance, new.rpartition(".")[2])

    return property(read)


def _warn(old: str, new: str) -> None:
    message = f"{old} is now {new}. The old name still works.".replace(":", ".")
    warnings.warn(message, DeprecationWarning, stacklevel=3)

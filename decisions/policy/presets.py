"""The preset policies that a project can start with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Start:
    title: str
    source: str
    needs_evidence: bool
    loops_hold: bool
    summary: str = ""  # what it does, in one sentence. Pages offer only the presets that have one.

    @property
    def settings(self) -> dict[str, bool]:
        """The project settings that this preset sets along with its rules."""
        return {"needs_evidence": self.needs_evidence, "loops_hold": self.loops_hold}


_HEAD = """\
# The first rule that matches decides. With no match,
# transfers and actions need one reviewer, and
# delegations and returns are allowed.
"""
_SUPPORT = f"""\
{_HEAD}
# No rule allows an action yet, so no money moves
# until a person says so. "Allow small amounts", on
# the Policy page, adds a rule with a daily limit.
rules:
  # Agents that keep passing a customer back and forth
  # are still held as a loop.
  - name: agents route freely
    when: {{kind: transfer}}
    then: allow
"""
_CODING = f"""\
{_HEAD}
# Hooks send each call as an action, under the coding
# agent's name for the tool. Whatever no rule allows
# asks a person: pushes, deploys, deletions, edits,
# MCP tools and any command that is not listed here.
rules:
  - name: files that may hold secrets
    when:
      tool: Read
      arguments:
        file_path:
          like: &secrets [".*", "*/.*", "*.env", "*.pem", "*.key", "*secret*", "*credential*"]
    then: review
  - name: searches of files that may hold secrets
    when:
      tool: Grep
      arguments:
        path: {{present: true, like: *secrets}}
    then: review

  - name: reading and searching
    when: {{tool: [Read, Grep, Glob, LSP]}}
    then: allow

  # A subagent's own calls come through the hooks too.
  - name: delegating to a subagent
    when: {{tool: [Agent, Task]}}
    then: allow

  - name: commands that only read
    when:
      tool: Bash
      arguments:
        command:
          like: [pwd, ls, "ls *", "cat *", "head *", "tail *", "wc *", "grep *", git branch,
                 git status, "git status *", git diff, "git diff *", git log, "git log *", git show, "git show *"]
          not_like:
            # Keep this first pattern. It matches any
            # character but these, so `;`, `&&`, `|`,
            # `>`, `$(…)`, quotes and a second line
            # all ask.
            - "*[!a-zA-Z0-9 ._/,:=-]*"
            # Hidden files, paths that leave the
            # project, and likely secrets
            - "*[ /:=].[!/ ]*"
            - "*[ =]/*"
            - "*.env*"
            - "*.pem*"
            - "*.key*"
            - "*secret*"
            - "*credential*"
            # Options with which git writes a file or
            # runs another program
            - "* --ou*"
            - "* --ext*"
        dangerouslyDisableSandbox: {{present: false}}
    then: allow

  # To let edits through as well, uncomment this rule.
  # An agent that can edit .git/config can then make
  # `git status` run any program.
  # - name: edits
  #   when: {{tool: [Edit, Write, MultiEdit, NotebookEdit, apply_patch]}}
  #   then: allow
"""
_WATCH = f"""\
{_HEAD}rules:
  # A handoff from an agent that does not own its task
  # is allowed only by a rule that names the flag.
  - name: watch only
    when: {{flag: not_owner}}
    then: allow
  - name: watch only
    then: allow
"""
STARTS = {
    "support": Start(
        "Customer support",
        _SUPPORT,
        needs_evidence=False,
        loops_hold=True,
        summary="Agents route chats freely, a loop is held, and every action, such as a refund, asks a person.",
    ),
    "coding": Start(
        "Coding agents",
        _CODING,
        needs_evidence=True,
        loops_hold=True,
        summary="Reading and delegating go ahead. Pushes, deploys, deletions, edits and unknown commands ask a person.",
    ),
    "watch": Start(
        "Watch only",
        _WATCH,
        needs_evidence=False,
        loops_hold=False,
        summary="Everything goes ahead and is recorded. Problems are only flagged.",
    ),
    "review": Start(
        "Review every transfer and action",
        f"{_HEAD}rules: []\n",
        needs_evidence=True,
        loops_hold=True,
        summary="Nothing moves until a person approves it. This suits a few tasks a day.",
    ),
    # Release 0.1.0 offered this one. It has the same rules as `support`.
    "route": Start(
        "Let agents route, review actions",
        f"{_HEAD}rules:\n  - name: agents route freely\n    when: {{kind: transfer}}\n    then: allow\n",
        needs_evidence=False,
        loops_hold=True,
    ),
}
OFFERED = {name: start for name, start in STARTS.items() if start.summary}

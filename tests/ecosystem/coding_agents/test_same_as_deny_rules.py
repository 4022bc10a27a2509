"""Our rules beside Claude Code's own deny rules, on the same calls, in one run of the real program."""

import json
import re

from handrail_client.command.rules.matching import ToolCall, is_held
from handrail_client.command.rules.paths import Folders
from handrail_client.command.rules.syntax import parse_rule

from tests.ecosystem.coding_agents.agents import Workstation

RULES = [
    *["Bash(terraform apply *)", "Bash(terraform state:*)", "Bash(terraform * -destroy)", "Bash(terraform init)"],
    *["Edit(/deploy/**)", "Edit(k8s/**)", "Edit(infra/**/*.tf)", "Edit(*.lock)", "Edit(!free.lock)", "Edit(./top.txt)"],
    *["Edit(~/notes/*.md)", "Edit(/{home}/absolute/**)", "Edit(charts/*)", "Edit(vendor/)", "Read(.env)"],
    *["Read(secrets/**)", "Bash(run_in_background:true)"],
]
COMMANDS = """
terraform apply
terraform  apply -auto-approve
terraform applying
terraform plan
terraform state rm a
terraform plan -destroy
terraform init
terraform init -upgrade
terraform init 2>&1
AWS_PROFILE=prod terraform apply
timeout 600 terraform apply
nice -n 5 nohup terraform apply
env A=1 terraform apply
../bin/terraform apply
for d in a b; do terraform apply; done
if true; then terraform apply; fi
true && (terraform apply | cat)
echo "$(terraform apply)"
echo a | xargs terraform apply
echo terraform apply
echo 'a; terraform apply'
echo new > deploy/redirected
echo new | tee k8s/teed
echo new > src/free
sed -i s/a/b/ deploy/old
cp src/old deploy/copy
rm deploy/old
cat deploy/old
cat .env
head -n 1 < secrets/key
grep a secrets/key
cat src/old
""".strip().splitlines()
WRITTEN = """
deploy/a deploy/b/c src/deploy/a deployment/a src/../deploy/d DEPLOY/e link/f k8s/a src/k8s/a infra/main.tf
infra/a/b/main.tf infra/main.tfvars src/infra/main.tf a.lock src/a.lock free.lock top.txt src/top.txt charts/a
charts/b/c src/charts/a vendor/a src/vendor/a secrets/new ../home/notes/a.md ../home/notes/b/c.md ../home/absolute/a
../home/k8s/a
"""
READ = [".env", "src/.env", ".envrc", "secrets/key", "deploy/old"]
# Claude Code lets these through, though they run what a rule names.
ONLY_HELD_BY_US = ["sh -c 'terraform apply'", "terraform -chdir=a apply"]


def test_a_call_is_held_exactly_when_the_same_deny_rule_would_stop_it(tmp_path, monkeypatch):
    with Workstation(tmp_path) as workstation:
        project, home = workstation.project, workstation.home
        for name in (*READ, "src/old", ".claude/settings.local.json"):
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_text("a\n")
        (project / "link").symlink_to("deploy")
        rules = [rule.format(home=home) for rule in RULES]
        (project / ".claude/settings.local.json").write_text(json.dumps({"permissions": {"deny": rules}}))
        calls = [
            *(("Read", {"file_path": f"{project}/{name}"}) for name in READ),
            *(("Write", {"file_path": f"{project}/{name}", "content": "new"}) for name in WRITTEN.split()),
            *(("Bash", {"command": command}) for command in COMMANDS + ONLY_HELD_BY_US),
            ("Bash", {"command": "true", "run_in_background": True}),
        ]
        results = workstation.claude([calls]).finish()

    monkeypatch.setenv("HOME", str(home))
    stopped = [bool(re.search("has been denied|denied by your permission|deny rule", result)) for result in results]
    held = [
        is_held(list(map(parse_rule, rules)), ToolCall(*call, Folders(project, project, project))) for call in calls
    ]
    differences = [
        (next(iter(given.values())), ours)
        for (_, given), ours, theirs in zip(calls, held, stopped, strict=True)
        if ours != theirs
    ]
    assert differences == [(command, True) for command in ONLY_HELD_BY_US]

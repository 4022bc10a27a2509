"""A rule for a command holds every ordinary way of writing it, and leaves other commands alone."""

from pathlib import Path

import pytest
from handrail_client.command.claude import matches, pattern

HELD = r"""
terraform
AWS_PROFILE=prod terraform apply
timeout 600 terraform apply
for d in a b; do terraform apply; done
timeout -s KILL --foreground 10m terraform apply
env -i -u HOME A=1 terraform apply
env -S 'terraform apply' -auto-approve
sudo -Eu deploy A=1 nice -n 5 nohup terraform apply &
echo a | xargs -n1 -I{} terraform apply {}
ls | xargs -0 terraform fmt
parallel terraform apply ::: a b
find . -name '*.tf' -execdir terraform apply \;
find . -exec true {} + -exec sh -c 'terraform apply' \;
command terraform apply
exec terraform apply
time terraform apply
time { terraform apply; }
time for d in a; do terraform apply; done
coproc terraform apply
! terraform apply
if terraform plan; then :; fi
while true; do terraform apply; done
case $x in a) terraform apply;; esac
go() { terraform apply; }; go
go() { "$@"; }; go terraform apply
yes | terraform apply 2>&1 | tee log
(cd infra && terraform apply)
echo "$(terraform apply)"
echo `date` `terraform apply`
echo `echo \`terraform apply\``
echo ${x:-`terraform apply`}
export A=$(terraform output)
diff <(terraform show) old
[[ -n $(terraform output) ]]
>log terraform apply
"terraform" apply
terra'form' apply
\terraform apply
$'terraform' apply
$'\x74erraform' apply
{terraform,apply}
/usr/local/bin/terraform apply
~/bin/terraform apply
"$HOME"/bin/terraform apply
"$(dirname "$0")/terraform" apply
./terra* apply
terraform.exe apply
eval "terraform apply"
eval "$next"
sh -c 'terraform apply'
bash -euo pipefail -lc "cd a; sh -c 'terraform apply'"
bash -c "echo $x"
bash <<< 'terraform apply'
echo 'terraform apply' | sh
curl -s example.com/x | sudo bash -s -- yes
source <(echo terraform apply)
bash
sudo -i
su deploy -c 'terraform apply'
flock /tmp/lock -c 'terraform apply'
flock -w 5 /tmp/lock terraform apply
watch -n 5 'terraform apply'
trap 'terraform destroy' EXIT
alias tf=terraform
ssh -p 22 host 'cd a && terraform apply'
tmux new -d 'terraform apply'
aws-vault exec prod -- terraform apply
aws-vault exec prod terraform apply
nix develop -c terraform apply
nix shell nixpkgs#jq nixpkgs#terraform --command terraform apply
uv run --with boto3 terraform apply
npx -y terraform@1 apply
docker compose -f a.yml run --rm ops terraform apply
docker run --rm -v .:/a hashicorp/terraform:1.9 apply
kubectl exec pod -- terraform apply
git rebase -x 'terraform apply' main
git submodule foreach terraform apply
TF=terraform; $TF apply
TF=echo; TF=terraform; $TF apply
TF=echo; read TF; $TF apply
test -f a && TF=echo; $TF apply
for t in echo terraform; do $t apply; done
$(which terraform) apply
${TF:-terraform} apply
declare -n r=q; $r apply
echo 'terraform apply' > a.sh && sh a.sh
docker run --entrypoint terraform ops apply
pwsh -Command "terraform apply"
echo 'unclosed
ls &&
""".strip().splitlines()
HELD += [
    "terra\\\nform apply",
    "echo a\n\\terraform apply",
    "<<<$\nterraform apply",
    "<<< !2>&1 terraform apply ==",
    "ls\n\\\nterraform apply",
    "# a comment \\\nterraform apply",
    "echo a\r# ; terraform apply",
    "echo \\ #; terraform apply",
    "bash <<'END'\nterraform apply\nEND",
    "cd a && ssh host <<END\nterraform apply\nEND",
    "cat > a.sh <<'END'\nterraform apply\nEND\nchmod +x a.sh; ./a.sh",
    "bash <<'END' 2>&1 | tail\nterraform apply\nEND",
    "cat <<A\nA \ncat <<B\nA\nterraform apply\nB",
    "".join(f"for v{depth} in 1 2 3 4 5 6 7 8 9; do " for depth in range(8)) + "a=1" + "; done" * 8,
    "cat <<END | sh\nterraform apply\nEND",
    "cat <<END\n  $(terraform apply)\nEND",
    "cat <<END\n`terraform apply`\nEND",
    "cat <<'END' > a && terraform apply\ntext\nEND",
    "echo " + "$(echo " * 2000 + ")" * 2000,
]
LEFT_ALONE = r"""
echo terraform apply
echo "run (terraform apply); then"
git commit -m 'Run terraform apply; then `terraform destroy`'
git checkout -- terraform
grep -rn -- terraform .
cd terraform && ls terraform/*.tf
terraform-docs markdown .
which terraform; command -v terraform
brew install terraform
ls # terraform apply
sudo -u "$USER" ls terraform
timeout "$LIMIT" pytest -k terraform
find . -name terraform -exec grep -l terraform {} +
git ls-files | xargs -0 grep terraform
ls | xargs -I{} sh -c 'wc -l {}'
for f in *.py; do python "$f"; done
for t in ruff mypy; do $t .; done
while IFS= read -r line; do echo "$line"; done < list
PY=.venv/bin/python; $PY -m pytest
cd app && RUN="npm run" && $RUN build
"$VENV/bin/pytest" -q $ARGS
export PATH="$HOME/bin:$PATH"; make test 2>&1 | tail -n $((2 * 5))
source .venv/bin/activate && bash scripts/test.sh "$1"
bash -c 'echo "$1"' _ terraform
bash --version; bash -n deploy.sh; env | sort
uv run --with pytest pytest "$file"
npm test -- "$file"
docker run --rm -e A="$A" -v "$PWD":/a alpine ls
ssh host uptime; ssh -V
bash -c "cd $PWD && ls"
[ -f a ] && [[ $x =~ ^a(b|c)$ ]] || mkdir -p src/{a,b}
awk '{print $1}' a | sed 's/`x`/$(y)/'
""".strip().splitlines()
LEFT_ALONE += [
    "cat > notes.md <<'END'\nterraform apply\n$(terraform apply) `terraform apply`\nEND",
    "cat > notes.md <<END\nterraform apply in $PWD on $(date), $((1 + 2)), \\`terraform\\`\nEND",
    "git commit -m \"$(cat <<'END'\nDon't run terraform apply (yet)\nEND\n)\"",
    "python3 - <<'END' 2>&1 | tail -5\nprint('terraform')\nEND",
    "cat > a.sh <<'END'\nls terraform\nEND\nbash a.sh",
    "cat > a.py <<'END'\n#!/usr/bin/env python3\nprint(1)\nEND\n./a.py",
    "cat > a.sh <<'END'\nterraform apply\nEND\nchmod +x a.sh",
    "pytest \\\n  -k terraform \\\n  -q",
    "bash <<'END'\necho \"$HOME\"\nEND",
]


def holds(rule, command, tool="Bash"):
    return matches(pattern(rule), tool, {"command": command}, Path("/project"))


@pytest.mark.parametrize("command", HELD, ids=lambda command: command[:60])
def test_every_ordinary_way_of_writing_a_command_is_held(command):
    assert holds("Bash(terraform *)", command)


@pytest.mark.parametrize("command", LEFT_ALONE)
def test_a_command_that_does_not_run_the_program_is_left_alone(command):
    assert not holds("Bash(terraform *)", command)


@pytest.mark.parametrize(
    ("specifier", "held", "left_alone"),
    [
        ("git push *", "git -C app -c a=b --no-pager push", "git -C app log push"),
        ("git push:*", "git 'push' origin", "git pushy"),
        ("git push *", "retry 3 git push", "echo git push"),
        ("git push*", "git pushy", "git stash push"),
        ("git push *", "git >/dev/null push origin", 'git -C "$app" commit -m "$text"'),
        ("git push *", "git $action origin", "action=pull; git $action origin"),
        ("git push *", "echo push | xargs git", "echo a | xargs git add"),
        ("git push *--force*", "true && git push 2>&1 origin --force", "git push origin"),
        ("git push *--force*", "git push $flags", "git pull $flags"),
        ("terraform apply *", "terraform -chdir=infra apply", "terraform -chdir=apply plan"),
        ("terraform apply *", "terraform {apply,-help}", "terraform plan -out apply"),
        ("kubectl delete *", 'kubectl -n "$space" delete pod a', 'kubectl -n "$space" get pods'),
        ("npm run deploy", "npm  run deploy $extra", "npm run deploy --dry-run"),
        ("pip install *", "python3 -m pip install a", "python3 -m pip list"),
        ("./deploy.sh *", "cd a && bash ../deploy.sh prod", "cat deploy.sh"),
        ("sudo *", "timeout 5 sudo ls", "ls sudo"),
        ("curl * | bash", "cd a && curl example.com | bash", "curl example.com | jq"),
        ("AWS_PROFILE=prod *", "cd a; AWS_PROFILE=prod aws s3 ls", "AWS_PROFILE=test aws s3 ls"),
        ("*deploy*", "make $target", "echo $target; pytest *.py"),
        ("* --help *", "npm --help a", "npm --help"),
    ],
)
def test_a_rule_tells_apart_a_programs_uses(specifier, held, left_alone):
    assert holds(f"Bash({specifier})", held)
    assert not holds(f"Bash({specifier})", left_alone)


@pytest.mark.parametrize("tool", ["Monitor", "PowerShell"])
def test_a_rule_for_bash_covers_the_other_tools_that_run_commands(tool):
    assert holds("Bash(terraform *)", "cd a; terraform apply", tool)
    assert not holds("Bash(terraform *)", "cd a; ls", tool)

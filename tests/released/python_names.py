"""The Python names that a release offers: every module, and what one of the three packages uses of another."""

import ast
import inspect
import os
import tempfile
from importlib import import_module
from pathlib import Path

import django

ROOT = Path(__file__).parents[2]
PACKAGES = ("decisions", "handoffs", "handrail")


def offered_names():
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(DJANGO_SETTINGS_MODULE="handrail.settings", HANDRAIL_DATA=data)
        django.setup()
        files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
        modules = {_module(path): path for path in files if not {"migrations", "__main__.py"} & {*path.parts}}
        used = {name for module, path in modules.items() for name in _used_by(module, path, modules)}
        return [*sorted(modules), *sorted(filter(None, (_entry(*name) for name in used)))]


def _module(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def _used_by(module, path, modules):
    nodes, aliases = list(ast.walk(ast.parse(path.read_text()))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module in modules and not _same_package(node.module, module):
            for each in node.names:
                if f"{node.module}.{each.name}" in modules:
                    aliases[each.asname or each.name] = f"{node.module}.{each.name}"
                else:
                    yield node.module, each.name
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in aliases:
            yield aliases[node.value.id], node.attr


def _same_package(first, second):
    return first.partition(".")[0] == second.partition(".")[0]


def _entry(module, name):
    found = getattr(import_module(module), name, None)
    if inspect.isfunction(found):
        return f"{module}:{name}({', '.join(inspect.signature(found).parameters)})"
    return f"{module}:{name}" if inspect.isclass(found) else None

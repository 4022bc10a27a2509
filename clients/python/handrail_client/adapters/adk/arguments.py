"""What an ADK tool makes of a model's arguments."""

from typing import Any

from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool

from handrail_client.adapters.arguments import Parse, json_schema_parser, shown
from handrail_client.adapters.core import Ruling
from handrail_client.records import Json


def parser(tool: BaseTool) -> Parse | None:
    if function := _as_function(tool):
        return lambda written: _parse(function, written)
    declaration = tool._get_declaration()
    schema = declaration and declaration.parameters_json_schema
    return json_schema_parser(schema) if isinstance(schema, dict) else None


def approved_input(tool: BaseTool, ruling: Ruling) -> Json | None:
    """The arguments from which ADK makes exactly the approved values, or None if there are none."""
    if not (function := _as_function(tool)):
        return dict(ruling.arguments)
    given = ruling.tool_input or {}
    wanted = shown(ruling.arguments, given)
    # Plain JSON comes first, because that is what the application's own callbacks expect.
    for candidate in (wanted, given, ruling.arguments):
        values, problems = function._preprocess_args_with_validation(candidate)
        if not problems and shown(values, given) == wanted:
            return dict(candidate)
    return None


def _as_function(tool: BaseTool) -> FunctionTool | None:
    """The tool, if ADK calls a Python function by its signature."""
    if isinstance(tool, FunctionTool) and type(tool).run_async is FunctionTool.run_async and tool._spec.has_signature:
        return tool
    return None


def _parse(tool: FunctionTool, written: Json) -> Json:
    """ADK checks types only when an experimental feature is on. A gated call is always checked."""
    parameters = {
        name: parameter
        for name, parameter in tool._spec.signature.parameters.items()
        if name not in tool._ignore_params and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    hints: dict[str, Any] = tool._spec.get_best_effort_type_hints()
    known = {name: value for name, value in tool._preprocess_args(written).items() if name in parameters}
    defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
    # A default is never checked, so one that is spelt out, such as None for an `int`, is not either.
    checked = [name for name in known if name not in defaults or known[name] is not defaults[name]]
    values, problems = tool._validate_args(known, [(name, hints.get(name)) for name in checked])
    problems += [f"Parameter '{name}' is missing." for name in parameters if name not in known | defaults]
    if problems:
        raise ValueError(" ".join(problems))
    left_out = {name: value for name, value in defaults.items() if name not in values}
    return values | {name: left_out[name] for name in shown(left_out, {})}

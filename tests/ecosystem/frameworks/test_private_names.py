"""The private parts of agent frameworks that the adapters use, where a framework offers no public way.

An adapter replaces some of these and reads others with a default, so a renamed one might raise no error by itself.
"""

import ast
import json
import re
import subprocess

import pytest

from tests.ecosystem.frameworks.driving import HERE
from tests.support.environments import QUIET, ROOT, python_with
from tests.support.servers import clean_environment

# For each adapter: the framework's module, class or function, and the private names that it must define.
PRIVATE_NAMES = {
    "adk": {
        "google.adk.tools.base_tool:BaseTool": ["_get_declaration"],
        "google.adk.tools.function_tool:FunctionTool": [
            "_ignore_params",
            "_preprocess_args",
            "_preprocess_args_with_validation",
            "_spec",
            "_validate_args",
        ],
    },
    "autogen": {
        "autogen_agentchat.agents:AssistantAgent": ["_handoff_tools", "_handoffs", "_model_client", "_workbench"],
        "autogen_agentchat.teams:BaseGroupChat": [
            "_create_group_chat_manager_factory",
            "_initialized",
            "_participants",
            "_termination_condition",
        ],
        "autogen_agentchat.tools._task_runner_tool:TaskRunnerTool": ["_task_runner"],
        "autogen_core.tools:StaticWorkbench": ["_override_name_to_original", "_tools"],
    },
    "langgraph": {
        "langchain_core.tools:BaseTool": ["_injected_args_keys", "_parse_input"],
        "langgraph.prebuilt.tool_node:ToolNode": ["_execute_tool_async", "_execute_tool_sync", "_inject_tool_args"],
        "langgraph_swarm.handoff": ["__handoff_destination"],
    },
    "openai_agents": {
        "agents:FunctionTool": ["_agent_instance", "_mcp_server_ref"],
        "agents:Handoff": ["_agent_ref"],
        "agents:function_tool": ["__agents_prepare_arguments__", "_prepare_arguments"],
        "agents.tool:_FailureHandlingFunctionToolInvoker": ["_invoke_tool_impl"],
        "agents.tool_context:ToolContext": ["_function_tool_arguments"],
    },
}
PRINT_SOURCES = """
import inspect, json, pkgutil, sys
print(json.dumps({owner: inspect.getsource(pkgutil.resolve_name(owner)) for owner in sys.argv[1:]}))
"""


def names_used_in(source):
    """Yield the attributes of objects other than `self`, and the strings and keywords that could name one."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(value=ast.Name(id="self")):
                pass
            case ast.Attribute(attr=name) if not name.startswith("__"):
                yield name
            case ast.Constant(value=str(name)) | ast.keyword(arg=str(name)) if name not in ("__module__", "__name__"):
                yield name


@pytest.mark.parametrize("adapter", PRIVATE_NAMES)
def test_the_table_lists_every_private_name_that_the_adapter_uses(adapter):
    files = (ROOT / "clients/python/handrail_client/adapters" / adapter).glob("*.py")
    used = {name for file in files for name in names_used_in(file.read_text()) if re.fullmatch(r"_+[a-z]\w*", name)}

    assert used == {name for names in PRIVATE_NAMES[adapter].values() for name in names}


@pytest.mark.parametrize("adapter", PRIVATE_NAMES)
def test_the_framework_still_has_each_private_name(adapter):
    requirements = adapter if adapter in ("adk", "autogen") else "openai_agents_and_langgraph"
    command = [python_with(HERE / f"{requirements}.txt"), "-c", PRINT_SOURCES, *PRIVATE_NAMES[adapter]]

    done = subprocess.run(command, env=clean_environment(**QUIET), capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    defined = {owner: set(re.findall(r"\w+", source)) for owner, source in json.loads(done.stdout).items()}
    missing = [
        (owner, name) for owner in defined for name in PRIVATE_NAMES[adapter][owner] if name not in defined[owner]
    ]
    assert missing == []

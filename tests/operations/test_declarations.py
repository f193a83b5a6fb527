"""Every operation is declared once, and each door offers what the declaration says."""

import json
import shlex
from pkgutil import resolve_name

import pytest
import typer

from openinvest.cli.app import build
from openinvest.cli.call import Call
from openinvest.cli.parameters import values_of
from openinvest.cli.registry import OWN_WAYS
from openinvest.mcp.server import build_server
from openinvest.operations.argument import Door, Place
from openinvest.operations.binding import arguments_taken, bind
from openinvest.operations.catalogue import GROUPS, OPERATIONS, operations_at
from openinvest.operations.schema import result_types, schema_of
from openinvest.web.app import create_app
from scripts.command_reference import PAGE, reference
from tests.mcp.client import connected

WITH_A_SERVICE = [name for name, each in OPERATIONS.items() if each.service]
GLOBAL = {"home", "json", "table", "offline", "debug", "short_form"}


def command_named(name):
    command = build(Call())
    for word in name.split():
        command = command.commands[word]
    return command


@pytest.fixture(scope="module")
def offered(tmp_path_factory):
    """The arguments that each real door takes, by operation and under their declared names."""
    home = tmp_path_factory.mktemp("home")
    with connected(build_server(home, allow_override=True)) as agent:
        tools = agent.tools()
    routes = create_app(home).openapi()["paths"]
    assert len(tools) == len(operations_at(Door.MCP))
    assert len(routes) == len(operations_at(Door.API))
    found = {name: {} for name in OPERATIONS}
    for name, operation in operations_at(Door.CLI).items():
        own = {each.name for each in operation.arguments}
        found[name][Door.CLI] = {each.name for each in command_named(name).params} - (GLOBAL - own)
    for name, operation in operations_at(Door.MCP).items():
        found[name][Door.MCP] = set(tools[operation.tool_name].input_schema.get("properties", ()))
    for name, operation in operations_at(Door.API).items():
        declared = {spelt: each.name for each in operation.arguments for spelt in each.query}
        parameters = routes[f"/api/{operation.route}"]["get"]["parameters"]
        found[name][Door.API] = {declared.get(each["name"], each["name"]) for each in parameters}
    return found


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_doors_offer_the_same_arguments_unless_the_declaration_says_why_not(offered, name):
    operation = OPERATIONS[name]
    assert offered[name]
    for door, taken in offered[name].items():
        expected = {each.name for each in operation.arguments if not each.left_out.get(door)}
        if door is Door.MCP and operation.tool.paging:
            expected |= {operation.tool.paging.size, "offset"}
        assert taken == expected, door


def test_no_two_operations_share_a_name():
    assert sum(len(group.operations) for group in GROUPS) == len(OPERATIONS)


@pytest.mark.parametrize("name", WITH_A_SERVICE)
def test_every_argument_reaches_a_service(name):
    operation = OPERATIONS[name]
    forms = (operation.usual_form, *operation.forms)
    reached = {each.name for form in forms for each in arguments_taken(operation, form)}
    reached |= {form.when for form in forms}
    assert [
        each.name for each in operation.arguments if each.passed and each.name not in reached
    ] == []


@pytest.mark.parametrize("name", WITH_A_SERVICE)
def test_every_result_has_a_schema_and_a_view(name):
    operation = OPERATIONS[name]
    for result in result_types(operation):
        assert schema_of(result)["properties"]
    if Door.CLI in operation.doors and name not in OWN_WAYS:
        for form in (operation.usual_form, *operation.forms):
            assert callable(resolve_name(f"openinvest.cli.views.{form.view}"))


@pytest.mark.parametrize("name", [name for name in operations_at(Door.CLI) if name not in OWN_WAYS])
def test_every_example_makes_a_whole_request(name):
    operation = OPERATIONS[name]
    words = shlex.split(operation.example.removeprefix(name))
    command = command_named(name)
    context = typer.Context(command)
    command.parse_args(context, words)
    request = bind(operation, Door.CLI, values_of(operation, context.params))
    given = json.dumps(request.arguments, default=repr)
    values = [word for word in words if not word.startswith("-") and not {*",="} & set(word)]
    assert [value for value in values if value not in given] == []


def test_the_help_of_every_command_and_argument_is_a_message_that_fits_a_line():
    for operation in OPERATIONS.values():
        assert operation.summary.template
        assert len(operation.summary) <= 60, operation.name
        for argument in operation.arguments:
            assert argument.help.template
            assert argument.place is not Place.POSITION or not argument.flags


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run python scripts/command_reference.py"

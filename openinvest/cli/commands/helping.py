"""`help`: the list of commands."""

from openinvest.cli import help
from openinvest.cli.app import build
from openinvest.cli.call import Call
from openinvest.cli.registry import all_commands
from openinvest.cli.running import Values
from openinvest.model.errors import UsageError, did_you_mean
from openinvest.model.messages import PROGRAM, Command, Message, sentences
from openinvest.operations.catalogue import GROUPS
from openinvest.operations.operation import Operation


def show_help(call: Call, operation: Operation, values: Values) -> None:
    """List every command or one group's, or explain one command."""
    about = (values["about"] or "all").replace("-", "_")
    groups = {group.name: group for group in GROUPS}
    first_words = {name.partition(" ")[0] for name in all_commands()}
    if about == "all":
        call.print_text(help.full_list())
    elif about in groups:
        call.print_text(help.group_list(groups[about]))
    elif about in all_commands() or about in first_words:
        build(call).main([*about.split(), "--help"], prog_name=PROGRAM, standalone_mode=False)
    else:
        hint = sentences(
            did_you_mean(about, [*groups, *all_commands()]),
            Message("{command} lists them.", command=Command("help")),
        )
        raise UsageError(Message("there is no command or group {name!r}", name=about), hint)

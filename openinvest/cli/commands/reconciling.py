"""`reconcile`, whose verdict comes after its problems."""

from openinvest.cli.call import Call
from openinvest.cli.running import Values, perform
from openinvest.operations.operation import Operation


def reconcile(call: Call, operation: Operation, values: Values) -> None:
    """Compare a statement with the books."""
    result, _ = perform(call, operation, values)
    if not call.for_people:
        call.print_json(result)
        return
    from openinvest.cli.views.reconciling import reconciled

    reconciled(call.console, result)

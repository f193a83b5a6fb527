"""Checking proposals, and the limits that they are checked against."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from typer import Argument, BadParameter, Option

from openinvest.cli import buy_flags as trade
from openinvest.cli.call import EXIT_FAILED, EXIT_REFUSED, Call
from openinvest.cli.flags import AnyCurrency, AnySymbol, AsOf, Override
from openinvest.cli.registry import Task, command
from openinvest.model.options import WriteOptions

Profile = Annotated[
    str | None, Option(metavar="NAME", help="A profile of rules.yaml. Default: the one in force.")
]


@command("check", Task.RISK, "check AAPL 10 210")
def check(
    call: Call,
    options: WriteOptions,
    words: trade.ShortForm = None,
    symbol: AnySymbol = None,
    units: trade.Units = None,
    price: trade.Price = None,
    currency: AnyCurrency = None,
    fee: trade.Fee = "0",
    fee_currency: trade.FeeCurrency = None,
    kind: trade.Kind = None,
    unit_label: trade.UnitLabel = None,
    external: trade.External = False,
    existing_position: trade.Existing = False,
    percent_of_face: trade.PercentOfFace = False,
    accrued_interest: trade.Accrued = "0",
    override: Override = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="SYMBOL=WEIGHT", help="Check weights, not a buy. Repeat it; CASH is one."),
    ] = None,
    delta: Annotated[
        bool, Option("--delta", help="Add the targets to the current weights.")
    ] = False,
    profile: Profile = None,
    intent: Annotated[
        str | None, Option(metavar="FILE", help="Check the weights in a JSON or YAML file.")
    ] = None,
    review: Annotated[
        bool, Option("--review", help="Add macro series, and your model on news and policies.")
    ] = False,
) -> None:
    """Ask the risk gate about a buy or a set of weights, and book nothing."""
    switches = (external, existing_position, percent_of_face)
    given = (words, symbol, units, price, currency, fee_currency, kind, unit_label, override)
    buying = any((*given, *switches)) or (fee, accrued_interest) != ("0", "0")
    if buying + bool(target) + bool(intent) != 1:
        raise BadParameter(
            "give one of: a buy (SYMBOL UNITS PRICE and its flags), --target, --intent"
        )
    if (delta or profile) and not target:
        raise BadParameter("--delta and --profile go with --target")
    if intent and options.trade_date:
        raise BadParameter("with --intent, the date goes in the file")
    if not buying:
        _check_weights(call, options, intent, target or [], delta, profile, review)
        return
    from openinvest.services.recording.trading import BuyRequest, check_buy

    symbol, units, price = trade.positional(words, symbol=symbol, units=units, price=price)
    terms = (symbol, units, price, currency, fee, fee_currency, kind, unit_label)
    request = BuyRequest(*terms, *switches, accrued_interest)
    service = partial(check_buy, with_review=review)
    receipt = trade.run_buy(call, service, request, replace(options, override=override))
    call.exit_code = EXIT_REFUSED if receipt.status == "refused" else 0
    call.show(receipt, "risk_reports.checked_buy")


def _check_weights(
    call: Call,
    options: WriteOptions,
    file: str | None,
    targets: list[str],
    delta: bool,
    profile: str | None,
    review: bool,
) -> None:
    from openinvest.risk.intent import InvalidProposal
    from openinvest.services.limits.checking import check_intent_file, check_weights

    try:
        if file:
            result = check_intent_file(call.workspace, file, with_review=review)
        else:
            mode = "delta" if delta else "target"
            context = {"policy_profile": profile}
            day = options.trade_date
            result = check_weights(
                call.workspace, targets, mode=mode, day=day, context=context, with_review=review
            )
    except InvalidProposal as error:
        if call.for_people:
            raise
        errors = [{"error": fault.message, "hint": fault.hint} for fault in error.faults]
        call.print_json(
            {"status": "error", "error": error.message, "hint": error.hint, "errors": errors}
        )
        call.exit_code = EXIT_FAILED
        return
    call.exit_code = EXIT_REFUSED if result.risk.refuses else 0
    call.show(result, "risk_reports.checked_weights")


@command("risk status", Task.RISK, "risk status")
def status(call: Call, as_of: AsOf = None, profile: Profile = None) -> None:
    """Show the portfolio against each limit, with its headroom."""
    from openinvest.services.limits.standing import risk_status

    call.show(risk_status(call.workspace, as_of, profile=profile), "risk_reports.status")


@command("risk explain", Task.RISK, "risk explain r3f9a")
def explain(
    call: Call,
    trace_id: Annotated[
        str | None, Argument(help="A trace id, its start, or a buy's id. Default: the last check.")
    ] = None,
) -> None:
    """Show a past check, and work out its decision again from the audit."""
    from openinvest.services.limits import explaining as risk_explain

    result = risk_explain.explain(call.workspace, trace_id)
    call.exit_code = 0 if result.reproduced and result.intact else EXIT_FAILED
    call.show(result, "risk_reports.explanation")


@command("risk calibrate", Task.RISK, "risk calibrate --n 8 --samples 5000")
def calibrate(
    call: Call,
    as_of: Annotated[str | None, Option(metavar="DATE", help="Use prices up to this day.")] = None,
    n: Annotated[int, Option("--n", "-n", help="Holdings in each random portfolio.")] = 5,
    samples: Annotated[int, Option(help="Random portfolios in each window.")] = 5000,
    seed: Annotated[int, Option(help="The same seed gives the same limits.")] = 0,
    symbol: Annotated[
        list[str] | None, Option(help="Draw from these only. Repeat it. Default: all stored.")
    ] = None,
    max_drift: Annotated[float, Option(help="How far a limit may move, as a fraction.")] = 0.25,
    write: Annotated[bool, Option("--write", help="Save the new limits in rules.yaml.")] = False,
    macro: Annotated[
        bool, Option("--macro", help="Set the thresholds of macro_series.yaml instead.")
    ] = False,
) -> None:
    """Propose limits from random portfolios of the stored symbols."""
    if macro:
        if symbol or (n, samples, seed, max_drift) != (5, 5000, 0, 0.25):
            raise BadParameter("--macro goes only with --as-of and --write")
        from openinvest.services.pricing.macro import calibrate_macro

        call.show(calibrate_macro(call.workspace, as_of, write=write), "agents.macro_calibration")
        return
    from openinvest.services.limits.calibrating import calibrate_rules

    result = calibrate_rules(
        call.workspace,
        as_of,
        n=n,
        samples=samples,
        seed=seed,
        symbols=symbol or (),
        max_drift=max_drift,
        write=write,
    )
    call.show(result, "risk_reports.calibration")


@command("discipline", Task.RISK, "discipline")
def discipline(call: Call, as_of: AsOf = None) -> None:
    """Show what refused and overridden buys have earned or lost since."""
    from openinvest.services.limits import discipline as risk_discipline

    call.show(risk_discipline.discipline(call.workspace, as_of), "risk_reports.discipline")

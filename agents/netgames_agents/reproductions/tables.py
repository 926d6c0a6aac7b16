"""Judged claims as tables of text, for the terminal, the report and the manual."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from netgames_agents.reporting.summary import TextTable
from netgames_agents.reproductions.claims import FAILS, OPEN, Claim, Estimate

RULE = f'A claim holds if the whole 95% interval meets what it needs, and is "{OPEN}" if it is too wide to tell.'


class Section(NamedTuple):
    heading: str
    table: TextTable
    is_printed: bool = True  # in the terminal. The report has them all.


def verdict_table(claims: Sequence[Claim], readings: Mapping[str, str], *notes: str) -> TextTable:
    """Return a row for each claim, and a column for each of the `readings`, which maps it to its heading.

    A claim with no reading is the same under all of them.
    """
    reasons = _reasons(claims)
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for claim in claims:
        verdicts = rows.setdefault((claim.where, claim.claim), dict.fromkeys(readings, "does not apply"))
        applies_to = [claim.reading] if claim.reading else list(readings)
        for reading in applies_to:
            verdicts[reading] = _verdict(claim, reasons)
    body = [[*said, *verdicts.values()] for said, verdicts in rows.items()]
    return TextTable(["where", "claim", *readings.values()], body, 0, [*_footnotes(reasons), *notes])


def claims_table(claims: Sequence[Claim], *notes: str) -> TextTable:
    """Return a row for each measurement."""
    reasons = _reasons(claims)
    rows = []
    last = None
    for claim in claims:
        said = [claim.where, claim.claim]
        shown = ["", ""] if said == last else said
        measure = f"{claim.reading}: {claim.measure}" if claim.reading else claim.measure
        rows.append([*shown, measure, _measured(claim.estimate), claim.needs, _verdict(claim, reasons)])
        last = said
    header = ["where", "claim", "what we measure", "measured", "needs", "verdict"]
    return TextTable(header, rows, 3, [*_footnotes(reasons), *notes])


def _measured(estimate: Estimate) -> str:
    style = ",.0f" if max(map(abs, estimate)) >= 10 else ".3f"
    return f"{estimate.value:{style}} [{estimate.low:{style}}, {estimate.high:{style}}]"


def _reasons(claims: Sequence[Claim]) -> list[str]:
    return list(dict.fromkeys(claim.reason for claim in claims if claim.reason and claim.verdict == FAILS))


def _verdict(claim: Claim, reasons: list[str]) -> str:
    if claim.reason and claim.verdict == FAILS:
        return f"{FAILS} ({reasons.index(claim.reason) + 1})"
    return claim.verdict


def _footnotes(reasons: list[str]) -> list[str]:
    return [f"({number}) {reason}" for number, reason in enumerate(reasons, 1)]

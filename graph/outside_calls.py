"""Stops a run at a call to another machine, so that an outside worker makes it and judging goes on meanwhile."""

from dataclasses import dataclass, replace
from typing import NoReturn

from langgraph.errors import GraphInterrupt

from backends.bugs import BugReport, Filing
from backends.bugs.ledger import Ledger
from backends.customers import Record
from graph.context import Context


class Errands:
    """For one turn at one case."""

    def __init__(self) -> None:
        self.wanted = ""  # the node that was stopped

    def leave(self, node: str) -> NoReturn:
        self.wanted = node
        # With no value, it leaves this node still to run, and lets those beside it finish.
        raise GraphInterrupt

    def guarding(self, context: Context, *, remote_customers: bool, remote_bugs: Ledger | None) -> Context:
        customers = _CustomersLater(self) if remote_customers else context.customers
        return replace(
            context, customers=customers, bugs=_BugsLater(self, remote_bugs) if remote_bugs else context.bugs
        )


@dataclass
class _CustomersLater:
    errands: Errands

    def by_address(self, address: str) -> Record | None:
        self.errands.leave("look_up_customer")

    def by_id(self, customer_id: str) -> Record | None:
        self.errands.leave("look_up_customer")

    def check(self) -> str:
        self.errands.leave("look_up_customer")


@dataclass
class _BugsLater:
    errands: Errands
    ledger: Ledger

    def file(self, report: BugReport) -> Filing:
        """Matching needs the encoders, so it is done here. Only a bug with no ticket yet needs the tracker."""
        if not self.ledger.count(report).ticket:
            self.errands.leave("track_bug")
        return self.ledger.file(report)

    def in_incident(self, ticket: str) -> bool:
        return self.ledger.in_incident(ticket)

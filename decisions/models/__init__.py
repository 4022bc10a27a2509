from decisions.models.decisions import Decision, DecisionStatus
from decisions.models.floods import FloodRejection
from decisions.models.reviews import Review, ReviewKind, ReviewState, Verdict
from decisions.models.spot_checks import RuleTally, SpotCheck, SpotCheckState
from decisions.models.standing import StandingApproval, StandingUse
from decisions.models.suggestions import SuggestionCursor
from decisions.models.totals import RunningTotal, TotalPart

__all__ = [
    "Decision",
    "DecisionStatus",
    "FloodRejection",
    "Review",
    "ReviewKind",
    "ReviewState",
    "RuleTally",
    "RunningTotal",
    "SpotCheck",
    "SpotCheckState",
    "StandingApproval",
    "StandingUse",
    "SuggestionCursor",
    "TotalPart",
    "Verdict",
]

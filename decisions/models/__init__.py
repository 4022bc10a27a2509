from decisions.models.decisions import Decision, DecisionStatus
from decisions.models.floods import FloodRejection
from decisions.models.reviews import Review, ReviewKind, ReviewState, Verdict
from decisions.models.spot_checks import RuleTally, SpotCheck, SpotCheckState

__all__ = [
    "Decision",
    "DecisionStatus",
    "FloodRejection",
    "Review",
    "ReviewKind",
    "ReviewState",
    "RuleTally",
    "SpotCheck",
    "SpotCheckState",
    "Verdict",
]

from functools import cached_property, lru_cache

from django.db import models
from pydantic_core import from_json, to_json

from handoffs.contracts.spec import Contract
from handoffs.models.fields import ExactJSONField
from handoffs.models.projects import Project


class ContractVersion(models.Model):
    """One version of a contract.

    Its text never changes, so a handoff's record of the versions that it met stays true.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="contracts", db_index=False)
    name = models.CharField(max_length=80)
    version = models.PositiveIntegerField()
    source = models.TextField()  # as it was written, comments and all
    spec = ExactJSONField()
    in_force = models.BooleanField(default=True)
    actor = ExactJSONField()
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "version"], name="contracts_are_versioned"),
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(in_force=True), name="one_version_in_force"
            ),
        ]

    @cached_property
    def contract(self) -> Contract:
        return _parsed(to_json(self.spec))


@lru_cache(maxsize=128)
def _parsed(spec: bytes) -> Contract:
    """Every write reads its contracts afresh, and they seldom change."""
    return Contract.model_validate(from_json(spec))

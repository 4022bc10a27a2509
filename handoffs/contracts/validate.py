"""Validates a document against a contract, and works out the obligations that it puts on its receiver."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from handoffs import citations
from handoffs.contracts import schemas
from handoffs.contracts.paths import is_named
from handoffs.contracts.spec import Contract, FieldSpec
from handoffs.contracts.values import Values, coerce_to_schema, in_words
from handoffs.document import Document
from handoffs.errors import Problem
from handoffs.masks import Originals, has_masks, unmasked
from handoffs.obligations import Obligations, Probe
from handoffs.parsing.documents import DOCUMENT
from handoffs.parsing.scalars import fold_key
from handoffs.text import shorten

_WHAT_TO_SEND = {
    "fact": "its value",
    "constraint": "the limit that the receiver must keep to",
    "decision": "the ref of a decision that a person has approved, such as D-7; if there is none, propose one first",
}
IS_A_MASK = "holds a mask, which cannot be checked against its schema. Look the value up, and send that."


def problems_with(
    document: Document, contract: Contract, standing: citations.Standing | None, originals: Originals | None = None
) -> list[Problem]:
    """Return the document's problems. If `standing` is None, as it is offline, cited decisions are not checked.

    A masked document is checked with its `originals` put back. Problems are stored, so they then quote no value.
    """
    if originals:
        document = Document.model_validate(unmasked(document.as_json(), originals))
    values = Values(document)
    found = [
        replace(problem, type=spec.type)
        for name, spec in contract.fields.items()
        for problem in _first_problems(name, spec, values, standing, quotes=not originals)
    ]
    found += [*_artifacts(document, contract), *_thresholds(document, contract, quotes=not originals)]
    return [replace(problem, contract=contract.name) for problem in found]


def _first_problems(
    name: str, spec: FieldSpec, values: Values, standing: citations.Standing | None, *, quotes: bool
) -> list[Problem]:
    """Return the problems of the field's value.

    If that value is fine, return those of the first similarly spelt argument that the tool might read instead.
    """
    found = values.find(name, spec.within)
    rivals = [value for value in values.spelt_like(name) if value is not found.value] if found else []
    for value in [found.value if found else None, *rivals]:
        if problems := list(_field(name, spec, value, standing, quotes=quotes)):
            return problems
    return []


def _field(
    name: str, spec: FieldSpec, value: Any, standing: citations.Standing | None, *, quotes: bool
) -> Iterator[Problem]:
    subject = f"The {spec.type} `{name}`" + (f" ({spec.description})" if spec.description else "")
    if value is None:
        if spec.required:
            shape = f", fitting the schema {shorten(in_words(spec.json_schema), 300)}" if spec.json_schema else ""
            place = f" in `{spec.within}`" if spec.within else ""
            message = (
                f"{subject} is missing or blank{place}. Send `{name}`{place} with {_WHAT_TO_SEND[spec.type]}{shape}."
            )
            yield Problem("missing_field", name, message)
        return
    if spec.type == "decision":
        refs = _cited_by(value)
        if not all(refs):
            message = f"{subject} is only words, which are a claim. Send {_WHAT_TO_SEND['decision']}."
            yield Problem("decision_required", name, message)
        if standing is not None:
            yield from citations.problems(filter(None, refs), standing, field=name)
    if spec.json_schema is not None and (complaint := _complaint(value, spec.json_schema, quotes=quotes)):
        yield Problem("invalid_field", name, f"{subject} {IS_A_MASK if has_masks(value) else complaint}")


def _complaint(value: Any, schema: dict[str, Any], *, quotes: bool) -> str:
    try:
        wrong = schemas.complaints(schema, coerce_to_schema(value, schema), quotes=quotes)
    except ValueError as error:
        return str(error) if quotes else "is not a date that can be read in one way only. Send it as in ISO 8601."
    return f"{'; and '.join(wrong)}. Send a value that does." if wrong else ""


def _cited_by(value: Any) -> list[str | None]:
    return [citations.read(in_words(item)).ref for item in (value if isinstance(value, list) else [value])]


def _artifacts(document: Document, contract: Contract) -> Iterator[Problem]:
    for wanted in contract.required_artifacts:
        if not any(is_named(artifact.path, wanted) for artifact in document.artifacts):
            message = f"The artifact `{wanted}` is missing. Add it to `artifacts`, with a `path` that matches."
            yield Problem("missing_artifact", "artifacts", message, type="artifact")


def _thresholds(document: Document, contract: Contract, *, quotes: bool) -> Iterator[Problem]:
    scores = {fold_key(name): score for name, score in document.quality.items()}
    for name, least in contract.thresholds.items():
        score, field = scores.get(fold_key(name)), f"quality.{name}"
        if isinstance(score, bool) or not isinstance(score, int | float):
            code, state = ("missing_field", "missing") if score is None else ("invalid_field", "not a number")
            message = f"The score `{field}` is {state}. Send it as a number; it must be {least:g} or more."
            yield Problem(code, field, message, type="threshold")
        elif score < least:
            shown = f"{score}, " if quotes else ""
            message = f"The score `{field}` is {shown}below {least:g}. Improve the work, then send it again."
            yield Problem("below_threshold", field, message, type="threshold")


def obligations_of(document: Document, contracts: list[Contract]) -> Obligations:
    values = Values(document)
    constraints, probes, found_in = list(document.constraints), {}, {}
    cites = [citations.read(text).ref for text in document.decisions]
    for name, spec in (item for contract in contracts for item in contract.fields.items()):
        if (found := values.find(name, spec.within)) is None:
            continue
        value, found_in[name] = found
        with suppress(ValueError):
            value = coerce_to_schema(value, spec.json_schema)
        if spec.type == "constraint" and DOCUMENT.names.get(fold_key(name)) != "constraints":
            constraints.append(f"{name}: {in_words(value)}")
        elif spec.type == "decision":
            cites += _cited_by(value)
        if spec.probe:
            probes[name] = Probe(question=spec.probe, value=value)
    return Obligations(
        found_in=found_in,
        constraints=list(dict.fromkeys(constraints)),
        cites=list(dict.fromkeys(filter(None, cites))),
        expected_outputs=list(dict.fromkeys(glob for contract in contracts for glob in contract.expected_outputs)),
        probes=probes,
        needs_readback=any(contract.readback == "required" for contract in contracts),
    )

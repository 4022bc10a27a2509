"""Applies a project's masking, with its settings and its key. None of this does any work in a project that has no key.

A project gets its key when masking is first turned on, and keeps it. What was masked can then still be recognised after
masking is turned off.
"""

import secrets
from typing import Any, TypeVar

from handoffs.encryption import MissingKey, decrypt, encrypt
from handoffs.masking.masker import Masker
from handoffs.masking.settings import KINDS
from handoffs.masks import EMAIL_MASK, Originals, masks_in, without_spelling
from handoffs.models import Project

Value = TypeVar("Value")


def new_key() -> str:
    return encrypt(secrets.token_hex(32))


def has_lost_key(project: Project) -> bool:
    try:
        decrypt(project.masking_key)
    except MissingKey:
        return True
    return False


def masker_of(project: Project, known: Originals | None = None) -> Masker | None:
    """Return a masker for a request that must be compared with others. Raise `MissingKey` if that cannot be done."""
    if not project.masking_key:
        return None
    try:
        return Masker(bytes.fromhex(decrypt(project.masking_key)), project.masking, known)
    except MissingKey as error:
        message = (
            f"Nothing was stored, because the key with which {project.name} masks personal data cannot be decrypted. "
            "An admin must put the server's encryption key back, or make a new masking key in the project's settings."
        )
        raise MissingKey(error.code, message, **error.details) from None


def any_masker(project: Project, known: Originals | None = None, settings: Any = None) -> Masker:
    """Return a masker even if the key is lost, since a rejection, a pause or a result must not be refused for that."""
    try:
        key = bytes.fromhex(decrypt(project.masking_key))
    except MissingKey:
        key = b""
    return Masker(key or secrets.token_bytes(32), settings or project.masking, known)


def masked(project: Project, value: Value) -> Value:
    """Return a text or any JSON value as the project stores it. Masking it again changes nothing."""
    return any_masker(project).value(value) if project.masking and value else value


def forms_of(project: Project, name: str) -> list[str]:
    """Return the forms in which a name may be stored, under this or earlier settings. A new row takes the first."""
    if not project.masking_key:
        return [name]
    widest = any_masker(project, settings=project.masking | {"kinds": KINDS}).value(name)
    return list(dict.fromkeys([masked(project, name), name, widest]))


def forms_of_ref(project: Project, ref: str) -> list[str]:
    """As `forms_of`, for a task's ref, in which letter case makes no difference."""
    if not project.masking_key:
        return [ref]
    return list(dict.fromkeys(without_spelling(form, EMAIL_MASK) for form in forms_of(project, ref)))


def marks_of(project: Project, text: str) -> list[str]:
    """Return what every mask of this name, address or number contains, however the value was spelt: `#k3f9x2m7qa`."""
    if not project.masking_key:
        return []
    masker = any_masker(project, settings=project.masking | {"kinds": KINDS, "fields": ()})
    # A number may have been masked only because of its label.
    forms = [masker.field_mask(text), *(masker.value(text, label) for label in ("phone", "card number", "iban"))]
    return list(dict.fromkeys(mask[mask.index("#") :][:11] for mask in masks_in(forms)))


def keyed(project: Project, digest: str) -> str:
    """Return a digest of unmasked content as it may be stored. Without the key, nobody can test a guess against it."""
    return any_masker(project).keyed(digest) if project.masking_key and digest else digest

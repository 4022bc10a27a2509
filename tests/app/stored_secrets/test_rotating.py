import os
from dataclasses import replace

from django.apps import apps
from django.db.models import TextField, Value

from handoffs.actors import COMMAND_LINE
from handoffs.db import originals
from handoffs.db.masking import masker_of
from handoffs.encryption import ENCRYPTED_COLUMNS, EncryptedTextField, keyring, stored_value
from handoffs.keyring import parse_keys, read_keys
from handoffs.models import Handoff, Project
from handoffs.projects.management import change_settings
from handrail.notifications import destinations
from handrail.notifications.models import Destination
from handrail.stored_secrets import inventory, rotation


def test_every_encrypted_field_is_in_the_table():
    listed = {apps.get_model(row.model)._meta.get_field(name) for row in ENCRYPTED_COLUMNS for name in row.columns}
    fields = {field for model in apps.get_models() for field in model._meta.fields}
    assert {field for field in fields if isinstance(field, EncryptedTextField)} <= listed


def test_an_old_key_is_dropped_only_when_nothing_needs_it(hook, key_file, encryption, tmp_path):
    old, before, retired = keyring().current(), stored_value(Destination.objects.get(), "url"), tmp_path / "retired"
    encryption("rotate")
    assert "has just changed" in encryption("drop-old-keys", retired, fails=True)

    os.utime(key_file, (0, 0))
    Destination.objects.update(url=Value(before, TextField()))
    assert f"still need {old.id}" in encryption("drop-old-keys", retired, fails=True)
    encryption("rotate", "--keep-key")
    assert "left alone" in encryption("drop-old-keys", key_file, fails=True)
    encryption("drop-old-keys", retired)

    assert (read_keys(retired), old in read_keys(key_file)) == ((old,), False)
    assert (Destination.objects.get().url, Destination.objects.get().secret) == (hook.url, hook.secret)


def test_a_row_that_was_loaded_before_a_rotation_is_saved_under_the_new_key(hook, encryption):
    loaded = Destination.objects.get()
    encryption("rotate")
    loaded.save()
    assert set(inventory.counts_by_key()) == {keyring().current().id}


def test_a_value_that_changes_during_a_step_is_not_put_back(hook, monkeypatch):
    decrypt, made = rotation.decrypt, []

    def decrypt_while_an_admin_replaces_it(stored):
        if (text := decrypt(stored)) == hook.secret and not made:
            made.append(destinations.replace_secret(hook, by=COMMAND_LINE))
        return text

    monkeypatch.setattr(rotation, "decrypt", decrypt_while_an_admin_replaces_it)
    rotation.rotate(by=COMMAND_LINE)
    assert [Destination.objects.get().secret] == made


def test_masks_and_their_original_values_outlast_the_old_key(project, agent, key_file, encryption):
    def mask():
        return masker_of(Project.objects.get()).value("customer@example.com")

    change_settings(project, masking={"kinds": ["email"]}, by=COMMAND_LINE)
    before, action = mask(), Handoff.objects.get(pk=agent.act()["id"])
    originals.add(action, {before: "customer@example.com"})
    encryption("rotate")
    key_file.write_text(keyring().current().text)

    assert mask() == before
    assert originals.of(Project.objects.get(), Handoff.objects.get())[before] == "customer@example.com"


def test_with_a_key_from_the_environment_none_is_made(settings, hook, key_file, encryption):
    before = key_file.read_bytes()
    settings.KEYRING = replace(settings.KEYRING, given=parse_keys("k" * 32, "HANDRAIL_ENCRYPTION_KEY"))
    assert "Encrypted 3 values again" in encryption("rotate")
    assert "No key was made" in encryption("rotate")
    assert key_file.read_bytes() == before
    key_file.unlink()
    assert Destination.objects.get().secret == hook.secret


def test_a_damaged_value_is_named_and_a_plain_one_is_encrypted(hook, encryption):
    cut = stored_value(Destination.objects.get(), "secret")[:-9]
    Destination.objects.update(secret=Value(cut, TextField()), url=Value(hook.url, TextField()))
    assert "Not encrypted: 1 value" in encryption("status")

    assert "of the project support has a damaged secret" in encryption("rotate", fails=True)

    row = Destination.objects.get()
    assert (stored_value(row, "secret"), row.unreadable, row.url) == (cut, ["secret"], hook.url)
    assert hook.url not in stored_value(row, "url")

"""Personal data for the tests of masking, and ways to look for it in what is stored."""

from django.apps import apps

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import change_settings

EMAIL, PHONE, CARD = "Buyer.One@customer.example", "+44 20 7946 0958", "4242 4242 4242 4242"
IBAN, NAME = "DE89370400440532013000", "Quillfeather Holdings"
PLAIN = ("buyer.one", "7946 0958", "79460958", "4242 4242", "42424242", IBAN.lower(), "quillfeather")
EVERYTHING = {"kinds": ["email", "phone", "card", "bank"], "fields": ["customer.name", "address"]}
SENTENCE = f"Write to {EMAIL} or ring {PHONE} about the card {CARD} and the account {IBAN}"
ARGUMENTS = {"to": EMAIL, "amount": 500, "card": CARD, "iban": IBAN, "customer": {"name": NAME, "phone": PHONE}}


def mask(project, settings=EVERYTHING):
    vars(project).update(vars(change_settings(project, by=COMMAND_LINE, masking=settings)))


def plain_in(text):
    return [value for value in PLAIN if value in str(text).lower()]


def tables_with_plain_values():
    def text_of(row):
        return [bytes(value) if isinstance(value, memoryview) else value for value in row]

    rows = {model._meta.label: list(map(text_of, model._base_manager.values_list())) for model in apps.get_models()}
    return {label: found for label, values in rows.items() if (found := plain_in(values))}

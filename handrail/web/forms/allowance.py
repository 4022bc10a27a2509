"""The fields of "Allow small amounts", which the page for a new project and the Policy page share."""

from decisions.suggestions.allowances import Allowance
from handrail.web.forms import Form, NameField


class AllowanceForm(Form):
    tool = NameField()
    limit = NameField()
    currency = NameField()
    order_argument = NameField()
    amount_argument = NameField()
    currency_argument = NameField()

    def allowance(self) -> Allowance:
        data = self.cleaned()
        return Allowance(**{name: value for name, value in data.items() if value or not name.endswith("_argument")})

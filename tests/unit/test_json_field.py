import pytest

from handoffs.models.fields import ExactJSONField


@pytest.mark.parametrize("number", ["nan", "inf", "-inf"])
def test_a_number_that_json_cannot_hold_is_refused_rather_than_changed(number):
    with pytest.raises(ValueError, match="not JSON compliant"):
        ExactJSONField().get_prep_value({"amounts": [1, float(number)]})


def test_the_names_of_such_numbers_are_stored_as_text():
    field, value = ExactJSONField(), {"NaN": "to Infinity"}

    assert field.from_db_value(field.get_prep_value(value)) == value

"""Instances that are built without `Model.__init__` equal the ORM's own, down to Django's private attributes."""

import pytest
from django.apps import apps
from django.db.models import signals

from handoffs.db import instances
from handoffs.db.lookups import handoff_of
from handoffs.models.fields import ExactJSONField

MODELS = [model for label in ("handoffs", "decisions") for model in apps.get_app_config(label).get_models()]


def attributes(row):
    state = row._state
    return vars(row) | {"_state": (state.db, state.adding, state.fields_cache, vars(state).keys() | {"adding"})}


@pytest.mark.parametrize("model", [each for each in MODELS if hasattr(each, "project")], ids=lambda each: each.__name__)
def test_a_new_instance_is_what_the_constructor_makes(model, project):
    ours, theirs = (attributes(row) for row in (instances.new(model, project=project), model(project=project)))
    # An id or a time differs on each call, so only its type is compared.
    varying = [name for name, value in attributes(model(project=project)).items() if value != theirs[name]]

    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name] and name not in varying] == []
    assert [type(ours[name]) for name in varying] == [type(theirs[name]) for name in varying]


def test_a_loaded_instance_is_what_the_orm_loads(agent, project):
    agent.hand_off()
    task = project.tasks.get()
    theirs = task.handoffs.get()

    assert attributes(handoff_of(task, theirs.pk)) == attributes(theirs)


def test_no_model_needs_its_constructor():
    listened_to = [
        model for model in MODELS if any(s.has_listeners(model) for s in (signals.pre_init, signals.post_init))
    ]
    assert (listened_to, [model for model in MODELS if {"__init__", "from_db"} & vars(model).keys()]) == ([], [])


def test_a_json_column_that_a_migration_adds_holds_its_default_in_older_rows(project, agent):
    agent.hand_off()
    fields = [field for model in MODELS for field in model._meta.fields if isinstance(field, ExactJSONField)]
    added = [field for field in fields if field.has_db_default() and field.model.objects.exists()]

    for field in added:
        field.model.objects.update(**{field.name: field._db_default_expression})

    assert added
    assert [field.model.objects.values_list(field.name, flat=True)[0] for field in added] == [
        f.default() for f in added
    ]


def test_a_copy_has_the_same_values_and_its_own_state(agent, project):
    agent.hand_off()
    task = project.tasks.get()

    ours = instances.copy(task)

    assert attributes(ours) == attributes(task)
    assert ours._state.fields_cache is not task._state.fields_cache

"""The server uses a few private parts of libraries. These tests fail when an upgrade changes one of them."""

import os
import subprocess
import sys

import pytest
from allauth.account.adapter import get_adapter
from allauth.core.context import request_context
from django.core.exceptions import ValidationError
from django.db.backends.sqlite3.base import DatabaseWrapper as DjangoWrapper
from django.test import RequestFactory
from ninja import NinjaAPI, Query, Schema

from handrail.accounts.allauth_internals import allow_get_request
from handrail.api.ninja_internals import operation_of, query_parameters_of
from handrail.sqlite.base import DatabaseWrapper

COUNT_BUILT_VALIDATORS = """
import django
django.setup()
from handrail.api import api
views = [view for _, router in api._routers for view in router.path_operations.values()]
operations = [operation for view in views for operation in view.operations]
models = [model for each in operations for model in each.response_models.values()]
models = [model for model in models if isinstance(model, type)]
print(len(models), sum(model.__pydantic_complete__ for model in models))
"""


@pytest.mark.slow
@pytest.mark.once
def test_ninja_builds_no_response_validator_at_start_up(tmp_path):
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "handrail.settings", "HANDRAIL_DATA": str(tmp_path)}

    done = subprocess.run([sys.executable, "-c", COUNT_BUILT_VALIDATORS], env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    models, built = map(int, done.stdout.split())
    assert models > 40
    assert built == 0


def test_ninja_tells_a_view_decorator_the_query_parameters_of_its_operation():
    class Paging(Schema):
        limit: int = 1

    api, found = NinjaAPI(urls_namespace="internals"), []

    @api.get("/things/{name}")
    def things(request, name: str, paging: Query[Paging], tag: Query[list[str]], q: str = ""):
        pass

    def inspect(run):
        found.append(query_parameters_of(operation_of(run)))
        return run

    api.add_decorator(inspect, mode="view")
    assert api.urls

    assert found == [({"limit", "tag", "q"}, {"tag"})]


def test_allauth_limits_get_requests_for_each_address(db):
    def allowed(address):
        return allow_get_request(RequestFactory().get("/", REMOTE_ADDR=address), action="test", rate="2/h/ip")

    assert [allowed("192.0.2.1") for _ in range(3)] == [True, True, False]
    assert allowed("192.0.2.2")


def test_allauth_counts_failed_sign_ins_under_our_key(db):
    def attempt(port):
        request = RequestFactory().post("/", headers={"Host": f"localhost:{port}"})
        with request_context(request):
            get_adapter().pre_authenticate(request, username="nobody")

    for port in range(1, 6):
        attempt(port)

    with pytest.raises(ValidationError, match="Too many failed attempts"):
        attempt(6)


@pytest.mark.parametrize("hook", ["_start_transaction_under_autocommit", "_commit", "_rollback", "_close"])
def test_django_still_has_the_hooks_that_take_and_release_the_sqlite_write_lock(hook):
    assert hook in vars(DatabaseWrapper)
    assert callable(getattr(DjangoWrapper, hook))

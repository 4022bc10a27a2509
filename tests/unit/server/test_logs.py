"""Logs and error messages hold no secret."""

import logging
import runpy
from importlib.util import find_spec

import pytest
from django.core.exceptions import ImproperlyConfigured

from handrail.logs import Formatter


def logged(text):
    try:
        raise ValueError(text)
    except ValueError as error:
        return Formatter().format(logging.LogRecord("any", 40, "", 0, "%s", (text,), (ValueError, error, None)))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Bad key {} sent", "hr_" + "3f" * 32),
        ("Internal Server Error: /accounts/invitation/{}", "q-_x" * 10 + "Zz9"),
        ("GET /accounts/reset/1/{} 302", "cxk3ab-" + "0f" * 16),
        ("GET /accounts/address/{}/ 200", "MQ:1tAbCd:" + "sig-" * 10),
        ("Sent to https://app.example.com/back?state={0}&code={0}", "a1b2"),
        ("Cannot connect to redis://{}@127.0.0.1:6379/0", ":pl@um"),
        ("The scraper said {}", "plum kettle orbit"),
    ],
)
def test_no_line_and_no_traceback_holds_a_secret(monkeypatch, text, secret):
    monkeypatch.setenv("HANDRAIL_METRICS_TOKEN", "plum kettle orbit")
    line = logged(text.format(secret))
    assert secret not in line
    assert line.count(text.format("[secret removed]")) == 2


def test_ids_and_file_names_stay_in_the_log():
    text = "/reviews/0b9f6c1e-52a4-4d0e-9a51-7c3e8f2d1a66/verdict /tasks/SUP-14 /m/0002_a_long_migration_name.py"
    assert logged(text).count(text) == 2


@pytest.mark.parametrize(
    ("module", "name", "value", "cause"),
    [
        ("background", "HANDRAIL_BROKER_URL", "redis://:hunter2@127.0.0.1", "needs HANDRAIL_DATABASE_URL"),
        ("background", "HANDRAIL_BROKER_URL", "amqp://guest:hunter2@127.0.0.1", "must look like redis://"),
        ("background", "HANDRAIL_BROKER_URL", "redis://:hunter2/@127.0.0.1", "percent-encoded"),
        ("background", "HANDRAIL_BROKER_URL", "redis://127.0.0.1/first", "must look like redis://"),
        ("logs", "HANDRAIL_LOG_LEVEL", "loud", "info, warning or error"),
        ("security", "HANDRAIL_TRUSTED_PROXIES", "proxy.example.com", "addresses or networks"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(monkeypatch, module, name, value, cause):
    monkeypatch.setenv("HANDRAIL_DATABASE_URL", "")
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=cause) as error:
        runpy.run_path(find_spec(f"handrail.settings.{module}").origin)
    assert "hunter2" not in str(error.value)

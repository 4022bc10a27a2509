"""Run with the settings for several machines: prints what Handrail makes of them, and connects to nothing."""

import json
import os
import sys

import django


def refuse_the_network(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect"):
        raise SystemExit(f"It tried {event}{arguments}.")


def main():
    sys.addaudithook(refuse_the_network)
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    from django.conf import settings
    from django.core.checks import run_checks
    from django.db import connection
    from django.test import Client

    from handrail.server.background.worker import app

    database, broker = connection.get_connection_params(), app.connection()
    browser = Client(headers={"Host": "handrail.example.com"})
    found = {
        "database": [connection.vendor, *(database[name] for name in ("host", "user", "password", "dbname"))],
        "broker": [broker.transport_cls, broker.hostname, broker.port, broker.password, broker.virtual_host],
        "secret_key": settings.SECRET_KEY,
        "redirect": browser.get("/accounts/login/").headers["Location"],
        "hsts": browser.get("/static/missing", secure=True).headers["Strict-Transport-Security"],
        "secure_cookies": [settings.SESSION_COOKIE_SECURE, settings.CSRF_COOKIE_SECURE],
        "findings": [str(finding) for finding in run_checks(include_deployment_checks=True)],
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()

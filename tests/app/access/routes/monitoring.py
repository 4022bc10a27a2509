from tests.app.access.routes import Route

# No key and no session opens /metrics: its own token is tried in tests/app/server/test_monitoring.py.
ROUTES = {"GET /healthz": Route("nobody"), "GET /metrics": Route("nobody")}

from tests.app.access.routes import Route

# Without a project in its path it is an outsider's own page. tests/app/search has it keep projects apart.
ROUTES = {"GET /search": Route("member", query={"q": "crown"})}

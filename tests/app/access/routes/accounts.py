from handrail.accounts import create_link
from handrail.accounts.addresses import confirmation_token
from tests.app.access.routes import Route

ROUTES = {
    "GET /accounts/login/": Route("nobody"),
    "POST /accounts/login/": Route("nobody"),
    "GET /accounts/logout/": Route("nobody"),
    "POST /accounts/logout/": Route("nobody"),
    "GET /accounts/inactive/": Route("nobody"),
    "GET /accounts/link/<token>": Route("nobody"),
    "POST /accounts/link/<token>": Route("nobody"),
    "GET /accounts/password/change/": Route("member"),
    "POST /accounts/password/change/": Route("member"),
    "GET /accounts/password/set/": Route("member"),
    "POST /accounts/password/set/": Route("member"),
    "GET /accounts/profile/": Route("member"),
    "POST /accounts/profile/": Route("member"),
    "GET /accounts/profile/confirm/": Route("owner", query={"token": "{confirmation}"}),
    "POST /accounts/profile/confirm/": Route("owner", query={"token": "{confirmation}"}),
    "GET /accounts/password/again/": Route("member"),
    "POST /accounts/password/again/": Route("member"),
    "GET /accounts/reset/": Route("nobody"),
    "POST /accounts/reset/": Route("nobody"),
    "GET /accounts/reset/sent/": Route("nobody"),
    "GET /accounts/reset/done/": Route("nobody"),
    "GET /accounts/reset/<uidb36>/<key>": Route("nobody"),
    "POST /accounts/reset/<uidb36>/<key>": Route("nobody"),
    "GET /accounts/code/": Route("nobody"),
    "POST /accounts/code/": Route("nobody"),
    "GET /accounts/two-step/": Route("member"),
    "GET /accounts/two-step/again/": Route("member"),
    "POST /accounts/two-step/again/": Route("member"),
    "GET /accounts/two-step/on/": Route("member"),
    "POST /accounts/two-step/on/": Route("member"),
    "GET /accounts/two-step/off/": Route("member"),
    "POST /accounts/two-step/off/": Route("member"),
    "GET /accounts/two-step/recovery/": Route("member"),
    "GET /accounts/two-step/recovery/new/": Route("member"),
    "POST /accounts/two-step/recovery/new/": Route("member"),
    "GET /accounts/sso/": Route("nobody"),
    "POST /accounts/sso/connect/": Route("member"),
    "GET /accounts/sso/callback/": Route("nobody"),
}


def objects(agent, admin):
    return {
        "token": create_link(admin.person).rpartition("/")[2],
        "confirmation": confirmation_token(admin.person, "admin@example.com"),
        "uidb36": "1",
    }

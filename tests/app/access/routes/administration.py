from handoffs.models import Role
from handoffs.projects.keys import create_key, find_key
from handrail.administration.invitations import invite
from tests.app.access.routes import SECRET, Route
from tests.support.clients import member

ROUTES = {
    "GET /projects": Route("member"),
    "POST /projects": Route("installation", {"name": "Sales", "policy": "watch"}),
    "GET /people": Route("installation"),
    "GET /people/<person_id>": Route("installation"),
    "POST /people/<person_id>": Route("installation", {"act": "deactivate"}),
    "GET /p/<slug>/settings": Route("person"),
    "POST /p/<slug>/settings": Route("person", {"name": "Renamed"}),
    "GET /p/<slug>/settings/handrail.yaml": Route("person"),
    "POST /p/<slug>/settings/archive": Route("person"),
    "POST /p/<slug>/settings/restore": Route("person"),
    "GET /p/<slug>/settings/people": Route("person"),
    "POST /p/<slug>/settings/people": Route("person", {"role": "admin"}),
    "POST /p/<slug>/settings/people/<person_id>/role": Route("person", {"role": "admin"}),
    "POST /p/<slug>/settings/people/<person_id>/remove": Route("person"),
    "POST /p/<slug>/settings/invitations/<invitation_id>/revoke": Route("person"),
    "GET /p/<slug>/settings/keys": Route("person"),
    "POST /p/<slug>/settings/keys": Route("person"),
    "POST /p/<slug>/settings/keys/<key_id>/revoke": Route("person"),
    "GET /accounts/keys/": Route("member"),
    "POST /accounts/keys/": Route("self", {"project": "support"}),
    "POST /accounts/keys/<key_id>/revoke": Route("owner"),
    "GET /accounts/invitation/": Route("nobody"),
    "POST /accounts/invitation/": Route("nobody"),
    "GET /accounts/invitation/<token>": Route("nobody"),
    "POST /accounts/invitation/<token>": Route("nobody"),
}


def objects(agent, admin):
    project, by = find_key(admin.key).project, admin.person.as_actor()
    invitation, token = invite(project, Role.VIEWER, label=SECRET, by=by)
    key = find_key(create_key(project, person=admin.person, label=SECRET, by=by))
    ids = {"person_id": member(project, "reviewer").pk, "invitation_id": invitation.pk, "key_id": key.pk}
    return {name: str(pk) for name, pk in ids.items()} | {"token": token}

"""The "Connected apps" page, where a person sees and revokes the apps that they have authorized."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from handoffs.errors import NotFound
from handoffs.models import Role
from handrail.connected_apps import connections
from handrail.connected_apps.models import Connection
from handrail.mcp.oauth.clients import destination
from handrail.mcp.oauth.protocol import resource_url
from handrail.web.auth import PageRequest, page


@page("GET")
def connected_apps(request: PageRequest) -> HttpResponse:
    apps = [
        (connection, destination(connection.redirect_uri), _access(connection, request))
        for connection in connections.connections_of(request.current_user.person)
    ]
    return render(request, "mcp/apps.html", {"apps": apps, "address": resource_url(request)})


@page("POST")
def revoke(request: PageRequest, connection_id: int) -> HttpResponse:
    connection = Connection.objects.filter(person=request.current_user.person, pk=connection_id).first()
    if connection is None:
        raise NotFound("You have no such connected app.")
    connections.revoke(connection, by=request.current_user.actor)
    messages.success(request, f"{connection.app_name} no longer has access.")
    return redirect("connected_apps")


def _access(connection: Connection, request: PageRequest) -> str:
    role = request.current_user.roles.get(connection.project)
    if role is None:
        return "No access: you are not a member"
    return "Reads and writes" if connection.can_write and role.covers(Role.REVIEWER) else "Reads only"

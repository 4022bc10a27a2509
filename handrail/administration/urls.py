from django.urls import path

from handrail.web.lazy_loading import LazyViews

invitation = LazyViews("handrail.administration.pages.invitation")
keys = LazyViews("handrail.administration.pages.keys")
members = LazyViews("handrail.administration.pages.members")
people = LazyViews("handrail.administration.pages.people")
projects = LazyViews("handrail.administration.pages.projects")
settings = LazyViews("handrail.administration.pages.settings")

urlpatterns = [
    path("projects", projects.projects, name="projects"),
    path("people", people.everyone, name="everyone"),
    path("people/<int:person_id>", people.account, name="manage_person"),
    path("p/<slug:slug>/settings", settings.project_settings, name="project_settings"),
    path("p/<slug:slug>/settings/archive", settings.archive, {"archived": True}, name="archive_project"),
    path("p/<slug:slug>/settings/restore", settings.archive, {"archived": False}, name="restore_project"),
    path("p/<slug:slug>/settings/people", members.people, name="people"),
    path("p/<slug:slug>/settings/people/<int:person_id>/role", members.change_role, name="change_role"),
    path("p/<slug:slug>/settings/people/<int:person_id>/remove", members.remove, name="remove_member"),
    path(
        "p/<slug:slug>/settings/invitations/<int:invitation_id>/revoke",
        members.revoke_invitation,
        name="revoke_invitation",
    ),
    path("p/<slug:slug>/settings/keys", keys.keys, name="keys"),
    path("p/<slug:slug>/settings/keys/<int:key_id>/revoke", keys.revoke, name="revoke_key"),
    path("accounts/keys/", keys.personal_keys, name="personal_keys"),
    path("accounts/keys/<int:key_id>/revoke", keys.revoke_personal, name="revoke_personal_key"),
    path("accounts/invitation/", invitation.invitation, name="pending_invitation"),
    path("accounts/invitation/<str:token>", invitation.invitation, name="invitation"),
]

from django.urls import path

from handrail.web.lazy_loading import LazyViews

pages = LazyViews("handrail.slack.pages")

urlpatterns = [
    path("slack", pages.app, name="slack_app"),
    path("p/<slug:slug>/settings/notifications/slack", pages.project_settings, name="slack_project"),
    path("accounts/notifications/slack/", pages.account, name="slack_account"),
]

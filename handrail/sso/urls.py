from django.urls import path

from handrail.sso import views

urlpatterns = [
    path("accounts/sso/", views.start, name="sso"),
    path("accounts/sso/connect/", views.connect, name="sso_connect"),
    path("accounts/sso/callback/", views.callback, name="sso_callback"),
]

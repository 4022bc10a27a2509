from django.urls import path

from handrail.pages.connect import views

urlpatterns = [
    path("p/<slug:slug>/connect", views.connect, name="connect"),
    path("p/<slug:slug>/connect/arrivals", views.arrivals, name="connect_arrivals"),
]

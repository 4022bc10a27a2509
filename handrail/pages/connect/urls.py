from django.urls import path

from handrail.web.lazy_loading import LazyViews

views = LazyViews("handrail.pages.connect.views")

urlpatterns = [
    path("p/<slug:slug>/connect", views.connect, name="connect"),
    path("p/<slug:slug>/connect/arrivals", views.arrivals, name="connect_arrivals"),
]

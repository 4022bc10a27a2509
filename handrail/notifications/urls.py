from django.urls import path

from handrail.web.lazy_loading import LazyViews

pages = LazyViews("handrail.notifications.pages")
preferences = LazyViews("handrail.notifications.preferences")
push = LazyViews("handrail.notifications.push.pages")
_ONE = "p/<slug:slug>/settings/notifications/<uuid:destination_id>"

urlpatterns = [
    path("p/<slug:slug>/settings/notifications", pages.channels, name="channels"),
    path(_ONE, pages.destination, name="destination"),
    path(f"{_ONE}/deliveries", pages.deliveries, name="deliveries"),
    path("accounts/notifications/", preferences.mail_preferences, name="mail_preferences"),
    path("accounts/notifications/devices", push.device_list, name="devices"),
    path("accounts/notifications/devices/<uuid:device_id>", push.device, name="device"),
    path("service-worker.js", push.service_worker, name="service_worker"),
]

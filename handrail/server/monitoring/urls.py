from django.urls import path

from handrail.server.monitoring import health, metrics

urlpatterns = [
    path("healthz", health.health, name="health"),
    path("metrics", metrics.metrics, name="metrics"),
]

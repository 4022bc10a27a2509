from django.urls import path

from handrail.web.lazy_loading import LazyViews

pages = LazyViews("handrail.insights.pages")

urlpatterns = [
    path("p/<slug:slug>/insights", pages.insights, name="insights"),
    path("p/<slug:slug>/insights/handoffs", pages.handoffs, name="insight_handoffs"),
]

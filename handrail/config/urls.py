from django.urls import path

from handrail.web.lazy_loading import LazyViews

pages = LazyViews("handrail.config.pages")

urlpatterns = [path("p/<slug:slug>/settings/handrail.yaml", pages.download, name="config_file")]

from django.urls import path

from handrail.config import pages

urlpatterns = [path("p/<slug:slug>/settings/handrail.yaml", pages.download, name="config_file")]

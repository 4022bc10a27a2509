from django.urls import path

from handrail.audit import pages
from handrail.audit.forgetting.pages import forget

urlpatterns = [
    path("p/<slug:slug>/settings/audit", pages.audit, name="audit"),
    path("p/<slug:slug>/settings/audit.csv", pages.export, {"form": "csv"}, name="audit_csv"),
    path("p/<slug:slug>/settings/audit.jsonl", pages.export, {"form": "jsonl"}, name="audit_jsonl"),
    path("p/<slug:slug>/settings/forget", forget, name="forget"),
    path("p/<slug:slug>/erase/<path:ref>", pages.erase, name="erase_task"),
]

from django.urls import path

from handrail.web.lazy_loading import LazyViews

forgetting = LazyViews("handrail.audit.forgetting.pages")
pages = LazyViews("handrail.audit.pages")

urlpatterns = [
    path("p/<slug:slug>/settings/audit", pages.audit, name="audit"),
    path("p/<slug:slug>/settings/audit.csv", pages.export, {"form": "csv"}, name="audit_csv"),
    path("p/<slug:slug>/settings/audit.jsonl", pages.export, {"form": "jsonl"}, name="audit_jsonl"),
    path("p/<slug:slug>/settings/forget", forgetting.forget, name="forget"),
    path("p/<slug:slug>/erase/<path:ref>", pages.erase, name="erase_task"),
    path("p/<slug:slug>/hold/<path:ref>", pages.hold, name="hold_task"),
    path("p/<slug:slug>/lift-hold/<path:ref>", pages.lift_hold, name="lift_hold"),
]

from django.urls import path

from handrail.web.lazy_loading import LazyViews

spot_checks = LazyViews("handrail.pages.autonomy.spot_checks")
suggestions = LazyViews("handrail.pages.autonomy.suggestions")

urlpatterns = [
    path("p/<slug:slug>/spot-checks", spot_checks.overview, name="spot_checks"),
    path("p/<slug:slug>/spot-checks/<uuid:check_id>", spot_checks.spot_check, name="spot_check"),
    path("p/<slug:slug>/spot-checks/<uuid:check_id>/verdict", spot_checks.mark, name="mark_spot_check"),
    path("p/<slug:slug>/policy/rules/<str:key>/resume", spot_checks.resume, name="resume_rule"),
    path("p/<slug:slug>/policy/suggestions", suggestions.suggestions, name="suggestions"),
    path("p/<slug:slug>/policy/suggestions/<str:key>/accept", suggestions.accept, name="accept_suggestion"),
    path("p/<slug:slug>/policy/suggestions/<str:key>/dismiss", suggestions.dismiss, name="dismiss_suggestion"),
    path("p/<slug:slug>/verdicts.jsonl", suggestions.export_verdicts, name="export_verdicts"),
]

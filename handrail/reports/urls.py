from django.urls import path

# The sidebar marks Insights as the current section on any page with `insight` in its name.
from handrail.web.lazy_loading import LazyViews

pages = LazyViews("handrail.reports.pages")

urlpatterns = [
    path("p/<slug:slug>/report", pages.report, name="insight_report"),
    path("p/<slug:slug>/report/actions.csv", pages.actions_csv, name="report_actions_csv"),
    path("p/<slug:slug>/report/verdict-times.csv", pages.times_csv, name="report_times_csv"),
    path("p/<slug:slug>/report/weekly", pages.weekly_mail, name="insight_weekly_mail"),
]

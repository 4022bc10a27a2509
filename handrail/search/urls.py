from django.urls import path

from handrail.web.lazy_loading import LazyViews

pages = LazyViews("handrail.search.pages")

urlpatterns = [path("search", pages.search, name="search")]

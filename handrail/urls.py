"""Every URL. A request outside the API needs only `page_urls`, so it does not wait for the API to load."""

from django.urls import path

from handrail import page_urls
from handrail.api import api

urlpatterns = [path("api/v1/", api.urls), *page_urls.urlpatterns]

handler400 = page_urls.handler400
handler403 = page_urls.handler403
handler404 = page_urls.handler404
handler429 = page_urls.handler429
handler500 = page_urls.handler500

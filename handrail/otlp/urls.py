from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from handrail.web.lazy_loading import LazyViews

views = LazyViews("handrail.otlp.views")

urlpatterns = [path("v1/traces", csrf_exempt(views.traces), name="traces")]

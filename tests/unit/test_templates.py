import re

from handrail.templatetags.handrail import icon


def test_every_icon_that_a_template_names_exists(settings):
    sources = "".join(path.read_text() for path in settings.TEMPLATES[0]["DIRS"][0].rglob("*.html"))
    assert {icon(name)[:4] for name in re.findall(r'{% icon "(.*?)"', sources)} == {"<svg"}

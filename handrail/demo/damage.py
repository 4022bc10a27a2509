"""A claim for a damaged delivery, with a picture and a file to download. The picture is drawn here."""

import random
from io import BytesIO
from typing import Any

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from handoffs.checks.uploads import screen_upload
from handoffs.parsing.file_refs import ref_of
from handoffs.projects import files
from handrail.demo.stage import Stage, agent

_SIZE = (960, 640)
_COUNT = """\
item,description,delivered,damaged,unit_price_eur,claimed_eur
TN-2420,Toner cartridge (black),12,5,54.00,270.00
DR-2400,Drum unit,4,2,71.00,142.00
LB-0638,Shipping labels (roll),20,0,6.50,0.00
"""


def damaged_delivery(stage: Stage) -> None:
    when, sender = 7, "receiver"

    def attach(name: str, data: bytes, summary: str) -> dict[str, Any]:
        with stage.minutes_ago(when + 1):
            file, _ = files.store(stage.project, screen_upload(data, name=name, claimed_type=""), by=agent(sender))
        return {"path": name, "summary": summary, "file": ref_of(file.pk), "sha256": file.sha256}

    stage.send(
        when,
        "SUP-27",
        sender,
        kind="action",
        goal="Recover the cost of a damaged delivery",
        allowed_next_action="Claim €412 from the carrier for shipment 88540",
        reason="One carton arrived crushed and wet. Seven items in it cannot be used.",
        tool="file_claim",
        operation_key="claim:shipment-88540",
        arguments={"shipment": 88540, "amount": 412, "currency": "EUR", "carrier": "Example Freight AB"},
        artifacts=[
            attach("carton-88540.jpg", _photo(), "The carton at the loading dock, with its top corner crushed"),
            attach("damage-count.csv", _COUNT.encode(), "What was delivered, and what is damaged"),
        ],
        checks=[{"claim": "The driver signed for the damage", "result": "passed", "source": "delivery note 88540"}],
    )


def _photo() -> bytes:
    image = Image.linear_gradient("L").resize(_SIZE).point(lambda level: 196 - level // 5).convert("RGB")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 960, 250), "#b9bfc2")
    for y in range(20, 250, 38):  # the dock's roller door
        draw.line((0, y, 960, y), "#9ba2a6", 5)
    draw.rectangle((0, 246, 960, 258), "#5f6366")
    draw.polygon([(0, 590), (960, 560), (960, 584), (0, 620)], "#c9a93a")
    image = image.filter(ImageFilter.GaussianBlur(3))
    _shade(image, [(170, 520), (590, 592), (880, 470), (760, 410)], "#2c2a28", blur=16, strength=190)
    _draw_carton(image)
    _draw_damage(image)
    grain = Image.frombytes("L", _SIZE, random.Random(88540).randbytes(_SIZE[0] * _SIZE[1]))
    image = ImageChops.multiply(image, grain.point(lambda level: 232 + level // 11).convert("RGB"))
    file = BytesIO()
    image.filter(ImageFilter.GaussianBlur(0.7)).save(file, "JPEG", quality=82)
    return file.getvalue()


def _draw_carton(image: Image.Image) -> None:
    draw = ImageDraw.Draw(image)
    draw.polygon([(190, 205), (440, 236), (520, 318), (590, 345), (585, 570), (195, 515)], "#c0935e")
    draw.polygon([(590, 345), (655, 268), (775, 165), (770, 450), (585, 570)], "#946a3f")
    draw.polygon([(190, 205), (400, 128), (775, 165), (655, 268), (590, 345), (520, 318), (440, 236)], "#d8b07c")
    draw.polygon([(282, 171), (318, 158), (700, 206), (668, 232)], "#b98d50")  # tape
    label = Image.new("RGBA", (190, 130), "#f3f0e8")
    printing, bars = ImageDraw.Draw(label), random.Random(1)
    printing.text((12, 8), "EXAMPLE FREIGHT", "#222", ImageFont.load_default(17))
    printing.text((12, 30), "88540", "#222", ImageFont.load_default(34))
    for x in range(12, 176, 5):
        printing.line((x, 76, x, 118), "#222", bars.choice((1, 2, 4)))
    label = label.transform((190, 156), Image.Transform.AFFINE, (1, 0, 0, -0.13, 1, 0), Image.Resampling.BICUBIC)
    image.paste(label, (220, 255), label)


def _draw_damage(image: Image.Image) -> None:
    draw = ImageDraw.Draw(image)
    draw.polygon([(440, 236), (560, 212), (655, 268), (590, 345), (520, 318)], "#a57c4b")
    draw.polygon([(440, 236), (520, 318), (590, 345), (548, 410), (470, 352)], "#a67b49")
    draw.polygon([(590, 345), (655, 268), (676, 338), (612, 420)], "#7a5530")
    tear = [(486, 258), (522, 262), (548, 240), (574, 262), (622, 266), (598, 296), (586, 330), (556, 306), (526, 304)]
    draw.polygon(tear, "#21160c", "#ecd3a8", 3)
    draw.polygon([(540, 282), (582, 274), (586, 296), (556, 303)], "#3d5a80")  # the goods inside
    for crease in (
        [(440, 236), (470, 352), (548, 410), (586, 480)],
        [(520, 318), (470, 352), (432, 420)],
        [(655, 268), (676, 338), (612, 420), (586, 480)],
        [(676, 338), (730, 330)],
        [(440, 236), (560, 212), (655, 268)],
    ):
        draw.line([(x + 2, y + 2) for x, y in crease], "#dcbb8c", 2)
        draw.line(crease, "#5e4022", 2)
    wet = [(330, 530), (372, 476), (450, 488), (520, 452), (600, 470), (690, 420), (765, 410), (768, 450), (585, 568)]
    _shade(image, wet, "#4a2f14", blur=6, strength=140)


def _shade(image: Image.Image, outline: list[tuple[int, int]], colour: str, *, blur: int, strength: int) -> None:
    mask = Image.new("L", _SIZE)
    ImageDraw.Draw(mask).polygon(outline, strength)
    image.paste(colour, mask=mask.filter(ImageFilter.GaussianBlur(blur)))

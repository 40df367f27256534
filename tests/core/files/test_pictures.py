"""KYC photos, avatars and covers, as phones and forms send them."""

import struct
import zlib
from io import BytesIO
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from lumbung.core.files import images
from tests.support.http import outcome
from tests.support.kyc import picture, submit_kyc

# The same picture and tags as `sideways`, written by libheif, since the installed build only decodes.
HEIC = Path(__file__).with_name("sideways.heic").read_bytes()


def sideways(image_format, **options):
    """Black on the left and white on the right. Turned as its tags say, black is on top."""
    image, exif, content = Image.new("RGB", (128, 64), "white"), Image.Exif(), BytesIO()
    image.paste("black", (0, 0, 64, 64))
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "marker-camera"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "S", ExifTags.GPS.GPSLatitude: (6.0, 10.0, 30.0)}
    image.save(content, image_format, exif=exif, xmp=b"<x>marker-xmp</x>", **options)
    return content.getvalue()


def claiming(width, height):
    """A tiny PNG whose header names another size."""
    content = picture("PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.fixture
def uploaders(make_user, admin, app, runtime, sql):
    """For each route: its sender, and how to fetch what it stored."""
    user = make_user()

    def kyc_photo(reply):
        return runtime.files.get(sql(f"SELECT key FROM kyc_photos WHERE id = {reply['photo_id']}")[0][0])

    return [
        (user, "/files/kyc-photo", kyc_photo),
        (user, "/files/avatar", lambda reply: app.get(reply["avatar_url"]).content),
        (admin, "/files/drama-picture", lambda reply: app.get(reply["url"]).content),
    ]


def test_a_picture_is_stored_upright_and_without_its_metadata(uploaders):
    text = PngImagePlugin.PngInfo()
    text.add_text("Location", "marker-text")
    bodies = [
        {"content": sideways("JPEG", comment="marker-comment") + b"marker-video of a motion photo"},
        {"content": sideways("PNG", pnginfo=text)},
        {"content": sideways("WEBP")},
        {"content": HEIC},
        {"files": {"file": ("IMG_0042.HEIC", HEIC, "image/heic")}},
        {"files": {"photo": ("ktp.jpg", sideways("JPEG"))}, "data": {"description": "depan"}},
    ]
    for sender, path, fetch in uploaders:
        for body in bodies:
            reply = sender.request("POST", path, **body)
            assert reply.status_code == 200, reply.text
            stored = Image.open(BytesIO(content := fetch(reply.json())), formats=["JPEG", "PNG", "WEBP"])
            assert (stored.size, dict(stored.getexif()), b"marker" in content) == ((64, 128), {}, False)
            grey = stored.convert("L")
            assert grey.getpixel((32, 20)) < 15 < 240 < grey.getpixel((32, 108))


def test_staff_get_a_photo_from_before_the_cleaning_without_its_metadata(make_user, admin, app, runtime, sql):
    kyc_id, original = submit_kyc(make_user()), sideways("JPEG")
    runtime.files.put("kyc/whole.jpg", original)
    runtime.files.put("kyc/cut.jpg", original[:-30])
    sql("UPDATE kyc_records SET front_photo = 'kyc/whole.jpg', back_photo = 'kyc/cut.jpg' RETURNING id")
    for _ in range(2):
        record = admin.ok("/v1/admin/kyc/detail", kyc_id=kyc_id)
        shown = Image.open(BytesIO(app.get(record["front_photo"]).content))
        assert (shown.size, dict(shown.getexif()), record["back_photo"]) == ((64, 128), {}, None)
    assert runtime.files.get("kyc/whole.jpg") == original


def test_a_picture_that_is_cut_short_or_too_large_is_refused_with_the_cause(uploaders):
    webp = BytesIO()
    Image.new("1", (4001, 4000)).save(webp, "WEBP", lossless=True, method=0)
    cases = [(whole[:-30], "cut short") for whole in (sideways("JPEG"), sideways("PNG"), sideways("WEBP"), HEIC)]
    cases += [(HEIC.replace(b"Exif", b"\xffxif", 1), "damaged")]  # pi-heif 1.4 dies of a segmentation fault
    cases += [(claiming(8000, 8000), "60 megapixels"), (claiming(10**5, 10**5), "60 megapixels")]
    cases += [(webp.getvalue(), "16 megapixels"), *((other, "or HEIC") for other in (b"", b"<svg/>", picture("GIF")))]
    for sender, path, _ in uploaders:
        for content, cause in cases if path == "/files/kyc-photo" else cases[:1]:
            reply = sender.request("POST", path, content=content)
            assert outcome(reply) == (400, "INVALID_IMAGE")
            assert cause in reply.json()["message"]


def test_a_form_needs_a_sign_in_and_one_whole_file_within_the_limit(app, make_user):
    user, path, file = make_user(), "/files/kyc-photo", ("ktp.jpg", picture())
    assert outcome(app.request("POST", path, files={"file": file})) == (401, "UNAUTHENTICATED")
    assert outcome(user.request("POST", path, content=bytes(10_000_001))) == (413, "BODY_TOO_LARGE")
    full = picture().ljust(10_000_000, b"\0")
    assert user.request("POST", path, files={"file": ("ktp.jpg", full)}).status_code == 200
    for excess in 1, 100_000:
        reply = user.request("POST", path, files={"file": ("ktp.jpg", full + bytes(excess))})
        assert (*outcome(reply), "10 MB" in reply.json()["message"]) == (413, "BODY_TOO_LARGE", True)

    form = {"Content-Type": "multipart/form-data; boundary=b"}
    unfinished = b'--b\r\nContent-Disposition: form-data; name="file"; filename="ktp.jpg"\r\n\r\n' + picture()
    for body in (
        {"files": {"front": file, "back": file}},
        {"files": {"file": (None, "only text")}},
        {"headers": form, "content": picture()},
        {"headers": form, "content": unfinished},
        {"headers": {"Content-Type": "multipart/form-data"}, "content": unfinished},
    ):
        assert outcome(user.request("POST", path, **body)) == (400, "INVALID_REQUEST")


def cleaned(image, image_format, side_max=4096, **options):
    image.save(content := BytesIO(), image_format, **options)
    return Image.open(BytesIO(images.cleaned(content.getvalue(), side_max).content))


@pytest.mark.parametrize("mode", ["RGBA", "RGB", "P", "LA", "1"])
def test_a_picture_that_is_reduced_in_tiles_comes_out_whole(mode):
    image = Image.new("RGB", (2501, 1203), "white")
    image.paste("black", (1250, 0, 2501, 1203))

    small = cleaned(image.convert(mode), "PNG", 100).convert("RGBA")

    assert small.size == (100, 48)
    assert small.getchannel("A").getextrema() == (255, 255)
    assert small.crop((0, 0, 45, 48)).convert("L").getextrema()[0] > 240
    assert small.crop((55, 0, 100, 48)).convert("L").getextrema()[1] < 15


def test_colours_transparency_and_a_phone_photos_size_are_kept():
    assert cleaned(Image.new("I;16", (8, 8), 0x8000), "PNG").getpixel((0, 0)) == (128, 128, 128)
    assert cleaned(Image.new("RGBA", (8, 8), (9, 9, 9, 0)), "PNG").getpixel((0, 0))[3] == 0
    assert cleaned(Image.new("L", (8, 8), 90), "JPEG").getpixel((0, 0)) == (90, 90, 90)
    assert cleaned(Image.new("CMYK", (8, 8), (0, 0, 0, 255)), "JPEG").getpixel((0, 0)) == (0, 0, 0)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    photo = cleaned(Image.new("RGB", (4032, 3024)), "JPEG", icc_profile=profile)
    assert (photo.size, photo.info["icc_profile"]) == ((4032, 3024), profile)

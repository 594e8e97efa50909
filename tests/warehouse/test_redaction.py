from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiders.extract.urls import is_home_page, remove_tracking, set_query_parameters
from warehouse.records import CollectionResult, Listing, Outcome
from warehouse.redaction import (
    create_token_mask,
    redact_secrets,
    redact_source_url,
    redact_url,
    remove_credentials,
)
from warehouse.stored_urls import get_photo_origin, redact_result

URL = "https://shop.example/p/1"


@pytest.mark.parametrize(
    "name",
    ["token", "access_token", "apiKey", "api-key", "key", "consumer_secret", "X-Amz-Signature"],
)
def test_secret_parameters_are_removed_and_the_others_stay_as_written(name):
    assert redact_url(f"{URL}?a=%2C,&{name}=s3cretValue0&b=") == f"{URL}?a=%2C,&b="


@pytest.mark.parametrize(
    "pair",
    [
        "key=my-secret-key",
        "preview_key=9f2a9f2a9f2a9f2a9f2a9f2a",
        "x-vercel-protection-bypass=Zq8x1Zq8x1Zq8x1Zq8x1Zq8x1",
        "code=Zq8x1Zq8x1Zq8x1Zq8x1Zq8x1%3D",
        "t=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln",
        f"login=ck_{'9f2a' * 10}",
    ],
)
def test_secret_is_recognised_by_its_value(pair):
    assert redact_url(f"{URL}?{pair}") == URL


def test_url_without_a_scheme_loses_its_credentials():
    message = "ada:Zq8@shop.example/new?token=x: write to mailto:ada@shop.example"
    assert redact_secrets(message) == "shop.example/new: write to mailto:ada@shop.example"


@pytest.mark.parametrize(
    "url",
    [
        f"{URL}?key=summer-dresses-2026&code=A2109XG5540PWH22&k=linen+shirts+for+summer+2026",
        f"{URL}?productKey=9f2a9f2a9f2a9f2a9f2a9f2a&id=9f2a9f2a9f2a9f2a9f2a9f2a",
        f"{URL}?key=1234567890123&sid=tyy,4io&design=x&keyword=token&author=ada",
        "https://shop.example:8443/img/a@2x.jpg",
        "http://[::1]:8080/@ada;colour=red",
    ],
)
def test_url_without_credentials_is_unchanged(url):
    assert remove_credentials(url) == url


@given(
    # With both an unescaped `@` and a `/`, a URL is valid and has another host.
    password=st.text("ab1!$&'()*+,;=:%@ ", max_size=8) | st.text("ab1:/?#", max_size=8),
    token=st.text("ab1.-_%=", max_size=8),
)
def test_message_loses_only_its_credentials(password, token):
    url = f"https://ada:x{password}@shop.example/p/1?token={token}x"
    assert redact_url(url) == URL
    assert redact_url(f"{URL}?next={quote(url, safe='')}") == f"{URL}?next={quote(URL, safe='')}"
    if " " not in password:
        assert redact_secrets(f"Could not read {url}: why?") == f"Could not read {URL}: why?"


@given(st.lists(st.sampled_from(["https://", "a", ":", "@", "/", "?", "&", ";", "token=", " "])))
def test_redaction_is_idempotent(parts):
    redacted = redact_secrets("".join(parts))
    assert redact_secrets(redacted) == redacted


@pytest.mark.parametrize(
    "url",
    [
        f"{URL};jsessionid=9F2A.node1",
        f"{URL}?PHPSESSID=9f2a",
        f"{URL}?sid=9f2a9f2a9f2a9f2a9f2a9f2a9f",
        f"{URL}?CFID=12&CFTOKEN=34",
        "https://shop.example/(S(lit3py55t21z5v55vlm25s55))/p/1",
    ],
)
def test_session_ids_are_no_part_of_a_link(url):
    assert remove_tracking(url) == redact_url(url) == URL


def test_home_page_with_a_session_id_is_the_home_page():
    assert is_home_page("https://shop.example/;jsessionid=9F2A")


def test_setting_a_parameter_leaves_the_others_as_written():
    url = f"{URL}?size=S&size=M&sort=a%3Ab,c&page=1&q="
    assert (
        set_query_parameters(url, page=2, limit=5) == url.replace("page=1", "page=2") + "&limit=5"
    )


def test_items_identified_by_a_token_stay_distinct():
    listings = tuple(
        Listing(name=token, url=f"{URL}?token={token}", images=(f"{URL}/image?token={token}",))
        for token in ("first", "second")
    )
    redacted = redact_result(CollectionResult(outcome=Outcome.COMPLETE, listings=listings))

    urls = [url for listing in redacted.listings for url in (listing.url, *listing.images)]
    assert len(set(urls)) == 4
    assert not any("token" in url for url in urls)
    assert redact_result(redacted) == redacted
    assert get_photo_origin(f"{URL}.jpg?token=first") == f"{URL}.jpg"


@pytest.mark.parametrize(
    ("template", "token"),
    [
        ("/export/{}/products.xml", "Zq8x1Kp0Tm"),
        ("/feed-{}.xml", "9f2a9f2a9f2a9f2a"),
        ("/list?id={}&page=2", "0b9d4c1e-7a52-4f3b-9c6d-2e8f1a7b5c30"),
        ("/token/{}", "a1b2c3d4"),
        ("/go?to=%2Flist%2F{}", "k3x9w2mfq81hz7ptr4ve0n"),
    ],
)
def test_unnamed_token_is_masked_and_keeps_urls_distinct(template, token):
    first, second = (URL + template.format(each) for each in (token, token[:-1] + "7"))
    redacted = redact_secrets(f"Could not read {first}.")
    assert token not in redacted
    assert redacted == f"Could not read {redact_source_url(first)}." == redact_secrets(redacted)
    assert redact_source_url(first) != redact_source_url(second)
    assert create_token_mask(first).unmask_text(redact_source_url(first)) == first


@pytest.mark.parametrize(
    "path",
    [
        *("SummerSale2026", "feeds/spring2026", "SS26NewInWomen", "womensNewInAW2026"),
        *("dp/B0CX23V2ZK", "c/1234567890123456789"),
    ],
)
def test_category_names_and_short_ids_are_not_masked(path):
    assert redact_source_url(f"{URL}/{path}") == f"{URL}/{path}"
